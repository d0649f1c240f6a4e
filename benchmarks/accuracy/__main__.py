"""Measure how right mddb's answers are, beside its peers' where it has them. Prints Markdown."""

from benchmarks.harness.command import main

PARTS = {
    "clevr": "clevr",
    "video": "shots boxes",
    "retrieval": "relations likeness",
    "signal": "masks textures",
    "speech": "transcripts speakers songs",
    "pages": "layout ocr",
    "web": "formulas analyses",
    "music": "genres",
    "words": "topics",
    "concepts": "concepts",
    "mining": "grammars rules fuzzy",
    "formats": "formats",
}

if __name__ == "__main__":
    main("benchmarks.accuracy", __doc__, PARTS)
