"""BM25 with phrases and prefixes, beside the formula worked out text by text."""

import math
import random

import pytest

import mddb
from mddb import Document, Object, Unit
from mddb.model.words import BREAK, phrases, tokens

PIECES = ["ab", "abc", "b", "Çé", "ce", "東", "京", "。", "zz", "zz", "zz", "zz"]


def texted(uri, text):
    return Document(uri, units=(Unit("u", "semantic", objects=(Object("t", "Text", text=text),)),))


def relevances(texts, search):
    wanted, found = phrases(search), {uri: tokens(text) for uri, text in texts.items()}
    words = {uri: [t for t in each if t != BREAK] for uri, each in found.items() if each}
    average = sum(map(len, words.values())) / len(words)
    terms = {
        (token, each.prefix and at == len(each.tokens))
        for each in wanted
        for at, token in enumerate(each.tokens, 1)
        if token != BREAK
    }
    scores = {}
    for uri in words:
        if all(any(p.starts(found[uri], at) for at in range(len(found[uri]))) for p in wanted):
            total = most = 0
            for term, is_prefix in terms:
                counts = {
                    other: sum(w.startswith(term) if is_prefix else w == term for w in its)
                    for other, its in words.items()
                }
                having = sum(map(bool, counts.values()))
                rarity = math.log(1 + (len(words) - having + 0.5) / (having + 0.5))
                damping = 1.2 * (0.25 + 0.75 * len(words[uri]) / average)
                total += rarity * counts[uri] / (counts[uri] + damping)
                most += rarity
            scores[uri] = total / most
    return scores


def test_scores_follow_the_formula_through_writes_and_deletes():
    rng, texts, hits = random.Random(0), {}, 0
    with mddb.connect(":memory:") as db:
        for _ in range(3):
            lengths = {f"d{n}": rng.choice([1, 5, 20, 70, 130]) for n in rng.sample(range(30), 15)}
            batch = {uri: " ".join(rng.choices(PIECES, k=n)) for uri, n in lengths.items()}
            db.add(*(texted(*each) for each in batch.items()))
            texts |= batch
            db.execute("DELETE DOCUMENT $uri", {"uri": texts.popitem()[0]})
            for _ in range(20):
                first, *rest = [rng.choice(PIECES[:7]), *rng.choices(PIECES, k=rng.randint(0, 2))]
                search = rng.choice(["{}", '"{}"', '"{}*"', '"{}" a*']).format(
                    " ".join([first, *rest])
                )
                found = dict(db.execute("SELECT [Text ~ $s] RETURN uri, score", {"s": search}))
                assert found == pytest.approx(relevances(texts, search), abs=1e-5), search
                hits += len(found)
    assert hits > 200


@pytest.mark.parametrize(
    ("text", "search"),
    [
        ("Ångström's façade", "angstrom FACADE"),
        ("今天北京的天气很好", "北京 天气"),
        ("東京タワーに行きました", "タワー"),
        ("서울에서 만나요", "서울"),
        ("مَرْحَبًا بالعالم", "مرحبا"),
        ("नमस्ते दुनिया", "दुनिया"),
        ("สวัสดีชาวโลก", "โลก"),
        ("ΟΔΥΣΣΕΎΣ Привет", "οδυσσευς привет"),
    ],
)
def test_words_are_found_in_every_script(db, text, search):
    db.add(texted("it", text))
    assert [row.uri for row in db.execute("SELECT [Text ~ $s]", {"s": search})] == ["it"]
