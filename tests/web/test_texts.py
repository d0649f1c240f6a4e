import random
import unicodedata
from collections import Counter

import pytest

from mddb.model.words import BREAK, _located, tokens
from mddb.storage.texts import counted, padded, token_lists

LETTERS = "aaB1  _-|\0\x1c\n\xa0§¶«»‐—‗’“•…‧→"


@pytest.mark.parametrize("letters", [LETTERS, LETTERS + "éß视频，🐕⑴"])
def test_many_texts_at_once_agree_with_one_at_a_time(letters):
    rng = random.Random(1)
    for size in 0, 1, 1, 1, 2, 500:
        texts = ["".join(rng.choices(letters, k=rng.randrange(12))) or None for _ in range(size)]
        slow = [[t for t, *_ in _located(unicodedata.normalize("NFKC", e or ""))] for e in texts]
        assert [tokens(each or "") for each in texts] == slow
        lists = token_lists(texts)
        assert padded(lists).to_pylist() == [f" {' '.join(e)} " if e else None for e in slow]
        terms, owners, counts, _ = counted(lists)
        found = dict(zip(zip(owners, terms.to_pylist(), strict=True), counts, strict=True))
        assert found == Counter((at, t) for at, each in enumerate(slow) for t in each if t != BREAK)
