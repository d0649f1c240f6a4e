"""Who speaks when: utterances grouped by voice, with no knowledge of how many there are.

Timbre makes groups that are pure, but splits a speaker whose manner or background changes. The
segmenter, which was trained on such changes, then says which groups are one voice.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import log
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.speech.segmenter import EXCERPT, Segmenter
from mddb.perception.speech.timbre import FRAMES_A_SECOND, Timbre

if TYPE_CHECKING:
    from mddb.model.steps import Samples

_BLOCK = 120 * SAMPLE_RATE
"""Speech is grouped a block at a time, so that time grows with its length and memory does not."""
_BRIEF = FRAMES_A_SECOND * 0.8
_SAME_TIMBRE = 1.0
_SAME_TIMBRE_UNAIDED = 2.5
_DISTANCE_WEIGHT, _SAME_VOICE = 0.19, 0.5
"""From a logistic regression on pairs of groups, with and without noise, leaning to one voice."""
_SAME_BRIEF_VOICE, _ESTABLISHED = 0.25, 3 * FRAMES_A_SECOND
_CANDIDATES, _EXCERPTS, _TRIALS = 3, 4, 6


@dataclass(slots=True)
class _Group:
    members: list[int]
    timbre: Timbre
    excerpts: list[Samples]

    def absorb(self, other: _Group) -> None:
        self.members += other.members
        self.timbre += other.timbre
        self.excerpts = sorted(self.excerpts + other.excerpts, key=len, reverse=True)[:_EXCERPTS]


def speakers(sounds: Iterable[Samples], segmenter: Segmenter | None) -> list[int]:
    """The speaker of each utterance, numbered from 0 in order of first speech."""
    voices: list[_Group] = []
    for block in _blocks(sounds):
        brief = [each for each in block if each.timbre.frames < _BRIEF]
        rest = [each for each in block if each.timbre.frames >= _BRIEF]
        groups = _by_timbre(rest, _SAME_TIMBRE if segmenter else _SAME_TIMBRE_UNAIDED)
        voices = _joined(voices, groups, segmenter)
        # A word or two is too little to tell that a voice is new.
        for group in brief:
            if voices:
                _nearest(group, voices)[0].absorb(group)
            else:
                voices.append(group)
    # Two voices that began apart may prove to be one, now that more of each has been heard.
    voices = _joined([], voices, segmenter)
    voices.sort(key=lambda voice: min(voice.members))
    numbers = {member: number for number, voice in enumerate(voices) for member in voice.members}
    return [numbers[member] for member in range(len(numbers))]


def _blocks(sounds: Iterable[Samples]) -> Iterator[list[_Group]]:
    block: list[_Group] = []
    length = 0
    for number, sound in enumerate(sounds):
        block.append(_Group([number], Timbre.of(sound), [sound[:EXCERPT].copy()]))
        length += len(sound)
        if length >= _BLOCK:
            yield block
            block, length = [], 0
    yield block


def _by_timbre(groups: Sequence[_Group], limit: float) -> list[_Group]:
    """Join the two that differ least, until all differ by more than the limit."""
    left = dict(enumerate(groups))
    differences = np.full((len(groups) + 1,) * 2, np.inf)
    for a, b in combinations(left, 2):
        differences[a, b] = left[a].timbre.difference(left[b].timbre)
    while differences.min() < limit:
        kept, gone = divmod(int(differences.argmin()), len(differences))
        left[kept].absorb(left.pop(gone))
        differences[gone] = differences[:, gone] = np.inf
        for at in left.keys() - {kept}:
            differences[min(at, kept), max(at, kept)] = left[at].timbre.difference(
                left[kept].timbre
            )
    return list(left.values())


def _joined(
    voices: Sequence[_Group], groups: Sequence[_Group], segmenter: Segmenter | None
) -> list[_Group]:
    """The voices after each group, the largest first, has joined one or become one."""
    voices = list(voices)
    for group in sorted(groups, key=lambda each: -each.timbre.frames):
        if (known := _known(group, voices, segmenter)) is None:
            voices.append(group)
        else:
            known.absorb(group)
    return voices


def _nearest(group: _Group, voices: Sequence[_Group]) -> list[_Group]:
    return sorted(voices, key=lambda voice: voice.timbre.surprise(group.timbre))[:_CANDIDATES]


def _known(group: _Group, voices: Sequence[_Group], segmenter: Segmenter | None) -> _Group | None:
    """The voice that a group is more of, if any."""
    least = _SAME_VOICE if group.timbre.frames >= _ESTABLISHED else _SAME_BRIEF_VOICE

    def margin(voice: _Group) -> float:
        if segmenter is None:
            return _SAME_TIMBRE_UNAIDED - voice.timbre.difference(group.timbre)
        distance = log(voice.timbre.distance(group.timbre) + 1e-6)
        return _likeness(group, voice, segmenter) - _DISTANCE_WEIGHT * distance - least

    margins = [(margin(voice), voice) for voice in _nearest(group, voices)]
    best, voice = max(margins, key=lambda each: each[0], default=(-1.0, None))
    return voice if best >= 0 else None


def _likeness(first: _Group, second: _Group, segmenter: Segmenter) -> float:
    """The mean over some pairs of excerpts, played in either order."""
    pairs = list(product(first.excerpts, second.excerpts))
    pairs += [(b, a) for b, a in product(second.excerpts, first.excerpts)]
    chosen = np.linspace(0, len(pairs) - 1, min(len(pairs), _TRIALS)).round().astype(int)
    return fmean(segmenter.likeness(*pairs[at]) for at in chosen)
