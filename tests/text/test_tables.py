"""The summary tables of the features, against direct calculations in pandas."""

import pytest


@pytest.fixture(scope="module")
def df(example, features):
    return example.data.join(features.responses)


@pytest.mark.parametrize("feature", ["pec", "rel"])
@pytest.mark.parametrize("item", [None, "Bees"])
def test_boxes_match_pandas_quantiles(df, features, feature, item):
    rows = df.query("correct == 1 and mode == 'computer' and gender == 'girl'")
    values = rows[feature] if item is None else rows.loc[rows["item"] == item, feature]
    q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
    inliers = values[values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))]
    expected = [len(values), values.mean(), inliers.min(), q1, median, q3, inliers.max()]

    boxes = features.boxes.query("correct == 'correct' and mode == 'computer' and group == 'girl'")
    item_mask = boxes["item"].isna() if item is None else boxes["item"] == item
    actual = boxes[item_mask & (boxes["feature"] == feature)].iloc[0]
    assert actual["n":"high"].tolist() == pytest.approx(expected)


def test_within_item_correlation_matches_pandas(df, features):
    centered = df[["rel", "correct"]] - df.groupby("item")[["rel", "correct"]].transform("mean")
    assert features.within_item["rel"] == pytest.approx(centered["rel"].corr(centered["correct"]))


def test_word_table_sums_to_features(df, features):
    words = features.words.groupby("row")
    assert words["entity"].sum().tolist() == df["pec"][df["flag"] != "empty"].tolist()
    assert words["relevant"].sum().sum() == round((df["pec"] * df["rel"]).sum())
