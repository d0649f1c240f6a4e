"""Saidi's examples, and the search against trying every partition."""

import itertools
import random
import re

import pytest

from mddb import MddbError
from mddb.mining.grammar.exact import fewest_states
from mddb.mining.grammar.inference import infer_grammar
from mddb.mining.grammar.prefixes import NEGATIVE, prefix_tree
from mddb.model.stopping import never

WORDS = ["".join(each) for size in range(9) for each in itertools.product("ab", repeat=size)]
EXAMPLE_2 = ["aab", "aabb", "abbbb", "abb", "aaabb"], ["ab", "abbb", "aaab", "aaabbb"]
EXAMPLE_3 = ["ab", "aabb", "aaabbb", "aaaabbbb"], ["a", "b", "aab", "abb", "baa", "bab"]


def language(grammar):
    return {word for word in WORDS if grammar.accepts(word)}


def matching(pattern):
    return {word for word in WORDS if re.fullmatch(pattern, word)}


def test_example_1_reports():
    good = [
        ["abstract", "acknglmnt", "outline", "chapter", "chapter", "references"],
        ["abstract", "outline", "chapter", "subchapter", "chapter", "references", "index"],
        ["abstract", "acknglmnt", "outline", "figtable", "chapter", "chapter", "index"],
    ]
    bad = [["abstract", "outline", "references"], ["abstract", "acknglmnt", "chapter", "index"]]
    for grammar, size in (infer_grammar(good, bad), 12), (infer_grammar(good), 9):
        assert (len(grammar.states), grammar.method) == (size, "exact")
        assert [grammar.accepts(word) for word in good + bad] == [True] * 3 + [False] * 2


def test_example_2_with_one_more_word_gives_the_intended_language():
    grammar = infer_grammar([*EXAMPLE_2[0], "aabbb"], EXAMPLE_2[1])
    assert (len(grammar.states), grammar.method) == (6, "exact")
    assert language(grammar) == matching("a+b+") - matching("a(aa)*b(bb)*")


def test_example_2_without_negatives_gives_the_bound_of_the_predecessor_table():
    assert language(infer_grammar(EXAMPLE_2[0])) == matching("a+b+")
    grammar = infer_grammar(*EXAMPLE_2)
    table = {"a": (("^", "a"), ("a", "b")), "b": (("a", "b"), ("$", "b"))}
    assert grammar.table() == grammar.table(NEGATIVE) == table


def test_example_3_and_its_enrichment():
    grammar = infer_grammar(*EXAMPLE_3)
    assert (len(grammar.states), grammar.method) == (5, "exact")
    assert language(grammar) == matching("a(aa)*b(bb)*|(aa)+(bb)+")
    enriched = language(infer_grammar(*EXAMPLE_3, enriched=True))
    assert enriched >= language(grammar) | {"bb"}
    assert not enriched & set(EXAMPLE_3[1])


def test_example_4():
    good = ["a", "ab", "abbb", "b", "bb", "ba", "aba", "abab"]
    grammar = infer_grammar(good, ["aa", "aabb", "bbaa", "baab"])
    assert (len(grammar.states), grammar.method) == (5, "exact")
    assert language(grammar) == {word for word in WORDS if word and "aa" not in word}


def is_congruence(tree, states):
    return not any(
        tree.symbols[a] != tree.symbols[z]
        or {tree.ends[a], tree.ends[z]} == {1, 2}
        or any(
            symbol in tree.children[z] and states[child] != states[tree.children[z][symbol]]
            for symbol, child in tree.children[a].items()
            if max(child, tree.children[z].get(symbol, 0)) < len(states)
        )
        for a, z in itertools.combinations(range(len(states)), 2)
        if states[a] == states[z]
    )


def slow_fewest(tree):
    def completes(states, size):
        if not is_congruence(tree, states):
            return False
        choices = range(min(max(states) + 2, size))
        return len(states) == len(tree) or any(completes([*states, s], size) for s in choices)

    return next(size for size in itertools.count(1) if completes([0], size))


@pytest.mark.parametrize("seed", range(30))
def test_the_solver_finds_as_few_states_as_trying_every_partition(seed):
    words = random.Random(seed).sample(WORDS[:31], 8)
    good, bad = words[:4], words[4:]
    tree = prefix_tree(good, bad)
    least, partition = fewest_states(tree, len(tree) + 1, 10**6, never)
    assert least == max(partition) + 1 == slow_fewest(tree)
    assert is_congruence(tree, partition)
    for budget in 0, 10**6:
        grammar = infer_grammar(good, bad, budget=budget)
        assert [grammar.accepts(word) for word in words] == [True] * 4 + [False] * 4
        assert grammar.least <= least <= len(grammar.states)
        assert len(grammar.states) == least or (grammar.method, budget) == ("greedy", 0)
    assert infer_grammar(good[::-1], bad[::-1], budget=10**6) == grammar


def test_greedy_merging_recovers_a_language_beyond_the_budget():
    def is_in(word):
        return word.count("a") % 3 == 0 and word.count("b") % 2 == 0

    sample = random.Random(1).sample(WORDS, 350)
    good = list(filter(is_in, sample))
    grammar = infer_grammar(good, set(sample) - set(good), budget=0)
    assert language(grammar) - {""} == set(filter(is_in, WORDS)) - {""}


def test_noise_is_fitted_greedily_and_says_so():
    words = random.Random(2).sample(WORDS, 80)
    grammar = infer_grammar(words[:40], words[40:], budget=500)
    assert grammar.method == "greedy"
    assert grammar.least < len(grammar.states)
    assert language(grammar) & set(words) == set(words[:40])


def test_a_long_word_needs_no_recursion():
    assert infer_grammar(["ab" * 3000], ["ab" * 2999 + "a"]).accepts("abab")


@pytest.mark.parametrize(
    ("good", "bad", "message"), [([], ["a"], "at least one"), (["a"], ["a"], "both positive")]
)
def test_a_sample_that_allows_no_grammar_is_refused(good, bad, message):
    with pytest.raises(MddbError, match=message):
        infer_grammar(good, bad)
