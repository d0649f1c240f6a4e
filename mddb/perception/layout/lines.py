"""From words to lines."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import mul

import numpy as np

from mddb.perception.layout import cues
from mddb.perception.layout.geometry import Boxes, stacked
from mddb.perception.layout.sheet import MOST_LINES, Line

LEFTWARD = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
"""A letter of a script that runs from right to left."""
_RIGHTWARD = re.compile("[A-Za-z\xc0-\u058f]")
_SPACE = 0.45
"""A gap below so many font sizes never parts two words."""
_MOST_BULLETS = 100
"""More dots than this on a page are those of a plot."""


def runs_of(words: Sequence[str], boxes: Boxes, styles: Boxes) -> list[Line]:
    """Words with ordinary spaces between them, joined at once. Styles are as in `Line`."""
    if not words:
        return []
    (x0, y0, x1, y1), sizes = boxes.T, styles[:, 0]

    def paired(choose: np.ufunc, values: Boxes) -> Boxes:
        return np.asarray(choose(values[:-1], values[1:]))

    size = paired(np.maximum, sizes)
    close = np.maximum(x0[1:] - x1[:-1], x0[:-1] - x1[1:]) < _SPACE * size
    close &= size <= 2.2 * paired(np.minimum, sizes)
    close &= paired(np.minimum, y1) - paired(np.maximum, y0) >= 0.35 * paired(np.minimum, y1 - y0)
    close &= not LEFTWARD.search("".join(words))  # Their order is settled line by line.
    opens = np.concatenate([[True], ~close])
    starts, weights = np.flatnonzero(opens), np.array(list(map(len, words)))
    totals = np.add.reduceat(weights, starts)
    by_size = np.lexsort((sizes, opens.cumsum()))
    middles = weights[by_size].cumsum().searchsorted(totals.cumsum() - totals / 2, "right")
    columns = np.column_stack(
        [
            np.minimum.reduceat(boxes[:, :2], starts),
            np.maximum.reduceat(boxes[:, 2:], starts),
            sizes[by_size[middles]],
            np.add.reduceat(styles[:, 1:] * weights[:, None], starts) / totals[:, None],
        ]
    ).T.tolist()
    texts = [" ".join(words[a:b]) for a, b in pairwise([*starts.tolist(), len(words)])]
    return list(map(Line, *columns[:4], texts, *columns[4:]))


def lines_of(words: Sequence[Line], rules: Boxes) -> list[Line]:
    """Join words that follow each other on a baseline, unless a gap or a rule parts them."""
    if len(words) > 2 * MOST_LINES:
        return list(words)
    walls = rules[rules[:, 3] - rules[:, 1] > np.maximum(6, rules[:, 2] - rules[:, 0])]
    groups: list[list[Line]] = []
    for word in words:
        if groups and _follows(groups[-1], word, walls):
            groups[-1].append(word)
        else:
            groups.append([word])
    # Producers need not write a line in one piece, so pieces are also joined by place.
    lines: list[list[Line]] = []
    rows: dict[int, list[Line]] = {}
    for piece in sorted(map(merged, groups)):
        row = round((piece.y0 + piece.y1) / 8)
        for near in row, row - 1, row + 1:
            if near in rows and _follows(rows[near], piece, walls, 0.6):
                rows[near].append(piece)
                break
        else:
            rows[row] = [piece]
            lines.append(rows[row])
    return _justified(_with_initials([merged(line) for line in lines]))


def with_bullets(lines: list[Line], marks: Boxes) -> list[Line]:
    """Give lines the bullets that are drawn before them, as browsers do, and not written."""
    width, height = marks[:, 2] - marks[:, 0], marks[:, 3] - marks[:, 1]
    dots = marks[(abs(width - height) < 0.25 * width) & (width > 1.8) & (width < 9)]
    if not 0 < len(dots) <= _MOST_BULLETS or len(lines) > MOST_LINES:
        return lines
    x0, y0, x1, y1 = stacked(lines).T[:, :, None]
    size, middle = y1 - y0, (dots[:, 1] + dots[:, 3]) / 2
    level = abs(middle - (y0 + y1) / 2) < 0.22 * size
    before = (x0 - dots[:, 2] > 0.3 * size) & (x0 - dots[:, 2] < 2 * size)
    small = dots[:, 2] - dots[:, 0] < 0.5 * size
    free = ~(level & (x0 < dots[:, 0]) & (x1 > dots[:, 0] - size)).any(axis=0)
    bulleted = list(lines)
    for at, dot in np.argwhere(level & before & small & free).tolist():
        bulleted[at] = lines[at]._replace(x0=float(dots[dot, 0]), text=f"• {lines[at].text}")
    return bulleted


def _with_initials(lines: list[Line]) -> list[Line]:
    """Give each dropped capital back to the word that it opens."""
    least = 2.2 * min((line.size for line in lines), default=0)
    letters = [e for e in lines if len(e.text) == 1 and e.text.isupper() and e.size > least]
    for letter in letters[:20]:
        beside = [
            line
            for line in lines
            if letter.size > 2.2 * line.size
            and abs(line.x0 - letter.x1) < 1.5 * line.size
            and letter.y0 < line.y1 < letter.y1
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda line: line.y0)
            whole = first._replace(x0=letter.x0, text=letter.text + first.text)
            lines = [whole if line is first else line for line in lines if line is not letter]
    return lines


def _justified(lines: list[Line]) -> list[Line]:
    """Join the pieces of a loose line, which together lie over or under a whole neighbour."""
    lines = sorted(lines, key=lambda line: line.y1)
    feet = [line.y1 for line in lines]
    gone: set[int] = set()
    models = [(line, True) for line in lines if line.ems > 10]
    while models:
        model, is_whole = models.pop()
        size = model.size
        for near, far in (0.9, 2.0), (-2.0, -0.9):
            span = range(bisect(feet, model.y1 + near * size), bisect(feet, model.y1 + far * size))
            row = [at for at in span if lines[at].x0 < model.x1 and lines[at].x1 > model.x0]
            if len(row) < 2 or len(row := sorted(set(row) - gone, key=lines.__getitem__)) < 2:
                continue
            pieces = [lines[at] for at in row]
            if sum(each.ems > 14 for each in pieces) > 1:
                continue  # Columns
            if (flush := _is_flush(pieces, model)) or (is_whole and _is_wording(pieces, model)):
                lines[row[0]] = merged(pieces)
                gone.update(row[1:])
                models += [(lines[row[0]], False)] * flush
    return [line for at, line in enumerate(lines) if at not in gone]


def _is_flush(pieces: Sequence[Line], model: Line) -> bool:
    """Whether they have the model's margins."""
    widest = (5 if model.text else 2.2) * model.size
    return (
        abs(pieces[0].x0 - model.x0) < 4.1 * model.size
        and abs(pieces[-1].x1 - model.x1) < 0.3 * model.size
        and all(0 < b.x0 - a.x1 < widest for a, b in pairwise(pieces))
        and not any(cues.NUMBERS.fullmatch(each.text) for each in pieces[1:])
    )


def _is_wording(pieces: Sequence[Line], model: Line) -> bool:
    """Whether they are too close for cells, and in the model's font."""
    return (
        all(-0.5 < (b.x0 - a.x1) / model.size < 1.5 for a, b in pairwise(pieces))
        and all(abs(each.y1 - pieces[0].y1) < 0.3 * model.size for each in pieces)
        and all(each.size < 1.2 * model.size for each in pieces)
        and pieces[0].x0 > model.x0 - 4.1 * model.size
        and pieces[-1].x1 < model.x1 + model.size
        and not all(cues.NUMBERS.fullmatch(each.text) for each in pieces[1:])
    )


def _follows(line: list[Line], word: Line, walls: Boxes, reach: float = 0.95) -> bool:
    last = line[-1]
    size = max(last.size, word.size)
    height = min(last.y1 - last.y0, word.y1 - word.y0)
    if min(last.y1, word.y1) - max(last.y0, word.y0) < 0.35 * height:
        return False
    gap = max(word.x0 - last.x1, last.x0 - word.x1)
    if size > 2.2 * min(last.size, word.size):
        return bool(last.rough) and gap < 0.2 * size and min(last.ems, word.ems) < 3
    if gap < _SPACE * size:
        return True
    if gap > 3.5 * size:
        return False
    opening = word.text.partition(" ")[0]
    if gap > 0.55 * size and all(
        map(cues.NUMBERS.fullmatch, (last.text.rpartition(" ")[2], opening))
    ):
        return False
    if len(line) == 1 and word.x0 > last.x0 and " " not in last.text:
        if cues.is_marker(last.text) and not cues.is_marker(opening):
            reach = 3.5
        elif word.text[:1].isalpha() and cues.SECTION.fullmatch(last.text):
            reach = 3.0 if word.bold and (last.bold or last.rough) else 1.6
        elif not last.text and last.ems < 2.2 and word.ems > 4:
            reach = 1.7
    elif len(line) < 4 and cues.CAPTION.fullmatch(" ".join(each.text for each in line)):
        reach = 3.5
    if gap > reach * size:
        return False
    if not len(walls):
        return True
    middle = (word.y0 + word.y1) / 2
    between = (walls[:, 2] > min(last.x1, word.x1)) & (walls[:, 0] < max(last.x0, word.x0))
    return not (between & (walls[:, 1] < middle) & (walls[:, 3] > middle)).any()


def merged(parts: Sequence[Line]) -> Line:
    """One line out of several, with the font size that most of their text has."""
    if len(parts) == 1:
        return parts[0]
    x0, y0, x1, y1, texts, sizes, *styles = zip(*parts, strict=True)
    weights = [len(text) or part.ems for text, part in zip(texts, parts, strict=True)]
    left = (total := sum(weights)) / 2
    for size, weight in sorted(zip(sizes, weights, strict=True)):
        typical = size
        if (left := left - weight) < 0:
            break
    looks = [sum(map(mul, weights, each)) / total if any(each) else 0.0 for each in styles]
    return Line(min(x0), min(y0), max(x1), max(y1), spelled(parts), typical, *looks)


def is_leftward(text: str) -> bool:
    leftward = len(LEFTWARD.findall(text))
    return leftward > 0 and leftward > len(_RIGHTWARD.findall(text))


def spelled(row: Sequence[Line]) -> str:
    """The text of some pieces of one row, in the order in which it is read."""
    text = " ".join([piece.text for piece in row if piece.text])
    if text.isascii() or not LEFTWARD.search(text):
        return text
    backward = is_leftward(text)
    other = _RIGHTWARD if backward else LEFTWARD
    texts = [piece.text for piece in sorted(row, reverse=backward)]
    # A stretch in the other script is read from its own start.
    stretches = groupby(texts, lambda each: bool(other.match(each)))
    return " ".join(each for turn, some in stretches for each in list(some)[:: -1 if turn else 1])
