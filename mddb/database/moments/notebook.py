"""A result as a notebook shows it: a table with a thumbnail for each row."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from itertools import zip_longest
from typing import Any

from mddb.database.display import shown
from mddb.database.moments import Moment

ROWS = 20


def html(
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    moments: Sequence[Moment],
    notices: Sequence[str],
) -> str:
    pictures = [each._repr_jpeg_() for each in moments]
    head = "<th></th>" * any(pictures) + "".join(f"<th>{escape(name)}</th>" for name in columns)
    lines = []
    for row, picture in zip_longest(rows[:ROWS], pictures):
        cells = [escape(shown(name, value)) for name, value in zip(columns, row, strict=True)]
        if any(pictures):
            cells.insert(0, _image(picture) if picture else "")
        lines.append("".join(f"<td>{cell}</td>" for cell in cells))
    count = f"{len(lines)} of {len(rows):,} rows" if len(rows) > ROWS else ""
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    notes = "".join(f"<p>{escape(each)}</p>" for each in (count, *notices) if each)
    # The classes keep MathJax from reading stored text between dollar signs as a formula.
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


def _image(jpeg: bytes) -> str:
    address = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return f'<img src="{address}" alt="" style="max-width:200px;max-height:150px">'
