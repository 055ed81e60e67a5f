"""PEC, Rel, the space and the references."""

import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr

VECTORS = "water 1 0 \nliquid 0.8 0.6 \nrain 0.6 0.8 \nstone 0 1 \nfire -1 0 \n"


@pytest.mark.parametrize("header", ["", "5 2\n"])
def test_rel_from_vector_file_matches_manual_calculation(score_texts, tmp_path, header):
    (path := tmp_path / "words.vec").write_text(header + VECTORS)
    texts = ["the water and the liquid", "rain and stones", "fire and a unicorn", "rain and water"]
    result = score_texts(texts, "The water.", vectors=path)
    entities = result.words[result.words["entity"]]
    assert entities["similarity"].tolist() == pytest.approx([1, 0.8, 0.6, 0, 0, 0, 0.6, 1])
    assert entities["nearest"].dropna().tolist() == ["water"] * 5
    assert result.responses["rel"].tolist() == [1, 0.5, 0, 1]
    assert result.responses["rel_stem"].tolist() == [0.5, 0, 0, 0.5]
    assert result.items.loc["a", ["irrelevant", "coverage"]].tolist() == [3 / 8, 7 / 8]
    rel_by_cut = {cut: result.with_cut(cut).responses["rel"].tolist() for cut in (0, 0.5, 1)}
    assert rel_by_cut == {0: [1, 1, 1, 1], 0.5: [1, 0, 0, 0.5], 1: [0.5, 0, 0, 0.5]}


def test_space_is_built_from_corpus_list_or_file(score_texts, tmp_path):
    corpus = ["The rain is water.", "Water and rain.", "A stone is a rock.", "Rocks and stones."]
    (path := tmp_path / "corpus.txt").write_text("\n".join(corpus), encoding="utf-8-sig")
    for source in (corpus, path):
        result = score_texts(["the rain", "the rock"], "The water.", corpus=source)
        assert result.responses["rel"].tolist() == [1, 0]
        assert "corpus" in result.space


@pytest.mark.parametrize("language", ["de", "en"])
def test_simulated_effects_are_recovered(language):
    example = rr.datasets.text_responses(language, n=600)
    result = rr.text_features(example.data, "text", "item", example.references, language)
    df = example.data.join(result.responses)
    means = df.groupby(["item", "mode"])[["pec", "rel_stem"]].mean().unstack()
    log_ratio = np.log(means["pec", "computer"] / means["pec", "paper"])
    assert log_ratio.mean() > 0.1
    assert log_ratio.corr(example.truth["longer"]) > 0.6
    assert df["rel"].corr(df["correct"]) > 0.4
    assert result.items["irrelevant"].between(0.25, 0.35).all()


def test_features_are_invariant_to_row_order_and_index(example, features, roles):
    shuffled = example.data.sample(frac=1, random_state=1)
    inverse_order = shuffled.index.argsort()
    shuffled.index = ["same"] * len(shuffled)
    result = rr.text_features(shuffled, "text", "item", example.references, "en", **roles)
    assert result.responses.index.equals(shuffled.index)
    assert result.responses.iloc[inverse_order].reset_index(drop=True).equals(features.responses)
    assert (result.lexicon["similarities"] == features.lexicon["similarities"]).all()


def test_response_does_not_count_towards_its_references():
    texts = ["water", "water", "water and steam", "steam", "a unicorn", "steam", "a unicorn"]
    df = pd.DataFrame({"text": texts, "item": 1, "score": [1, 1, 1, 1, 1, 0, 0]})
    result = rr.text_features(df, "text", "item", language="en", correct="score")
    # Two correct responses have "steam": enough for the incorrect one, but not for those two.
    assert result.responses["rel"].tolist() == [1, 1, 0.5, 0, 0, 1, 0]


def test_leave_one_out_uses_similarity_to_remaining_references(tmp_path):
    (path := tmp_path / "words.vec").write_text(VECTORS)
    df = pd.DataFrame({"text": ["water"] * 3 + ["rain"] * 2, "item": 1, "score": True})
    words = rr.text_features(df, "text", "item", language="en", correct="score", vectors=path).words
    assert words["similarity"].tolist() == pytest.approx([1, 1, 1, 0.6, 0.6])
    assert words["nearest"].tolist() == ["water"] * 5


def test_string_keys_match_numeric_items(example, features):
    df = example.data.assign(item=pd.factorize(example.data["item"], sort=True)[0] + 0.0)
    guide = {str(i): example.references[name] for i, name in enumerate(sorted(example.references))}
    assert rr.text_features(df, "text", "item", guide, "English").responses.equals(
        features.responses
    )


def test_references_can_come_from_a_column():
    df = pd.DataFrame({"text": ["water", "water"], "item": [1, 2], "key": ["water", "a stone"]})
    assert rr.text_features(df, "text", "item", "key", "en").responses["rel"].tolist() == [1, 0]


def test_correction_is_applied_and_listed(score_texts):
    result = score_texts(["The watter evaporates"])
    assert result.corrections.to_numpy().tolist() == [["watter", "water", 1]]
    assert result.responses["rel"].tolist() == [1]


@pytest.mark.parametrize("settings", [{"keep": ["Watter"]}, {"spelling": False}])
def test_correction_can_be_disabled(score_texts, settings):
    result = score_texts(["The watter evaporates"], **settings)
    assert result.corrections.empty
    assert result.responses["rel"].tolist() == [0.5]


def test_entities_argument_replaces_default_tags(score_texts):
    assert (
        score_texts(["She saw three stones"], entities=["NN1", "NN2", "CRD"]).responses["pec"][0]
        == 2
    )
