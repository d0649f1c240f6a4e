"""Seeded made-up pages of papers, reports, books and slides, whose labels are known."""

from __future__ import annotations

import random
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from mddb.model.document import Box
from mddb.perception.layout.geometry import hull, stacked
from mddb.perception.layout.sheet import Line, Marks, Sheet

_WORDS = (
    "the of and to in a is that for with as on by are this we from at be an which results method "
    "data model value analysis system number between different process development region average "
    "growth sample during important energy policy students market structure measured however each"
)
_NAMES = "Aa Bbbb Ccccc Dddddd Eeeeeee Ffffffff G. H."
_SYMBOLS = "x y X A M + − = α β λ f(x) G(u,v) 2 0 ∑ ∈ ⊆ → ≤ n log mod ( ) { } i, Rn x1, |z| : ... ·"
_JARGON = (
    "read_all() os.path [12] [Aa99], (see 3.2) e.g., i.e. --force 1.4.2 URL, X. I/O 0x1F, "
    "https://example.org/a.html “value” #4012.) (1998), [index], 17: Zusammenhangskomponente"
)
_LETTER = 0.47
"""The width of a letter, as a share of the font size."""


class Style(NamedTuple):
    size: float
    bold: float = 0
    italic: float = 0
    math: float = 0
    colored: float = 0
    fixed: float = 0


def generated(seed: int) -> tuple[Sheet, bool, list[tuple[Box, str]]]:
    """A sheet, whether it is a first page, and the box and label of each thing on it."""
    page = _Page(random.Random(seed))
    marks = Marks(
        rules=stacked(page.rules), curves=stacked(page.curves), pictures=stacked(page.pictures)
    )
    return Sheet(page.width, page.height, page.lines, marks), page.first, page.truth


class _Page:
    def __init__(self, draw: random.Random) -> None:
        self.draw = draw
        self.lines: list[Line] = []
        self.rules: list[Box] = []
        self.pictures: list[Box] = []
        self.curves: list[Box] = []
        self.truth: list[tuple[Box, str]] = []
        self.slide = self.chance(0.1)
        self.width, self.height = (900.0, 544.0) if self.slide else (600.0, 816.0)
        self.body = Style(draw.uniform(14, 22) if self.slide else draw.uniform(8.5, 14))
        self.small = Style(self.body.size * draw.uniform(0.72, 0.92))
        self.leading = draw.choice([1.15, 1.2, 1.2, 1.3, 1.45, 1.7])
        self.indent = draw.choice([0, 0, 1, 2])
        self.spacing = draw.uniform(0.5, 1.3) if not self.indent or self.chance(0.3) else 0
        self.numbered = self.chance(0.5)
        self.dated = not self.numbered and self.chance(0.7)
        self.subject = draw.choice(["", "", "", "", _SYMBOLS, _JARGON])
        """What else than words its sentences have."""
        self.first = self.chance(0.45)
        margin = draw.uniform(40, 100)
        self.left, self.right = margin, self.width - margin
        foot = draw.uniform(60, 100 if self.slide or self.chance(0.8) else 160)
        self.y, self.bottom = draw.uniform(55, 110), self.height - foot
        opening = self.first and self.chance(0.65)
        self.furniture(opening)
        if self.slide:
            self.y = draw.uniform(20, 60)
            big = Style(self.body.size * draw.uniform(1.3, 2.2), self.chance(0.6))
            self.put("Title" if self.first else "SectionTitle", self.title(1, 8), big, 1)
        elif opening:
            self.opening()
        self.columns()

    def chance(self, share: float) -> bool:
        return self.draw.random() < share

    def words(self, least: int, most: int, source: str = _WORDS) -> str:
        return " ".join(self.draw.choices(source.split(), k=self.draw.randint(least, most)))

    def title(self, least: int, most: int) -> str:
        case = self.draw.choice([str.title, str.title, str.capitalize, str.capitalize, str.upper])
        return case(self.words(least, most))

    def prose(self, least: int, most: int) -> str:
        def sentence() -> str:
            aside = self.draw.choice(
                ["", "", ",", " (2014)", " 35%", " " + self.words(1, 2, _NAMES)]
            )
            return f"{self.words(2, 9).capitalize()}{aside} {self.words(2, 12)}."

        return " ".join(sentence() for _ in range(self.draw.randint(least, most)))

    def technical(self, text: str, style: Style) -> tuple[str, Style]:
        """With some words replaced by those of the page's subject."""
        share = self.draw.uniform(0, 0.5) * bool(self.subject)
        first, *rest = text.split()
        words = [self.words(1, 3, self.subject) if self.chance(share) else each for each in rest]
        if self.subject == _SYMBOLS:
            style = style._replace(math=share * self.draw.uniform(0.3, 1.2))
        else:
            style = style._replace(colored=style.colored or self.draw.choice([0, share]))
        return " ".join([first, *words]), style

    def put(
        self,
        label: str,
        text: str,
        style: Style,
        after: float,
        align: float = 0,
        indent: float = 0,
    ) -> None:
        """Set text in the current column. `align` goes from 0, left, to 1, right."""
        letter, room = style.size * _LETTER, self.right - self.left
        lead, hang = " " * round(2 * max(indent, 0)), " " * round(2 * max(-indent, 0))
        rows = textwrap.wrap(text, int(room / letter), initial_indent=lead, subsequent_indent=hang)
        start = len(self.lines)
        for row in rows:
            if self.y > self.bottom and len(self.lines) > start:
                break
            x1 = self.left + len(row) * letter + align * (room - len(row) * letter)
            x0 = x1 - len(row.lstrip()) * letter
            self.lines.append(Line(x0, self.y, x1, self.y + style.size, row.strip(), *style))
            self.y += style.size * (self.leading if style.size <= self.body.size else 1.2)
        self.truth.append((hull(line.box for line in self.lines[start:]), label))
        self.y += after * self.body.size

    def furniture(self, opening: bool) -> None:
        draw, top = self.draw, self.y
        style = Style(self.body.size * draw.uniform(0.65, 1.05), self.chance(0.2), self.chance(0.3))
        style = style._replace(colored=self.chance(0.2))
        places = {
            "RunningHead": top - draw.uniform(24, 45),
            "Footer": self.bottom + draw.uniform(24, 48),
        }
        numbered = draw.choice([*places, "Footer", None])
        for label, y in places.items():
            sides = draw.sample([0, 0.5, 1], 2)
            number = str(draw.randint(1, 400))
            if numbered == label:
                self.y = y
                text = draw.choice(
                    [number] * 5 + [f"Page {number}", f"Page {number} of 400", f"- {number} -"]
                )
                self.put("PageNumber", text, style, 0, sides[0])
            if self.chance(0.25 if opening or self.slide else 0.5):
                self.y = y
                extra = draw.choice(["", "", " 2019", f" | {number}", ", Vol. 3", " © 2020"])
                text = self.title(1, 4) + extra if self.chance(0.9) else f"{number}(2), 2018"
                self.put(label, text, style, 0, sides[1])
        self.y = top

    def opening(self) -> None:
        draw, size = self.draw, self.body.size
        align = draw.choice([0, 0.5, 0.5])
        self.y += draw.choice([0, 0, draw.uniform(0, 120)])
        big = Style(size * draw.uniform(1.35, 2.6), self.chance(0.7), 0, 0, self.chance(0.2))
        self.put("Title", self.title(2, 14), big, draw.uniform(0.8, 2.5), align)
        if self.chance(0.3):
            return
        names = Style(size * draw.uniform(1, 1.3), self.chance(0.25))
        place = Style(size * draw.uniform(0.75, 1.25), 0, self.chance(0.4))
        for _ in range(draw.choice([1, 1, 1, 2])):
            people = [
                self.words(2, 3, _NAMES) + draw.choice(["", "", "1", "2,3"]) for _ in range(6)
            ]
            people = people[: draw.randint(1, 6)]
            people[-1] = ("and " if len(people) > 1 and self.chance(0.6) else "") + people[-1]
            self.put("Author", ", ".join(people), names, draw.uniform(0.5, 1.3), align)
            for number in range(draw.choice([0, 1, 1, 2, 3])):
                kind = draw.choice(
                    ["University of", "Institute for", "Department of", "a@b.example", ""]
                )
                text = f"{draw.choice(['', f'{number + 1}'])}{kind} {self.words(1, 3).title()}, "
                self.put("Affiliation", text + self.words(1, 3, _NAMES), place, 0.5, align)
        if self.chance(0.25):
            self.put("Paragraph", f"January {draw.randint(1, 30)}, 2020", names, 1, align)
        self.y += size * draw.uniform(1, 3)
        if self.chance(0.4):
            self.abstract()
            self.y += size
        elif self.chance(0.8):
            self.pending = self.abstract

    pending: Callable[[], None] | None = None

    def abstract(self) -> None:
        style = self.draw.choice([self.body, self.small])._replace(bold=self.chance(0.15))
        lead = self.draw.choice(["", "", "Abstract. ", "Abstract—"])
        if not lead:
            self.heading("SectionTitle", self.draw.choice(["Abstract", "ABSTRACT"]))
        self.put("Abstract", *self.technical(lead + self.prose(1, 12), style), 0.5)
        if not lead and self.chance(0.15):
            self.put("Abstract", self.prose(2, 5), style, 0.5)
        self.y += self.body.size
        if self.chance(0.8):
            self.heading("SectionTitle")

    def columns(self) -> None:
        draw = self.draw
        count = 1 if self.body.size > 11 else draw.choice([1, 2, 2, 2, 3])
        left, top, bottom = self.left, self.y, self.bottom
        pitch = (self.right - left + 20) / count
        parts = [self.paragraph, self.section, self.items, self.figure, self.table, self.formula]
        parts += [self.code, self.contents, self.aside]
        formulas = 5 if self.subject == _SYMBOLS else draw.choice([0, 0, 2])
        weights = [9, 3, 1.8, 1, 0.7, formulas, 3 * (self.subject == _JARGON), 0.5, 0.6]
        cited = not self.pending and self.chance(0.06)
        if cited and self.chance(0.7):
            self.put("References", self.prose(1, 1).lower() + " 2009.", self.small, 0.3)
        elif self.chance(0.25):  # The last page of a chapter, or a note.
            bottom, count = min(bottom, top + draw.uniform(95, 520)), 1
        for column in range(count):
            self.left, self.y = left + column * pitch, top
            self.right = self.left + pitch - 20
            notes = draw.choice([0, 0, 0, 0, 1, 3]) * (bottom > 0.8 * self.height)
            self.bottom = bottom - 35 * notes - 30
            if self.pending:
                self.pending()
                self.pending = None
            elif self.chance(0.3) and not cited:
                self.put("Paragraph", self.prose(1, 3).lower(), self.body, self.spacing)
            while self.y < self.bottom - 2 * self.body.size:
                if cited:
                    self.reference()
                elif self.chance(0.012):
                    self.heading("SectionTitle", draw.choice(["References", "BIBLIOGRAPHY"]))
                    cited = True
                else:
                    draw.choices(parts, weights)[0]()
            self.y, self.bottom = max(self.y, self.bottom) + 16, bottom
            for number in range(draw.randint(1, 12), 99)[:notes]:
                if self.y < bottom:
                    text = f"{number}{draw.choice(['', ' ', ' ', '. '])}{self.prose(1, 2)}"
                    self.put("Footnote", *self.technical(text, self.small), 0.2, indent=1)

    def paragraph(self) -> None:
        text = self.prose(1, self.draw.choice([1, 4, 7]))
        if self.chance(0.08):
            text = self.words(1, 8) + self.draw.choice([":", ".", ",", ""])
            text = text.capitalize() if self.chance(0.6) else text
        elif self.chance(0.04):
            text = f"{self.draw.choice(['Table', 'Figure'])} 2 {text.lower()}"
        style = self.small if self.chance(0.04) else self.body._replace(italic=self.chance(0.04))
        style = style._replace(bold=self.draw.choice([0] * 9 + [0.15]))
        if self.chance(0.08):
            text = f"{self.draw.choice(['See also:', 'Proof.', 'Note:', 'Lemma 4.'])} {text}"
            style = style._replace(bold=min(0.4, 7 / len(text)))
        inset = self.draw.uniform(10, 40) * self.chance(0.3 if self.subject else 0.03)
        indent = -2 if self.chance(0.03) else self.indent
        self.left += inset
        self.put("Paragraph", *self.technical(text, style), self.spacing, indent=indent)
        self.left -= inset

    def section(self) -> None:
        if self.chance(0.55):
            self.heading("SectionTitle")
            if self.chance(0.8):
                return self.paragraph()
        self.heading("SubsectionTitle")
        return self.draw.choice([self.paragraph] * 5 + [self.items])()

    def heading(self, label: str, text: str = "") -> None:
        draw, top = self.draw, label == "SectionTitle"
        scale = draw.choice([1, 1.1, 1.2, 1.3, 1.45, 1.7] if top else [1, 1, 1, 1.1, 1.15])
        if not text:
            number = draw.choice(["3", "4.", "IV."] if top else ["3.1", "2.4.", "1.2.3", "B."])
            text = (number + " ") * self.numbered + self.title(1, 7) + "?" * self.chance(0.05)
        bold = self.chance(0.75) or (top and scale < 1.15 and not text.isupper())
        italic = self.chance(0.1) or (not bold and not top and scale < 1.1)
        style = Style(self.body.size * scale, bold, italic, 0, self.chance(0.25))
        self.y += self.body.size * draw.uniform(0.6, 1.8)
        self.put(label, text, style, draw.uniform(0.15, 1.1), 0.5 * (top and self.chance(0.2)))

    def items(self) -> None:
        marker = self.draw.choice(["• ", "• ", "• ", "– ", "{0}. ", "({0}) ", "{0}) ", "{1}) "])
        gap, long = self.draw.uniform(0, self.draw.choice([0.7, 0.7, 2.5])), self.chance(0.5)
        inset, hang = self.draw.choice([0, 12, 12, 30]), self.draw.choice([0, -1, -1.5, -2])
        self.left += inset
        self.y += 4
        for number in range(1, self.draw.choice([2, 2, 3, 4, 5, 6, 9])):
            text = self.prose(1, 2) if long else self.words(2, 8).capitalize()
            if self.y < self.bottom:
                text = marker.format(number, chr(96 + number)) + text
                self.put("List", *self.technical(text, self.body), gap, indent=hang)
        self.left -= inset
        self.y += self.body.size * self.draw.uniform(0.3, 1)

    def reference(self) -> None:
        names = ", ".join(self.words(2, 2, _NAMES) for _ in range(self.draw.randint(1, 4)))
        mark = f"[{self.draw.randint(1, 40)}] " * self.numbered
        if self.chance(0.15):
            names = self.words(1, 3).title()
        text = f"{mark}{names}. {self.words(4, 12).capitalize()}. {self.words(2, 4).title()}, "
        if self.dated:
            text = text.replace(". ", " (2011). ", 1)
        style = self.small if self.indent else self.body._replace(italic=0.2)
        text += self.draw.choice(["12(3):45–67", "pp. 45–67", "Ccccc Press", "vol. 4"])
        text += ", 2011." if not self.dated else "."
        text += self.draw.choice(["", "", " doi:10.1000/182.", " https://example.org/a.html."])
        self.put("References", text, style, self.spacing / 2, indent=-2)

    def code(self) -> None:
        style = self.small._replace(colored=self.draw.choice([0, 0.4]), fixed=self.chance(0.8))
        self.y += self.body.size * 0.6
        for _ in range(self.draw.randint(1, 9)):
            forms = "{} = {}({})", "for {} in {}_{}:", "{}.{}[{}]", "# {} {} {}", "end", "}}"
            forms += ("$ {} -c 1 {}.{}", "{} 192.0.2.1: {}=56 ms, 0% {}", ">>> {}({}, {})")
            line = self.draw.choice(forms).format(*self.words(3, 3).split())
            line = line.replace("(", self.draw.choice(["(", " ( 1 , "]))
            self.put("Paragraph", line, style, self.draw.choice([0, 0, 1]))
        self.y += self.body.size

    def contents(self) -> None:
        self.heading("SectionTitle", self.draw.choice(["Contents", "TABLE OF CONTENTS"]))
        room = int((self.right - self.left) / self.body.size / _LETTER) - 4
        leader, counted = self.draw.choice([".", ""]), self.chance(0.5)
        for folio in sorted(self.draw.sample(range(1, 99), self.draw.choice([4, 5, 7, 12, 24]))):
            if self.y < self.bottom:
                top = self.y
                self.put(
                    "List",
                    (f"{folio // 9 + 1} " * counted + self.title(1, 5)[: room - 9] + leader * room)[
                        :room
                    ],
                    self.body,
                    0,
                )
                self.y = top
                self.put("List", str(folio), self.body, self.spacing / 2, 1)
        self.y += self.body.size

    def aside(self) -> None:
        """Short lines that are no headings: a date, an address, a greeting, keywords."""
        texts = (
            "March 3, 2021",
            "Dear Aa Bbbb,",
            "Yours sincerely",
            "12 Ccccc Road",
            self.draw.choice(["*", "□", "* * *", "ab", "(a)", "2021", ">>>", "on", "-v"]),
            self.words(1, 4),
        )
        texts += (
            f"Keywords: {self.words(3, 6)}",
            f"{self.title(1, 2)}: {self.words(1, 3, _NAMES)}",
        )
        self.y += self.body.size * 0.6
        self.put("Paragraph", self.draw.choice(texts), self.body, 1, self.draw.choice([0, 0, 0, 1]))

    def caption(self, word: str, numbered: bool) -> None:
        draw = self.draw
        scale = 1 if self.chance(0.35) else draw.uniform(0.78, 1.05)
        style = Style(self.body.size * scale, draw.choice([0, 0, 0.2, 1]))
        style = style._replace(italic=self.chance(0.25), colored=self.chance(0.15))
        text = (
            self.words(2, 12).capitalize() + "." * self.chance(0.5)
            if self.chance(0.6)
            else self.prose(1, 3)
        )
        if numbered or self.chance(0.85):
            text = f"{word} {draw.randint(1, 12)}{draw.choice(['.', ':', '.2', ''])} {text}"
        else:
            style = style._replace(size=self.small.size, bold=0, italic=self.chance(0.5))
        self.put("Caption", text, style, 0.6, draw.choice([0, 0.5]))

    def floating(
        self, label: str, height: float, fill: Callable[[Box], None], pictured: bool = False
    ) -> None:
        if self.y + height + 30 > self.bottom:
            return self.paragraph()
        over, titled = self.chance(0.7 if label == "Table" else 0.25), self.chance(0.85)
        if pictured:
            titled, fill = True, self.pictures.append
        self.y += self.body.size
        if over and titled:
            self.caption(label, pictured)
        small = label == "Figure" and height < 70
        inset = self.draw.uniform(0, 0.4 if small else 0.15) * (self.right - self.left)
        box = self.left + inset, self.y, self.right - inset, self.y + height
        fill(box)
        self.truth.append((box, label))
        self.y += height + self.draw.uniform(3, 24)
        if titled and not over:
            self.caption(label, pictured)
        if self.chance(0.2):
            lead = self.draw.choice(["Source: ", "Source: ", "Note: ", "1 ", "* "])
            self.put("Paragraph", lead + self.words(2, 9).title(), self.small, 0.5)
        self.y += self.body.size * self.draw.random()
        return None

    def figure(self) -> None:
        def chart(box: Box) -> None:
            self.curves.append(box)
            self.lines.append(Line(box[0], box[3] - 7, box[0] + 20, box[3], self.words(1, 1), 7))

        fill = self.draw.choice([self.pictures.append, chart])
        self.floating("Figure", self.draw.uniform(36, 260), fill)

    def table(self) -> None:
        rows, size = self.draw.randint(3, 10), self.small.size

        def fill(box: Box) -> None:
            x0, y0, x1, y1 = box
            count = self.draw.randint(2, max(2, int((x1 - x0) / size / 7)))
            self.rules += [(x0, y, x1, y + 0.5) for y in (y0, y0 + 1.6 * size, y1)]
            for row in range(rows):
                for column in range(count):
                    x, y = x0 + 3 + column * (x1 - x0) / count, y0 + (1.6 * row + 0.3) * size
                    text = "12.5" if row and column else self.words(1, 1)[:8]
                    self.lines.append(Line(x, y, x + len(text) * size / 2, y + size, text, size))

        self.floating("Table", 1.6 * size * rows, fill, self.chance(0.12))

    def formula(self) -> None:
        draw, size = self.draw, self.body.size
        self.y += size * draw.uniform(0.5, 1.2)
        if self.chance(0.2):
            height, room = draw.uniform(10, 38), self.right - self.left
            width = min(room, draw.uniform(2.2 * height, room))
            x = self.left + (room - width) * draw.choice([0, 0.5])
            box = x, self.y, x + width, self.y + height
            self.pictures.append(box)
            self.truth.append((box, "Formula"))
            self.y += height + size
            return
        maths = draw.choice([0, draw.uniform(0.3, 1), draw.uniform(0.3, 1)])
        style = self.body._replace(italic=draw.random(), math=maths)
        start, align = len(self.lines), draw.choice([0.5, 0.5, 0.5, 0.1, 0])
        symbols = _SYMBOLS if maths else "a b x y n + + − = / ^ ( ) 1 2 (x 1)"
        most = min(22, round((self.right - self.left) / size / 2))
        for row in range(draw.choice([1, 1, 1, 1, 2, 3, 5])):
            side = self.words(1, 2, "y F(t) σ P(A,B) SNR Loss") * (not row or self.chance(0.4))
            text = f"{side} = {self.words(2, most, symbols)}{draw.choice(['', '', ',', '.'])}"
            self.put("Formula", text, style, 0, align)
            self.y -= size * (self.leading - 1.1)
        line, around = self.lines[-1], []
        if self.chance(0.35):  # Limits, or the parts of a fraction.
            x = draw.uniform(line.x0, line.x1)
            around = [(x, self.lines[start].y0 - 0.7 * size, "n"), (x, line.y1, "i=1")]
        if self.chance(0.4):
            around.append((self.right - 1.5 * size, line.y0, draw.choice(["(4)", "(2.13)"])))
        self.lines += [Line(x, y, x + 1.5 * size, y + size, text, *style) for x, y, text in around]
        self.truth.append((hull(self.lines[start:]), "Formula"))
        self.y += size * draw.uniform(1, 1.8)
