import pandas as pd
import pytest

import jupyter_rr as rr


@pytest.fixture(scope="session")
def roles():
    return {
        "correct": "correct",
        "mode": "mode",
        "group": "gender",
        "student": "student",
        "school": "school",
    }


@pytest.fixture(scope="session")
def example():
    return rr.datasets.text_responses("en", n=300)


@pytest.fixture(scope="session")
def features(example, roles):
    return rr.text_features(example.data, "text", "item", example.references, "en", **roles)


@pytest.fixture(scope="session")
def features_with_models(features):
    return features.with_models()


@pytest.fixture(scope="session")
def score_texts():
    """A function that returns the features of some responses to one item."""

    def score_texts(texts, reference="The water evaporates.", language="en", **settings):
        df = pd.DataFrame({"text": pd.Series(texts, dtype=object), "item": "a"})
        return rr.text_features(df, "text", "item", {"a": [reference]}, language, **settings)

    return score_texts
