"""The correlation of Rel with correctness on two sets of real responses, and its baselines.

python -m benchmarks.text_relevance [DATA]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import jupyter_rr as rr
from benchmarks.text_data import DATASET_NAMES, read_responses


def compute_features(df, language, references="reference", **settings):
    roles = {"questions": "question", "correct": "correct", "progress": False}
    return rr.text_features(df, "response", "item", references, language.code, **roles, **settings)


def main(data_directory="../shared/data"):
    rng = np.random.default_rng(0)
    for language, name in DATASET_NAMES.items():
        df = read_responses(data_directory, name)
        guide, learned = compute_features(df, language), compute_features(df, language, None)
        with tempfile.TemporaryDirectory() as directory:
            words = guide.words["word"].str.lower().unique()
            labels = [word.split()[0] for word in words]
            noise = pd.DataFrame(rng.normal(size=(len(words), 300)), labels)
            path = Path(directory, "random.vec")
            noise[noise.index.str.isalpha()].to_csv(path, sep=" ", header=False)
            random = compute_features(df, language, vectors=path)
        print(f"{name}: {len(df):,} responses; within-item r with correctness")
        for label, result in (("coding guide", guide), ("correct responses", learned)):
            r = result.within_item
            print(
                f"  references from the {label}: Rel {r['rel']:.2f}, same stem {r['rel_stem']:.2f}"
            )
        print(f"  coding guide, random vectors: Rel {random.within_item['rel']:.2f}")
        print(f"  {guide.summary()[1]}")
        half_mask = rng.random(len(df)) < 0.5
        first, second = (
            compute_features(df[mask], language).score(df).responses["rel"]
            for mask in (half_mask, ~half_mask)
        )
        print(f"  Rel of all responses, under the spaces of two halves: r {first.corr(second):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
