"""`USING words`: Leopold's machines on the words of speech, video and audio."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import murmurhash3_32

from mddb.classify.state import arrays_of, restored
from mddb.classify.term_machines import KERNELS, TermMachines
from mddb.classify.terms import Buoys, NGrams, Words, collapsed, joined
from mddb.database.learning.methods import BuiltIn
from mddb.database.statements.options import check_range
from mddb.errors import MddbError
from mddb.ingest.source import FileSource
from mddb.model.document import Document
from mddb.model.learned import Array, Model, Table
from mddb.model.method import Conclusion, Item, Options, Predictor
from mddb.model.steps import SAMPLE_RATE
from mddb.model.stopping import Check, checked
from mddb.model.topics import topic_of
from mddb.model.words import tokens
from mddb.perception.media.sound import blocks
from mddb.perception.sampling import sample_times
from mddb.perception.signal.signs import COLOR_WIDTHS, SOUND_WIDTHS, color_signs, sound_signs

Story = dict[str, Sequence[NDArray[Any]]]
"""By modality: the words of speech, or for each descriptor a row for each frame."""

_WIDTHS = {"speech": (), "video": COLOR_WIDTHS, "audio": SOUND_WIDTHS}
_MOST_PICTURES = 300
_MOST_BLOCKS, _BLOCK = 12, 12
"""Of a long recording, so many stretches of so many seconds are heard."""


class WordsMethod(BuiltIn[Story]):
    name = "words"
    several = True
    options: ClassVar[Options] = {
        "modalities": list(_WIDTHS),
        "kernel": ["rbf"],
        "n": 2,
        "frequencies": ("log", "relative"),
        "redundancy": True,
        "theta": 0.01,
        "gamma": 1.0,
        "c": 4.0,
        "speech_units": ("words", "characters"),
        "video_buoys": 100,
        "audio_buoys": 200,
        "every": 1.0,
        "frames": 1,
        "parts": True,
        "balanced": True,
    }
    lacking = (
        "had no speech, video or audio to describe, or still needed the step speech: run mddb "
        "ingest DB PATH --steps speech, or train with (modalities = ['video', 'audio'])"
    )

    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> list[Story | None]:
        _validate(options)
        readers = {"speech": _speech, "video": _video, "audio": _audio}
        story = {
            name: readers[name](document, options, self.check) for name in options["modalities"]
        }
        is_unheard = document.origin and "speech" in document.origin.pending
        if is_unheard and "speech" in story and not len(story["speech"][0]):
            return [None]
        return [story if any(len(each[0]) for each in story.values()) else None]

    def fit(
        self, features: Sequence[Story], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        names = sorted({name for each in labels for name in each})
        truths = np.array([[name in each for name in names] for each in labels])
        arrays: dict[str, Array] = {}
        for modality in options["modalities"]:
            for name, at, size in _vocabularies(modality, options):
                self.check()
                rows = np.concatenate([each[modality][at] for each in features])
                arrays |= arrays_of(Buoys(size, options["seed"]).fit(rows), name)
        counts = []
        for modality, streams in _streams(features, options, arrays, self.check):
            grams = NGrams(options["n"])
            counts.append(grams.fit_transform(streams))
            arrays |= arrays_of(grams, modality)
        widths = [each.shape[1] for each in counts]
        if not sum(widths):
            raise MddbError("too few examples: no word occurs twice among them")
        machines = _machines(options).set_params(widths=widths)
        targets = truths if options["several"] else truths.argmax(1)
        machines.fit(sparse.hstack(counts), targets, check=self.check)
        shares = machines.shares_.round(3).tolist()
        terms = Table(
            ("modality", "terms", "weight"),
            tuple(zip(options["modalities"], widths, shares, strict=True)),
        )
        arrays |= arrays_of(machines, "machines")
        return Model(self.name, {"labels": names}, arrays, {"terms": terms})

    def predictor(self, model: Model) -> Predictor[Story]:
        options, names = model.options, model.settings["labels"]
        machines = restored(_machines(options), "machines", model.arrays)

        def predict(features: Sequence[Story]) -> list[list[Conclusion]]:
            counts = [
                restored(NGrams(options["n"]), modality, model.arrays).transform(streams)
                for modality, streams in _streams(features, options, model.arrays, self.check)
            ]
            return [
                [
                    Conclusion(names[at], row[at], topic_of(names[at]))
                    for at in np.argsort(-row)[: (row >= 0.5).sum() if model.several else 1]
                ]
                for row in machines.predict_proba(sparse.hstack(counts), self.check)
            ]

        return predict


def _validate(options: Options) -> None:
    modalities, kernels = options["modalities"], options["kernel"]
    for what, given, known in ("modalities", modalities, _WIDTHS), ("kernel", kernels, KERNELS):
        if not given or any(str(each) not in known for each in given):
            raise MddbError(f"{what} takes one or more of {', '.join(known)}")
    if len(set(modalities)) < len(modalities) or len(kernels) not in (1, len(modalities)):
        raise MddbError("give each modality once, and one kernel for all or one for each")
    for name, least, most in (
        ("n", 1, 5),
        ("video_buoys", 1, 10_000),
        ("audio_buoys", 1, 10_000),
        ("frames", 1, 100),
        ("every", 0, 3600),
        ("gamma", 0.001, 1000),
        ("c", 0.001, 1000),
    ):
        check_range(options, name, least, most)


def _machines(options: Options) -> TermMachines:
    kernels = options["kernel"] * (len(options["modalities"]) // len(options["kernel"]))
    own = {name: options[name] for name in ("frequencies", "theta", "gamma", "c", "balanced")}
    return TermMachines(kernels, weighted=options["redundancy"], **own)


def _vocabularies(modality: str, options: Options) -> Iterator[tuple[str, int, int]]:
    """The name, descriptor and size of each. Coarse ones give unlike stories words in common."""
    for divisor in (1, 4, 16) if options["parts"] else (1,):
        for at in range(len(_WIDTHS[modality])):
            yield f"{modality} {at}/{divisor}", at, max(options[f"{modality}_buoys"] // divisor, 2)


def _streams(
    stories: Sequence[Story], options: Options, arrays: dict[str, Array], check: Check
) -> Iterator[tuple[str, list[Sequence[Words]]]]:
    """For each modality, each story's words: those that join a frame's buoys, then the buoys."""
    for modality in options["modalities"]:
        streams = [story[modality] for story in stories]
        if buoys := [
            (restored(Buoys(), name, arrays), at)
            for name, at, _ in _vocabularies(modality, options)
        ]:
            for number, story in enumerate(checked(streams, check)):
                streams[number] = []
                if len(story[0]):
                    parts = [each.transform(story[at]) for each, at in buoys]
                    whole = joined(parts[: len(story)])
                    streams[number] = [collapsed(e) for e in (whole, *parts * options["parts"])]
        yield modality, streams


def _speech(document: Document, options: Options, _: Check) -> Sequence[Words]:
    """What is said, and any other text that the document has."""
    objects = (each for unit in document.units for each in unit.objects if each.text)
    ordered = sorted(objects, key=lambda each: each.start or 0)
    words = [word for each in ordered for word in tokens(each.text or "")]
    units = " ".join(words) if options["speech_units"] == "characters" else words
    return [np.array([murmurhash3_32(each, positive=True) for each in units], np.uint64)]


def _video(document: Document, options: Options, check: Check) -> Sequence[NDArray[Any]]:
    """Of each shot's keyframe, and of frames between them."""
    shown = document.segments if document.kind in ("video", "image") else ()
    times = sorted({t for e in shown for t in sample_times(e, max(options["every"] or 1e9, 0.04))})
    times = times[:: math.ceil(len(times) / _MOST_PICTURES) or 1]
    pictures = FileSource(document.uri).pictures(times, 128) if times else ()
    return _stacked([color_signs(each) for each in checked(pictures, check)], COLOR_WIDTHS)


def _audio(document: Document, options: Options, check: Check) -> Sequence[NDArray[Any]]:
    sound = FileSource(document.uri).sound() if document.properties.get("has_sound") else ()
    seconds = max((each.end or 0 for each in document.segments), default=0)
    stride = math.ceil(seconds / _BLOCK / _MOST_BLOCKS) or 1
    heard = itertools.islice(blocks(checked(sound, check), _BLOCK * SAMPLE_RATE), 0, None, stride)
    return _stacked([sound_signs(each, options["frames"]) for each in heard], SOUND_WIDTHS)


def _stacked(signs: Sequence[Sequence[NDArray[Any]]], widths: Sequence[int]) -> list[NDArray[Any]]:
    return [
        np.vstack([np.zeros((0, width)), *(each[at] for each in signs)], dtype=np.float16)
        for at, width in enumerate(widths)
    ]
