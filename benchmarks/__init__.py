"""Measurements of mddb. Run them from the repository's root, in the development environment.

| Command                                | What it does                                 |
|----------------------------------------|----------------------------------------------|
| `python -m benchmarks DATA`            | Times every feature, and mddb beside peers   |
| `python -m benchmarks.accuracy DATA`   | Measures how right the answers are           |
| `python -m benchmarks.training DATA`   | Trains the weights that ship with mddb again |

DATA is the folder of public data sets. `--help` lists each command's parts and options.
"""
