import jupyter_rr as rr


def test_paper_states_estimates_and_settings(fit_small_test):
    result = fit_small_test(ability="wle", threshold=3, purify=True, adjust="holm").keeping(
        persons=False
    )
    paper, item = result.paper(), result.items.iloc[0]
    assert paper.table["a (SE)"][0] == f"{item['a']:.2f} ({item['a_se']:.2f})"
    for phrase in ("weighted maximum likelihood", "under 3 s", "purified", "Holm"):
        assert phrase in paper.methods
    assert result.dif.paper().table["Chi-square"][0] == f"{result.dif.items['chi2'].iloc[0]:.2f}"


def test_papers_mention_timed_blanks_only_if_they_count_as_omitted(
    small_test, fit_small_test, default_result
):
    sentence = "Blanks with a time counted as omitted."
    result = fit_small_test(blanks="omitted")
    assert sentence in result.paper().methods
    assert sentence in result.dif.paper().methods
    assert sentence not in default_result.paper().methods
    assert sentence not in default_result.dif.paper().methods
    assert sentence not in rr.fit_dif(small_test.data, small_test.scores, "gender").paper().methods
