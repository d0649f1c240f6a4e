"""Train the shipped weights again from fixed seeds, and write them over those in mddb/."""

from benchmarks.harness.command import main

PARTS = {"textures": "textures", "page_labels": "page_labels"}

if __name__ == "__main__":
    main("benchmarks.training", __doc__, PARTS)
