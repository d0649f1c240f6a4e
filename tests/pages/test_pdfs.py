import io
import random
import subprocess
import sys

import numpy as np
import pytest
from lxml import etree
from PIL import Image
from printing import HEIGHT, RAINFALL, WIDTH, Page, pdf, prose, report

from mddb import samples
from mddb.model.steps import Detection
from mddb.perception.layout.geometry import clusters
from mddb.perception.layout.lines import spelled
from mddb.perception.layout.sheet import Line
from mddb.shell.cli import main

RESULTS = 'SELECT [Heading ~ "results"]->(on_top)->[Table] RETURN page'


def labels(document, page):
    return [
        (each.type, each.text)
        for unit in document.units
        if unit.id == f"p{page}/labels"
        for each in unit.objects
    ]


def test_a_report_is_labelled_in_reading_order(add, only, ask):
    assert add(pdf(report())).notes == ()
    assert [" ".join(kind for kind, _ in labels(only(), page)) for page in (1, 2)] == [
        "Title SectionTitle Paragraph Paragraph List SectionTitle Paragraph PageNumber",
        "RunningHead Paragraph SectionTitle Paragraph Caption Table Paragraph PageNumber",
    ]
    assert dict(labels(only(), 2))["Table"] == "\n".join(map(" ".join, RAINFALL))
    assert ask(RESULTS) == [(2,)]
    assert ask(RESULTS.replace("results", "method")) == []
    assert ask('SELECT [Caption ~ "rainfall"]->(next)->[Table] RETURN page') == [(2,)]
    tree = 'SELECT * WITHIN DOCUMENT WHERE TREE({table PARENT @number = "%d"}) RETURN doc.pages'
    assert (ask(tree % 1), ask(tree % 2)) == ([], [(2,)])


def test_the_demo_s_sample_answers_its_question(add, ask):
    add((samples.photos()["cat"].parent / "rainfall.pdf").read_bytes())
    assert ask(RESULTS) == [(2,)]


def test_a_paper_s_front_and_back_matter(add, only):
    first = Page().text("Measuring Spring Floods from the Ground", 20, "bold", 14)
    first.text("Aa Bbbb, Cc Dddd and Ee Ffff", 12)
    first.text("Department of Rivers, University of the Valley", 9, "italic", 20)
    first.heading("Abstract").text(prose(1), 10).heading("1 Introduction").text(prose(2, 9))
    first.text("y = a x + b (x + 1) ^ 2", font="italic").text(prose(3, 9))
    last = Page().text(prose(4, 9)).heading("References")
    for n in range(1, 5):
        last.text(f"[{n}] A. Bbbb and C. Dddd. {prose(n, 1)} Journal of Rivers, 12:45, 2011.", 9)
    last.y = 730
    last.rule().text(f"1 {prose(5, 2)}", 8)
    add(pdf([first, last]))
    assert [" ".join(kind for kind, _ in labels(only(), page)) for page in (1, 2)] == [
        "Title Author Affiliation SectionTitle Abstract SectionTitle Paragraph Formula Paragraph",
        "Paragraph SectionTitle References Footnote",
    ]


def test_columns_are_read_one_after_the_other_whatever_the_order_in_the_file(add, only, ask):
    page, texts = (
        Page().text("Two Columns of Text About the River", 22, "bold"),
        [prose(n) for n in range(4)],
    )
    for left, some in (310, texts[2:]), (70, texts[:2]):
        page.left, page.right, page.y = left, left + 215, 150
        for text in some:
            page.text(text)
    random.Random(0).shuffle(page.commands)
    add(pdf([page]))
    assert [text for _, text in labels(only(), 1)] == [
        "Two Columns of Text About the River",
        *texts,
    ]
    assert " ".join(each.tag for each in only().tree) == (
        "document page title column paragraph paragraph column paragraph paragraph"
    )
    assert ask("SELECT [Paragraph]->(to_right)->[Paragraph] RETURN page") == [(1,)]


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_a_rotated_page_has_its_boxes_as_displayed(add, ask, only, rotate):
    page = report()[1]
    add(pdf([page, page]), "b.pdf")
    upright = labels(only(), 2)
    page.rotate = rotate
    add(pdf([page, page]), "b.pdf")
    assert labels(only(), 2) == upright
    [((x0, y0, x1, y1),)] = ask("SELECT [RunningHead ?h] WHERE page = 2 RETURN ?h.box")
    assert {90: x0 > 0.9, 180: y0 > 0.9, 270: x1 < 0.1}[rotate] and y0 < y1
    assert only().properties["width"] == (WIDTH if rotate == 180 else HEIGHT)


def test_a_table_needs_no_rules_and_contents_are_no_table(add, ask):
    contents = Page().heading("Contents")
    for number, title in enumerate(["Rain", "The river", "Fields", "Cattle", "Hills"], 1):
        contents.text(f"{number} {title}", after=4).write(515, contents.y - 4, str(3 * number + 10))
    add(pdf([contents, Page().text(prose(1)).table(RAINFALL, ruled=False).text(prose(2))]))
    assert ask("SELECT [Table] RETURN page") == [(2,)]
    assert ask('SELECT [List ~ "cattle 22"] RETURN page') == [(1,)]


def test_a_chart_of_bars_is_a_graphic_with_its_labels(add, ask):
    page = Page().text(prose(1))
    for at, height in enumerate([40, 90, 65, 120]):
        page.commands.append(f"0.3 g {150 + 50 * at} 500 30 {height} re f 0 g")
        page.write(155 + 50 * at, 354, RAINFALL[0][at][:3], 8)
    page.y = 365
    add(pdf([page.text("Figure 1: Rain by month.", 10).text(prose(2))]))
    query = 'SELECT [Figure ?f ~ "apr"]->(on_top)->[Caption] RETURN ?f.content'
    assert ask(query) == [("graphic",)]


def test_a_curve_of_tiny_strokes_is_a_figure(add, ask):
    page = Page().text(prose(1))
    strokes = " ".join(f"{200 + x / 2} {500 + x * x / 400} l" for x in range(200))
    page.commands.append(f"200 500 m {strokes} S")
    page.y = 365
    add(pdf([page.text(prose(2))]))
    assert ask("SELECT [Figure ?f] RETURN ?f.content") == [("graphic",)]


def test_words_broken_at_a_line_s_end_are_found(add, ask):
    page = Page().text("The water stood in the lower fields for a week, and the embank-", after=0)
    add(pdf([page.text("ment gave way on the eighth day near the caf\xe9 by the old mill.")]))
    assert ask('SELECT [Text ~ "embankment cafe"] RETURN page') == [(1,)]


def test_letters_that_are_spread_out_are_one_word(add, ask):
    page = Page().text(prose(1))
    spread = " -250 ".join(f"({letter})" for letter in "RESULTS")
    page.commands.append(f"BT /bold 14 Tf 70 640 Td [{spread}] TJ ET")
    add(pdf([page]))
    assert ask('SELECT [Text ~ "results"] RETURN page') == [(1,)]


def test_a_listing_is_no_table(add, ask):
    page = Page().text(prose(1))
    for row in range(5):
        for x, text in (80, f"x{row} = f(y)"), (170, "# rain"), (240, "# mm"):
            page.write(x, 180 + 12 * row, text, 9, "fixed")
    add(pdf([page]))
    assert ask('SELECT [Block ?b ~ "x0 x4 mm"] RETURN ?b.type') == [("Paragraph",)]


def test_code_in_the_cells_of_a_table_stays_in_it(add, ask):
    page = Page().text(prose(1)).rule()
    for name in "open", "read", "seek", "close":
        page.write(80, page.y + 13, f"{name}(file);", 10, "fixed")
        page.write(300, page.y + 13, f"To {name} it", 10).write(450, page.y + 13, "0.5", 10)
        page.commands.append(f"290 {HEIGHT - page.y} m 290 {HEIGHT - page.y - 18} l S")
        page.y += 18
        page.rule()
    add(pdf([page]))
    assert ask('SELECT [Block ?b ~ "seek file"] RETURN ?b.type') == [("Table",)]


def test_bullets_that_are_drawn_make_a_list_and_a_dash_in_a_sentence_does_not(add, only):
    page = Page().text(prose(1, 3))
    page.left += 20
    for item in "Read the gauges at dawn", "Walk along the eastern bank", "Note every breach":
        page.text(item, after=2).commands.append(f"80 {HEIGHT - page.y + 4} 3 3 re f")
    page.left, page.y = 70, page.y + 14
    full = "the river rose over the lower field and we measured the water each morning for days"
    for line in full.capitalize(), full, f"- {full}", "and then it fell.":
        page.text(line, after=0)
    add(pdf([page]))
    assert [kind for kind, _ in labels(only(), 1)] == ["Paragraph", "List", "Paragraph"]
    assert labels(only(), 1)[1][1].count("•") == 3


def test_the_pieces_of_a_displayed_formula_are_one_block(add, only):
    page = Page().text(prose(1))
    y, page.y = page.y + 30, page.y + 55
    pieces = [(200, 0, "f(x) ="), (245, -8, "a x + b"), (250, 8, "x + 1"), (290, 0, "+ c,")]
    for x, down, text in *pieces, (330, 0, "x > 0"), (510, 0, "(3)"):
        page.write(x, y + down, text, font="italic")
    add(pdf([page.text(prose(2))]))
    assert [kind for kind, _ in labels(only(), 1)] == ["Paragraph", "Formula", "Paragraph"]


def test_a_formula_that_is_drawn_in_outlines_is_found(add, ask):
    page = Page().text(prose(1))
    y, page.y = HEIGHT - page.y - 20, page.y + 30
    for x in range(70, 140, 10):
        page.commands.append(f"{x} {y} m {x + 3} {y + 12} l {x + 6} {y} l f")
    add(pdf([page.text(prose(2))]))
    assert ask("SELECT [Formula ?f] RETURN ?f.content") == [("graphic",)]


def test_an_index_is_no_table(add, ask):
    page = Page().heading("Index")
    for at, word in enumerate(prose(1).lower().replace(".", "").split()[:36]):
        page.write(70 + 160 * (at % 3), 150 + 14 * (at // 3), f"{word}, {7 * at + 1}")
    add(pdf([page]))
    assert ask("SELECT [Table] RETURN page") == []


def test_what_is_typed_into_a_form_is_found(add, ask):
    page = Page().text(prose(1))
    page.notes = "<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Quillfeather)/F 4"
    page.notes += "/DA(/Helv 12 Tf 0 g)/Rect[70 600 300 620]>>"
    add(pdf([page]).replace(b"/Type/Catalog", b"/AcroForm<</Fields[]>>/Type/Catalog"))
    assert ask('SELECT [Text ~ "quillfeather"] RETURN page') == [(1,)]


def test_a_picture_of_too_many_pixels_costs_its_page_alone(add, ask):
    (page := Page()).picture(Image.new("RGB", (11, 11)), 100, 100)
    content = pdf([page, report()[1]]).replace(b"Width 11/Height 11", b"Width 30000/Height 30000")
    assert "900,000,000 pixels" in add(content).notes[0].message
    assert ask(RESULTS) == [(2,)]


def test_a_row_of_hebrew_is_read_from_the_right_and_its_english_from_the_left():
    words = ["ג", "New", "York", "בבבבב", "אאאאא"]
    row = [Line(10 * at, 0, 10 * at + 8, 10, word, 10) for at, word in enumerate(words)]
    assert spelled(row) == "אאאאא בבבבב New York ג"


class Reds:
    version = "reds"

    def detect(self, picture):
        y, x = np.nonzero((picture[..., 0] > 200) & (picture[..., 2] < 80))
        height, width = picture.shape[:2]
        box = x.min() / width, y.min() / height, x.max() / width, y.max() / height
        return [Detection("Car", 1.0, box)]


def test_pictures_in_pages_go_through_the_steps_for_photos(db, add, ask):
    from mddb.ingest.objects import ObjectsStep

    picture = Image.new("RGB", (200, 100), "blue")
    picture.paste((255, 0, 0), (100, 25, 180, 75))
    page = Page().text(prose(1))
    x0, _, x1, _ = page.picture(picture, 300, 150)
    page.text("Figure 2: A car in the flood.", 10).text(prose(2))
    db.register_step(ObjectsStep(Reds()))
    assert add(pdf([report()[0], page]), steps=["signal"]).ok
    query = "SELECT [Car ?c {red}]->(part_of)->[Figure]->(on_top)->[Caption] RETURN page, ?c.box"
    [(number, box)] = ask(query)
    assert number == 2
    assert box[::2] == pytest.approx([x0 + 0.5 * (x1 - x0), x0 + 0.9 * (x1 - x0)], abs=0.01)


def test_a_password_is_asked_for_used_and_never_stored(tmp_path, capsys, monkeypatch):
    folder, db = tmp_path / "in", str(tmp_path / "a.mddb")
    folder.mkdir()
    for name, password in ("a", "s\xe9same"), ("b", "hunter2"), ("open", None):
        (folder / f"{name}.pdf").write_bytes(pdf(report(), password))
    ingest = ["ingest", db, str(folder), "--steps", "structure", "--jobs", "1"]
    assert main(ingest) == 1
    assert "b.pdf: this PDF needs a password" in capsys.readouterr().err
    assert main([*ingest, "--password", "s\xe9same"]) == 1
    said = capsys.readouterr().err
    assert "b.pdf: no password that was given opens" in said and "a.pdf:" not in said
    monkeypatch.setenv("MDDB_PDF_PASSWORD", "hunter2")
    assert main(ingest) == 0
    assert main(["export", db, "--to", "jsonl"]) == 0
    exported = capsys.readouterr().out
    assert exported.count('"kind":"paged"') == 3
    assert "hunter2" not in exported and "s\xe9same" not in exported


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty file"),
        (pdf(report())[:900], "damaged or truncated PDF"),
        (b"<html>Not found</html>", "it holds text"),
        (pdf([]), "PDF"),
    ],
    ids=["empty", "truncated", "html", "no pages"],
)
def test_a_broken_file_is_named_with_its_cause(db, add, content, cause):
    [failure] = add(content).failures
    assert cause in failure.cause
    assert list(db.documents()) == []


def test_a_pdf_is_known_by_its_content(add, ask):
    add(pdf(report()), "été #1")
    add(b"\xef\xbb\xbf\n" + pdf(report()), "marked.PDF")
    assert ask(RESULTS) == [(2,), (2,)]


def test_a_damaged_page_is_reported_and_the_others_are_read(add, ask):
    content = pdf(report()).replace(b"Kids[4 0 R", b"Kids[9 0 R")
    [note] = add(content).notes
    assert note.message == "page 1 not read: the page is damaged"
    assert ask(RESULTS + ", doc.unread_pages") == [(2, 1)]


def test_a_blank_page_is_no_fault(add, only):
    assert add(pdf([Page()])).notes == ()
    assert only().properties["unread_pages"] == 0


def test_too_many_pages_are_refused(add):
    content = pdf(report()).replace(b"/Count 2/Kids[", b"/Count 20001/Kids[" + b"4 0 R " * 19999)
    assert "20,001 pages, and the limit is 20,000" in add(content).failures[0].cause


def test_a_page_the_size_of_a_field_costs_no_more_pixels(add, only):
    huge = pdf(report()[:1]).replace(b"0 0 595 842", b"0 0 9999999 9999999")
    assert add(huge).ok
    assert Image.open(io.BytesIO(only().assets[0].data)).size == (320, 320)


def test_files_with_random_damage_raise_nothing_unforeseen(add):
    draw, content = random.Random(1), pdf(report())
    for number in range(12):
        damaged = bytearray(content)
        for _ in range(30):
            damaged[draw.randrange(9, len(content))] = draw.choice(b"0123456789 -.()/")
        for failure in add(bytes(damaged), f"{number}.pdf").failures:
            assert "Error" not in failure.cause


def test_pages_are_exported_as_xml(db, add):
    add(pdf([*report(), Page().text("Fish & <chips> \x01")]))
    output = io.BytesIO()
    assert db.export(output, "pages") == 1
    root = etree.fromstring(output.getvalue())
    [table] = root.xpath("document/page[@number=2]/block[@label='Table']")
    assert table.text.startswith("Station March") and float(table.get("y0")) > 0.2
    assert root.xpath("string(//page[3]/block)").startswith("Fish & <chips>")


def test_clusters_agree_with_chaining_every_pair():
    draw = np.random.default_rng(0)
    for count in range(40):
        corners = draw.integers(0, 20, (count, 2)) * 6.0
        boxes = np.hstack([corners, corners + draw.integers(1, 4, (count, 2)) * 6])
        touch = (boxes[:, None, :2] <= boxes[:, 2:]).all(axis=2)
        linked = np.linalg.matrix_power((touch & touch.T).astype(float), count) > 0
        expected = {frozenset(np.flatnonzero(row)) for row in linked}
        assert set(map(frozenset, clusters(boxes, 0))) == expected


def test_making_the_steps_loads_no_decoder():
    script = (
        "import sys; from mddb.ingest.ocr import OcrStep; OcrStep().version\n"
        "print(*{'numpy', 'cv2', 'pypdfium2'}.intersection(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""
