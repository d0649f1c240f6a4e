"""The English that plain-language search knows, beside a database's own vocabulary."""

from __future__ import annotations

from collections.abc import Iterator


def _meanings(table: dict[str, str]) -> dict[str, str]:
    return {
        phrase.strip(): meaning for meaning, all_ in table.items() for phrase in all_.split(",")
    }


CONTACT = "touches | part_of | has_part"

TYPES = _meanings(
    {
        "Person": "human, someone, somebody, anyone, anybody, pedestrian",
        "Man": "guy, gentleman",
        "Woman": "lady",
        "Child": "kid, boy, girl, baby",
        "Car": "automobile, auto, taxi",
        "Bicycle": "bike",
        "Motorcycle": "motorbike, scooter",
        "Airplane": "plane, aeroplane, aircraft, jet",
        "Truck": "lorry, van",
        "Boat": "ship",
        "Dog": "puppy",
        "Cat": "kitten",
        "Cow": "cattle",
        "Couch": "sofa",
        "TV": "television, monitor",
        "CellPhone": "phone, mobile phone, smartphone",
        "Refrigerator": "fridge",
        "Cup": "mug",
        "Donut": "doughnut",
        "SportsBall": "ball",
        "TennisRacket": "racket, racquet",
        "DiningTable": "desk",
        "Harbor": "harbour",
        "Sea": "ocean",
        "Station": "train station, railway station, bus station",
        "ParkingLot": "car park",
        "Speech": "dialogue, interview, narration, transcript",
        "Text": "text on screen, on-screen text, on screen text",
        "Heading": "header, headline",
        "Formula": "equation",
        "Entity": "something, anything, everything, thing, object",
    }
)

RELATIONS = _meanings(
    {
        "left_of": "left of, on the left of, left side of, on the left side of",
        "right_of": "right of, on the right of, right side of, on the right side of",
        "above": "above, over, on top of",
        "below": "below, under, underneath, beneath",
        "covers": "in front of, cover",
        "behind": "behind",
        "near": "near, near to, next to, beside, close to, by, alongside",
        "far": "far from, far away from, away from",
        "touches": "touch",
        "part_of": "in, inside, inside of, within",
        "disconnected": "apart from",
        CONTACT: "on",
        "before": "before, just before, followed by, then",
        "after": "after, just after, following",
        "during | starts | finishes | equals": "during",
    }
)
"""A relation of the database's own that has one of these names holds as well."""

MUTUAL = _meanings(
    {
        "finishes | finished_by | equals": "end at the same time, finish at the same time, "
        "end together",
        "starts | started_by | equals": "start at the same time, begin at the same time, "
        "start together",
        "near": "side by side, next to each other, near each other, close together",
    }
)
"""These follow both of the things that they relate."""

KINDS = _meanings(
    {
        "video": "video, clip, footage, film, movie, video clip, video recording",
        "image": "photo, photograph",
        "audio": "recording, audio, audio recording, sound recording, podcast",
        "paged": "pdf",
        "markup": "web page, webpage",
    }
)

SCOPES = _meanings(
    {
        "SEGMENT": "in the same shot, on the same page, in the same photo, in the same picture",
        "SCENE": "in the same scene",
        "DOCUMENT": "in the same video, in the same clip, in the same document, in the same file",
    }
)

PLACES = {
    f"{word} the {side}{whole}": test
    for side, test in {
        "left": "box_x < 0.5",
        "right": "box_x > 0.5",
        "top": "box_y < 0.5",
        "bottom": "box_y > 0.5",
        **dict.fromkeys(("middle", "centre", "center"), "box_x BETWEEN 0.33 AND 0.67"),
    }.items()
    for word in ("on", "at", "in")
    for whole in ("", *(f" of the {each}" for each in ("frame", "picture", "screen", "page")))
}
"""Where in its picture a thing is."""

MARKERS = _meanings(
    {
        "speak": "say, speak, talk, discuss, hear, shout, tell",
        "mention": "mention, refer to, reference to",
        "contain": "contain",
        "about": "about, regarding, concerning, the word, that reads, that says, titled, entitled",
        "see": "show, see, visible, appear, on screen",
        "not": "not, no, without, never, isn't, aren't, doesn't, don't, didn't, "
        "neither, nor, zero, 0, -",
        "except": "except, except for, other than, excluding",
        "nobody": "nobody, no one, no-one",
        "and": "and, but, &, plus",
        "with": "with, have, has, having, wear, dressed in, feature",
        "while": "while, when, where, whilst, in which, at the same time, at the same time as",
        "or": "or",
        "him": "him, her, he, she",
        "it": "it, them, they",
        "mostly": "mostly, mainly",
        "few": "a little, a bit of, a few, few, slightly",
        ">=": "at least, or more",
        "<=": "at most, no more than, not more than, up to, or fewer, or less",
        ">": "more than",
        "<": "fewer than, less than",
        "=": "exactly, only, just",
        "alone": "alone",
        "percent": "percent, per cent, %",
        "named": "named, called",
    }
)

VERBS = frozenset(
    """say speak talk discuss hear shout tell mention refer reference contain show see appear wear
    feature cover touch end finish start begin""".split()  # noqa: SIM905
)
"""Only these are looked for in other forms, since "notes" is no form of "not"."""

FILLERS = frozenset(
    """a an the some any either every each all this these those its his their me i i'm we
    you of to at for from there that which who what is are was were be been being do does
    did can please find search look looking get give list want need also very ones coloured
    colored textured""".split()  # noqa: SIM905
) | {"at least part of"}

IDLE_NOUNS = frozenset(
    """segment shot moment picture image page document file scene frame colour color texture shade
    part""".split()  # noqa: SIM905
)
"""They are fillers too, in the singular or the plural."""

NUMBERS = {
    word: number
    for number, words in enumerate(
        [
            "one,single",
            "two,both,pair of,couple of,several",
            "three,group of,lots of,many",
            "four",
            "five",
            "six",
        ],
        1,
    )
    for word in words.split(",")
} | {"seven": 7, "eight": 8, "nine": 9, "ten": 10}

IDLE = "a", "an", "the", "is", "something"
"""These are left out of the words that someone says."""

PICTURES = "picture", "image", "shot", "still", "portrait", "scan"
UNPICTURED = (
    "letter", "report", "contract", "invoice", "memo", "article", "manuscript", "paper", "radio",
)  # fmt: skip
"""A request that begins with one of these asks for pages or sound."""
GARMENTS = (
    "shirt", "t-shirt", "dres", "dresse", "coat", "jacket", "suit", "sweater", "uniform", "clothe",
)  # fmt: skip
"""Without a last s. They cover enough of a person to be that person's colour."""

COMPARISONS = _meanings(
    {
        ">": "longer than, more than, over",
        "<": "shorter than, less than, fewer than, under",
        ">=": "at least",
        "<=": "at most, up to, no longer than, no more than",
    }
)

QUALITIES = _meanings(
    {
        "doc.height > doc.width": "vertical, portrait format, portrait orientation",
        "doc.width > doc.height": "horizontal, landscape format, landscape orientation",
        "doc.width * doc.height >= 921600": "hd, high resolution, high-resolution, hi-res",
        "doc.width * doc.height < 921600": "sd, low resolution, low-resolution, low-res",
        "(doc.width >= 3840 OR doc.height >= 3840)": "4k, uhd",
        "doc.has_sound": "sound, audio",
        "NOT doc.has_sound": "silent, mute",
        "doc.has_subtitles": "subtitled, subtitles",
        "doc.scanned_pages > 0": "scanned",
    }
)
"""Of a whole file. High resolution starts at 1280 by 720 pixels."""

REFUSED = _meanings(
    {
        'give the year or the month, as in "from 2021"': "today, yesterday, ago, recent, "
        "recently, last week, last month, last year, this week, this month, this year",
        "of sounds, only speech is recognised": "sound of, applause, laughter, background music",
        "count with a query, such as SELECT [Dog] RETURN count(*)": "how many, number of",
        "order a query by start": "first shot, last shot, final shot",
        "only counts, lengths and shares of colour can be compared": "than",
    }
)
"""What cannot be answered, and the reason."""

MONTHS = (
    "January February March April May June July August September October November December".split()  # noqa: SIM905
)
LANGUAGES = {
    "english": "en", "french": "fr", "german": "de", "spanish": "es", "italian": "it",
    "portuguese": "pt", "dutch": "nl", "russian": "ru", "arabic": "ar", "chinese": "zh",
    "japanese": "ja",
}  # fmt: skip
SUFFIXES = ("jpg", "jpeg"), ("tif", "tiff"), ("htm", "html")

SECONDS = {"second": 1, "sec": 1, "s": 1, "minute": 60, "min": 60, "hour": 3600}

FACETS = {"stripe": "striped", "spot": "spotted", "dot": "spotted", "violet": "purple"}

_IRREGULAR = _meanings(
    {
        "person": "people",
        "child": "children",
        "mouse": "mice",
        "foot": "feet",
        "tooth": "teeth",
        "goose": "geese",
        "say": "said",
        "speak": "spoke, spoken",
        "tell": "told",
        "hear": "heard",
        "show": "shown",
        "see": "seen, seeing",
        "hold": "held",
        "ride": "rode, ridden",
        "wear": "wore, worn",
        "eat": "ate, eaten",
        "lie": "lying",
    }
)
_PLURALS = ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man")
_TENSES = ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"), ("ied", "y")


def bases(word: str, *, verb: bool) -> Iterator[str]:
    """A word, then each that it might be the plural of or, for a verb, any form of."""
    yield word
    if word in _IRREGULAR:
        yield _IRREGULAR[word]
    for ending, instead in _PLURALS + _TENSES if verb else _PLURALS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending) + instead) > 1:
            yield stem
            if ending in ("ing", "ed") and stem[-1] == stem[-2]:
                yield stem[:-1]
