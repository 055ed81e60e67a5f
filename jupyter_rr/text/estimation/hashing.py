"""Hashes that stand for words of the responses, in saved files and in the Python call."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from jupyter_rr.stats.arrays import Ints

_DIGEST_SIZE = 8


def compute_fingerprints(words: Sequence[str]) -> Ints:
    """Return a 64-bit hash of each word, with which a result recognizes it without storing it."""
    digests = b"".join(blake2b(word.encode(), digest_size=_DIGEST_SIZE).digest() for word in words)
    return np.frombuffer(digests, "<i8").astype(np.int64)


def compute_keyed_hashes(words: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return a hash of each of `words`, keyed by the distinct `texts` in any order.

    An unkeyed hash of one word can be reversed with a dictionary; this one needs every response.
    """
    if not words:
        return []
    key_hash = blake2b()
    for text in sorted(set(texts)):
        key_hash.update(text.encode(errors="surrogatepass") + b"\0")
    key = key_hash.digest()
    return [
        blake2b(word.encode(errors="surrogatepass"), digest_size=_DIGEST_SIZE, key=key).hexdigest()
        for word in words
    ]
