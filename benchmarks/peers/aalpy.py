"""AALpy's learners of automata."""

import warnings

from aalpy import learning_algs

Sample = list[tuple[list[str], bool]]


def accuracy(method: str, train: Sample, test: Sample) -> float:
    """Of `RPNI` or `EDSM`."""
    warnings.filterwarnings("ignore", "Automaton has unknown outputs")
    learn = getattr(learning_algs, f"run_{method}")
    automaton = learn([(tuple(word), label) for word, label in train], "dfa", print_info=False)

    def accepts(word: list[str]) -> bool:
        state = automaton.initial_state
        for symbol in word:
            if (state := state.transitions.get(symbol)) is None:
                return False
        return bool(state.is_accepting)

    return sum(accepts(word) == label for word, label in test) / len(test)
