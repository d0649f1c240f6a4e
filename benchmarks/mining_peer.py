"""The peers of mining.py: mlxtend's FP-growth, and AALpy's RPNI and EDSM. JSON in and out."""

import json
import sys
import time
import warnings


def itemsets(path: str, support: float) -> dict:
    import numpy as np
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth

    table = pd.DataFrame(np.load(path))
    began = time.process_time()
    found = fpgrowth(table, support)
    seconds = time.process_time() - began
    pairs = zip(found.itemsets, found.support, strict=True)
    sets = [[list(map(int, items)), round(share * len(table))] for items, share in pairs]
    return {"seconds": seconds, "sets": sets}


def grammars(train: list, test: list) -> dict:
    from aalpy.learning_algs import run_EDSM, run_RPNI

    def accepts(automaton, word: list[str]) -> bool:
        state = automaton.initial_state
        for symbol in word:
            if (state := state.transitions.get(symbol)) is None:
                return False
        return bool(state.is_accepting)

    warnings.filterwarnings("ignore", "Automaton has unknown outputs")
    accuracies = {}
    for name, run in ("RPNI", run_RPNI), ("EDSM", run_EDSM):
        found = run([(tuple(word), label) for word, label in train], "dfa", print_info=False)
        accuracies[name] = sum(accepts(found, word) == label for word, label in test) / len(test)
    return accuracies


if __name__ == "__main__":
    job, *arguments = json.load(sys.stdin)
    json.dump({"itemsets": itemsets, "grammars": grammars}[job](*arguments), sys.stdout)
