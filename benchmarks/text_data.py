"""The treebanks and the real responses that the text benchmarks read. Neither is in the project."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from jupyter_rr.text.estimation.language import ENGLISH, GERMAN

ANSWER_PARTICLES = {"yes", "no", "yeah", "yep", "nope"}
CONTRACTIONS = {
    *("im", "am", "zum", "zur", "vom", "beim", "ins", "ans", "aufs", "ums", "übers", "fürs"),
}
#: Filighera et al. (2022), and Dzikovska et al. (2013).
DATASET_NAMES = {GERMAN: "saf-german", ENGLISH: "scientsbank"}
TREEBANK_FILES = {GERMAN: "de_gsd-ud-test.conllu", ENGLISH: "en_ewt-ud-test.conllu"}


class Token(NamedTuple):
    """A token with its universal and language-specific tags, and its other annotations."""

    form: str
    lemma: str
    upos: str
    xpos: str
    annotations: str = ""


def read_responses(directory, name):
    """Return the columns item, question, reference, response, and correct as 0 or 1."""
    df = pd.read_csv(Path(directory, f"{name}.csv.gz"))
    return df.assign(correct=(df["label"].str.lower() == "correct").astype(int))


def read_treebank(directory, language):
    """Return each sentence of the language's CoNLL-U test set as a list of `Token`."""
    content = Path(directory, TREEBANK_FILES[language]).read_text(encoding="utf-8")
    sentences = []
    for block in content.strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        tokens, skipped_ids = [], set()
        for token_id, form, lemma, upos, xpos, features, *_, misc in rows:
            if "-" in token_id and form.lower() in CONTRACTIONS:
                # The treebank splits "im" into "in dem", which nobody types.
                skipped_ids = set(token_id.split("-"))
                tokens.append(Token(form, form, "ADP", "APPRART"))
            elif token_id.isdigit() and token_id not in skipped_ids:
                tokens.append(Token(form, lemma, upos, xpos, f"{features}|{misc}"))
        sentences.append(tokens)
    return sentences


def is_entity(language, token):
    """Return whether `token`, from a treebank or from spaCy, is a proposition entity."""
    if language is GERMAN:
        return token.xpos in GERMAN.entity_tags
    if token.upos == "VERB":
        return token.lemma.lower() not in ("be", "have", "do")
    if token.upos == "INTJ":
        return token.form.lower() in ANSWER_PARTICLES
    return token.upos in ("NOUN", "PROPN", "ADJ", "PRON") and token.xpos != "EX"
