"""The colour and texture words of Zrigui et al.'s signal facet."""

COLORS = (
    "red", "white", "blue", "grey", "cyan", "green", "yellow",
    "purple", "black", "skin", "orange", "brown", "pink",
)  # fmt: skip
TEXTURES = (
    "bumpy", "cracked", "disordered", "interlaced", "lined", "marbled",
    "netlike", "smeared", "spotted", "uniform", "whirly",
)  # fmt: skip
ALIASES = {"gray": "grey", "striped": "lined", "dotted": "spotted"}

PRESENT = 15.0
"""The least share, in percent, for a bare colour word to hold."""
MOSTLY = 50.0
FEW = 20.0


def facet_word(word: str) -> str:
    """The one spelling of a colour or texture word."""
    word = word.casefold()
    return ALIASES.get(word, word)
