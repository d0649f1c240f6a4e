import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from printing import RAINFALL, pdf, report, scan, scanned

from mddb import samples
from mddb.ingest.ocr import OcrStep
from mddb.perception.tesseract import Tesseract

RESULTS = 'SELECT [Heading ~ "results"]->(on_top)->[Table] RETURN page'
OCR = ["ocr"]


@pytest.fixture(scope="module")
def page():
    return scan(report()[1], 130)


def speckled(image):
    pixels, draw = np.array(image), np.random.default_rng(0).random(image.size[::-1])
    pixels[draw < 0.004], pixels[draw > 0.996] = 0, 255
    return Image.fromarray(pixels)


def tiff(*images):
    images[0].save(data := io.BytesIO(), "TIFF", save_all=True, append_images=images[1:])
    return data.getvalue()


@pytest.mark.parametrize(("rotation", "skew"), [(0, 0), (90, -4), (270, 1.5)])
def test_a_scan_is_made_upright_and_laid_out_without_ocr(add, ask, only, page, rotation, skew):
    tilted = page.rotate(-skew, Image.Resampling.BICUBIC, fillcolor="white")
    add(speckled(tilted.rotate(rotation, expand=True)), "a.png")
    facts = only().segments[0].properties
    assert (facts.get("rotation", 0), facts["width"]) == (rotation, pytest.approx(page.width, 0.01))
    assert facts.get("skew", 0) == pytest.approx(skew, abs=0.2)
    [(box,)] = ask("SELECT [Heading]->(on_top)->[Table ?t] RETURN ?t.box")
    assert box == pytest.approx((0.118, 0.31, 0.882, 0.42), abs=0.03)
    assert only().properties["unread_pages"] == 1


def test_a_scanned_page_among_typeset_ones_is_read(tesseract, add, ask, only, page):
    upside_down = speckled(page.rotate(182, Image.Resampling.BICUBIC, fillcolor="white"))
    done = add(pdf([report()[0], scanned(upside_down)]), steps=OCR)
    assert (done.failures, done.notes, done.missing_models) == ((), (), ())
    assert ask(RESULTS) == [(2,)]
    [(table,)] = ask("SELECT [Table ?t] RETURN ?t.text")
    assert len({*table.splitlines()} & {*map(" ".join, RAINFALL)}) >= 4
    assert ask('SELECT * WITHIN DOCUMENT WHERE TREE({caption AND text ~ "rainfall"})')
    assert [only().properties[each] for each in ("scanned_pages", "unread_pages")] == [1, 0]


def test_a_page_photographed_on_a_desk_is_cut_out_and_read(tesseract, add, ask, page):
    corners = np.float32([[0, 0], [page.width, 0], page.size, [0, page.height]])
    seen = np.float32([[220, 120], [1180, 170], [1290, 1640], [110, 1590]])
    matrix = cv2.getPerspectiveTransform(corners, seen)
    photo = cv2.warpPerspective(np.array(page), matrix, (1400, 1750), borderValue=(90, 60, 40))
    lit = photo * np.linspace(0.95, 0.65, 1400)[:, None]
    add(Image.fromarray(lit.astype(np.uint8)), "a.jpg", OCR)
    assert ask(RESULTS) == [(1,)]


def test_each_page_of_a_tiff_is_a_page_and_a_photo_in_it_is_a_picture(add, ask, only, page):
    with Image.open(samples.photos()["cat"]) as cat:
        add(tiff(page.convert("1", dither=None), Image.new("L", (600, 800), 255), cat), "a.tif")
    assert (only().kind, only().properties["pages"]) == ("paged", 3)
    assert ask("SELECT [Table] RETURN page") == [(1,)]
    query = "SELECT [Block ?b] WHERE page > 1 RETURN page, ?b.type, ?b.content"
    assert ask(query) == [(3, "Figure", "picture")]


def test_photos_and_embedded_pictures_are_not_taken_for_pages(db, add, ask, page, tmp_path):
    db.ingest(samples.photos().values(), steps=["structure"])
    page.save(tmp_path / "shot.png")
    add(page.resize((400, 566), Image.Resampling.LANCZOS), "preview.png")
    assert add(b"<p>A screenshot: <img src=shot.png>", "a.html").notes == ()
    assert {each.kind for each in db.documents()} == {"image", "markup"}


def test_an_invisible_text_layer_spares_a_scan_from_ocr(add, ask, only, page):
    layered = scanned(page)
    layered.commands += [e.replace("0 Tr", "3 Tr") for e in report()[1].commands if "BT" in e]
    add(pdf([layered]))
    assert only().properties["scanned_pages"] == 0
    assert ask(RESULTS) == [(1,)]


def test_a_stamp_on_a_scan_does_not_pass_for_its_text(add, only, page):
    add(pdf([scanned(page).write(400, 820, "Scanned on 3 May")]))
    assert only().properties["unread_pages"] == 1


def test_a_page_that_cannot_be_read_is_reported(tesseract, add, only):
    draw, image = np.random.default_rng(0), Image.new("L", (800, 1100), 255)
    for y in range(100, 170, 22):
        for x in range(80, 480, 11):
            ImageDraw.Draw(image).line((draw.random((5, 2)) * (8, 12) + (x, y)).ravel().tolist(), 0)
    [note] = add(pdf([scanned(image)]), steps=OCR).notes
    assert note.message.startswith("page 1 not read: OCR")
    assert only().properties["unread_pages"] == 1


def test_without_the_engine_the_step_waits_and_queries_say_so(db, add, only, page, monkeypatch):
    monkeypatch.setenv("MDDB_TESSERACT", "/nowhere/tesseract")
    [message] = add(pdf([scanned(page)]), steps=OCR).missing_models
    assert "apt install tesseract-ocr" in message
    assert "ocr" in only().origin.pending and only().properties["unread_pages"] == 1
    assert "ocr" in " ".join(db.execute(RESULTS).notices)


def sign(text):
    with Image.open(samples.photos()["rocket"]) as photo:
        font = ImageFont.load_default(36)
        ImageDraw.Draw(photo).text((30, 40), text, "white", font)
        return photo.copy()


def test_a_missing_language_is_named(tesseract, db, add):
    db.register_step(OcrStep(Tesseract("eng+xyz")))
    [message] = add(sign("Launch pad"), "a.jpg", OCR).missing_models
    assert 'lacks the language "xyz"' in message


def test_text_is_read_in_photos_and_in_the_pictures_of_pages(tesseract, db, add, ask):
    add(sign("Danger zone"), "sign.jpg", OCR)
    (page := report()[0]).picture(sign("Danger zone"), 320, 213)
    add(pdf([page]), steps=OCR)
    db.ingest([samples.photos()["cat"], samples.photos()["coffee"]], steps=OCR)
    query = 'SELECT [Text ?t] WHERE ?t.type = "Text" RETURN doc.name, ?t.text ORDER BY doc.name'
    assert ask(query) == [("a.pdf", "Danger zone"), ("sign.jpg", "Danger zone")]


def test_text_in_video_lasts_while_it_is_shown(tesseract, db, ask, tmp_path):
    import av

    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 2, options={"qmax": "3"}, width=640, height=426)
        for text in ["Countdown"] * 10 + ["Liftoff"] * 10:
            container.mux(stream.encode(av.VideoFrame.from_image(sign(text))))
        container.mux(stream.encode(None))
    db.ingest([tmp_path / "a.mp4"], steps=OCR)
    found = ask("SELECT [Text ?t] RETURN ?t.text, start, end ORDER BY start")
    assert found == [("Countdown", 0, pytest.approx(5, abs=1)), ("Liftoff", found[0][2], 10)]
