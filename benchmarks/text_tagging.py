"""Tagging against spaCy's small pipelines: the entity decision on treebanks, and speed.

    python -m benchmarks.text_tagging TREEBANKS [DATA]

TREEBANKS holds de_gsd-ud-test.conllu and en_ewt-ud-test.conllu from Universal Dependencies, and
DATA the real responses. $SPACY_PYTHON is a Python with spaCy and its two small models.
"""

import json
import os
import subprocess
import sys
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from benchmarks.measure import ONE_THREAD, time_function
from benchmarks.text_data import DATASET_NAMES, Token, is_entity, read_responses, read_treebank
from jupyter_rr.text.estimation.tagging import load_tagger
from jupyter_rr.text.inputs.token_table import tokenize_texts

SPACY_SCRIPT = """
import json, sys, time, spacy
from spacy.tokens import Doc
request = json.load(sys.stdin)
nlp = spacy.load({"de": "de_core_news_sm", "en": "en_core_web_sm"}[request["language"]])
docs = nlp.pipe(Doc(nlp.vocab, words=words) for words in request["sentences"])
output = {"tags": [(t.text, t.lemma_, t.pos_, t.tag_) for doc in docs for t in doc]}
for name, pipes in (("whole", nlp.pipe_names), ("tagger only", ["tok2vec", "tagger"])):
    with nlp.select_pipes(enable=pipes):
        start = time.process_time()
        list(nlp.pipe(request["texts"], batch_size=256))
        output[name] = time.process_time() - start
json.dump(output, sys.stdout)
"""


def tag_texts(texts, language):
    """Tokenize and tag `texts`, which is the work that is timed."""
    text_indices, tokens = tokenize_texts(texts, language)
    codes, forms = pd.factorize(tokens.categories.str.casefold())
    return load_tagger(language).tag_tokens(list(forms), codes[tokens.codes], text_indices)


def predict_entities(sentences, language):
    """Return whether each word of the tokenized lower-case `sentences` is tagged as an entity."""
    codes, forms = pd.factorize(pd.Series(chain.from_iterable(sentences)).str.casefold())
    sentence_indices = np.repeat(range(len(sentences)), [len(words) for words in sentences])
    tagger = load_tagger(language)
    tags = tagger.tag_tokens(list(forms), codes, sentence_indices)
    return np.isin(tagger.tag_names, language.entity_tags)[tags]


def run_spacy(sentences, texts, language):
    """Return spaCy's tags of `sentences`, and its CPU seconds on `texts`."""
    process = subprocess.run(
        [os.environ.get("SPACY_PYTHON", sys.executable), "-c", SPACY_SCRIPT],
        input=json.dumps({"language": language.code, "sentences": sentences, "texts": texts}),
        env=os.environ | ONE_THREAD,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(process.stdout)


def main(treebank_directory, data_directory="../shared/data"):
    for language, name in DATASET_NAMES.items():
        treebank = read_treebank(treebank_directory, language)
        words = list(chain.from_iterable(treebank))
        expected = np.array([is_entity(language, word) for word in words])
        sentences = [[word.form.lower() for word in sentence] for sentence in treebank]
        predicted = predict_entities(sentences, language)

        texts = read_responses(data_directory, name)["response"].tolist()
        _, seconds = time_function(partial(tag_texts, texts, language), 1)
        spacy = run_spacy(sentences, texts, language)
        spacy_predicted = np.array([is_entity(language, Token(*tags)) for tags in spacy["tags"]])

        alphabetic_mask = np.array([word.form.isalpha() for word in words])
        print(f"{language.name}: accuracy of the entity decision, in lower case")
        for label, rows in (("all tokens", slice(None)), ("alphabetic tokens", alphabetic_mask)):
            accuracy = (predicted == expected)[rows].mean()
            spacy_accuracy = (spacy_predicted == expected)[rows].mean()
            count = len(expected[rows])
            print(f"  {count:,} {label}: ours {accuracy:.1%}, spaCy {spacy_accuracy:.1%}")
        print(f"  {len(texts):,} responses of {name}: ours {seconds:.2f} CPU s")
        for part in ("tagger only", "whole"):
            print(f"  spaCy, {part}: {spacy[part]:.2f} CPU s, {spacy[part] / seconds:.0f}x ours")


if __name__ == "__main__":
    main(*sys.argv[1:])
