import io
import json
import queue
import re
import shutil
import webbrowser
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import av
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from shelf import HOSTILE, LEFT_OF, PERSON

import mddb
from mddb.shell.web.server import Server

PATIENCE = 60_000
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def db(shelf_path):
    with mddb.connect(shelf_path) as database:
        yield database


@pytest.fixture
def server(db):
    started = Server(db, 0).start()
    yield started
    started.stop()


@pytest.fixture
def get(server):
    own = urlsplit(server.address).path.rstrip("/")

    def get(name, headers=None, body=None, root=own, **parameters):
        """The status, and the answer: parsed if it is JSON."""
        connection = HTTPConnection(urlsplit(server.address).netloc)
        path = f"{root}{name if name[0] == '/' else f'/api/{name}'}?{urlencode(parameters)}"
        connection.request(
            "POST" if body else "GET", path, body and json.dumps(body), headers or {}
        )
        with connection.getresponse() as answer:
            data, kind = answer.read(), answer.getheader("content-type")
        connection.close()
        assert "default-src 'self'" in answer.getheader("content-security-policy")
        return answer.status, json.loads(data) if kind == "application/json" else data

    return get


@pytest.fixture
def uri(shelf_folder):
    return lambda name: str(shelf_folder / "media" / name)


@pytest.mark.parametrize("query", ["SELECT *", "SELECT * LIMIT 5 -- few", "SHOW DOCUMENTS;"])
def test_pages_add_up_to_the_whole_result(get, db, query):
    pages = [get("search", q=query, offset=at, limit=2)[1] for at in range(0, 12, 2)]
    whole = json.loads(json.dumps(db.execute(query).rows))
    assert [row for page in pages for row in page["rows"]] == whole
    assert [page["more"] for page in pages] == [at + 2 < len(whole) for at in range(0, 12, 2)]
    assert get("count", q=query)[1] == {"rows": len(whole)}


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("a person left of a car", LEFT_OF),
        ("show dogs", "SELECT [Dog]"),
        ("train", "SELECT [Train]"),
        ("mine trucks", "SELECT [Truck]"),
        ("show types", "show types"),
        ("select [Dog];", "select [Dog]"),
    ],
)
def test_one_box_takes_both_languages(get, text, query):
    assert get("search", q=text)[1]["query"] == query


def test_bad_requests_say_why(get, uri):
    for status, message, name, parameters in (
        (400, "SELECT [Persn]\n", "search", {"q": "SELECT [Persn]"}),
        (400, "limit", "search", {"q": "SELECT *", "limit": "many"}),
        (400, "uri", "document", {}),
        (404, "no document", "document", {"uri": "nothing"}),
        (404, "no segment", "segment", {"uri": uri("new.mp4"), "segment": "s9"}),
        (400, "time", "picture", {"uri": uri("new.mp4"), "time": "nan"}),
        (400, "30 seconds", "clip", {"uri": uri("new.mp4"), "start": 0, "end": 31}),
        (404, "nothing plays", "clip", {"uri": uri("new.mp4"), "start": 9, "end": 10}),
    ):
        found, answer = get(name, **parameters)
        assert found == status and message in answer["error"]


def test_the_box_only_reads(get, db):
    for text in (
        "DELETE DOCUMENTS FROM (SELECT *)",
        "SELECT *; DELETE DOCUMENTS FROM (SELECT *)",
        "-- SELECT\nBEGIN",
    ):
        assert [get(name, q=text)[0] for name in ("search", "count", "rows")] == [400] * 3
    assert db.execute("SHOW DOCUMENTS").rowcount == 6 and not db.in_transaction


def test_nothing_is_served_without_the_token(get, db, server, uri):
    own = urlsplit(server.address).path.rstrip("/")
    change = {"uri": uri("new.mp4"), "unit": "seen", "id": "o2", "delete": True}
    for root in "", own[:-1], own + "0", "/%C3%A9", "/" + "0" * 32:
        answers = get("/", root=root), get("overview", root=root), get("object", JSON, change, root)
        assert all(status == 403 and "whole address" in x["error"] for status, x in answers)
    assert db.execute("SELECT [Car]").rowcount == 3


def test_each_start_has_its_own_token_unless_one_is_set(db, server, monkeypatch):
    def path():
        (other := Server(db, 0).start()).stop()
        return urlsplit(other.address).path

    assert path() != urlsplit(server.address).path
    monkeypatch.setenv("MDDB_TOKEN", "a-long_token-of-my-own")
    assert path() == "/a-long_token-of-my-own/"
    monkeypatch.setenv("MDDB_TOKEN", "short")
    with pytest.raises(mddb.UsageError, match="16 or more"):
        path()


def test_other_hosts_and_origins_are_refused(get, server):
    assert server.address.startswith("http://127.0.0.1:")
    assert get("overview", {"Host": "localhost:1", "Origin": "http://localhost:1"})[0] == 200
    assert get("/", {"Sec-Fetch-Site": "cross-site"})[0] == 200
    for headers in (
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert get("overview", headers)[0] == 403
    assert get("object", {"Content-Type": "text/plain"}, {"uri": "a"})[0] == 415


def test_only_ingested_media_is_served(get, uri, shelf_folder):
    for name in shelf_folder / "private.png", shelf_folder / "shelf.mddb":
        for route in "picture", "media", "clip":
            assert get(route, uri=name, start=0, end=1)[0] == 404
        status, answer = get("search", q=f'SELECT * WHERE LOOKS LIKE FILE --\n "{name}"')
        assert status == 400 and "ingested file" in answer["error"]
    assert get("/../app.py")[0] == 404
    assert get("media", uri=uri("page.html"))[0] == get("media", uri=uri("old.avi"))[0] == 415


def test_media(get, uri, shelf_folder):
    whole = (shelf_folder / "media/new.mp4").read_bytes()
    assert get("media", {"Range": "bytes=10-19"}, uri=uri("new.mp4")) == (206, whole[10:20])
    with av.open(io.BytesIO(get("clip", uri=uri("old.avi"), start=1, end=2)[1])) as clip:
        assert [each.codec_context.name for each in clip.streams] == ["h264", "aac"]
    page = get("picture", uri=uri("rainfall.pdf"), segment="p1", size=400)[1]
    assert Image.open(io.BytesIO(page)).height == 400
    assert get("rows", q="SELECT [Dog ?d] RETURN ?d.text")[1].split() == [b"?d.text", b"'=1+1"]


def test_more_like_this_goes_by_looks_or_else_by_things(get, db, uri):
    assert get("similar", uri=uri("street.png"))[1] == {"query": "SELECT PARTIAL [Person], [Car]"}
    for name in "new.mp4", "old.avi":
        vectors = np.eye(2, 768, dtype="<f4")
        film = db.get(uri(name))
        looks = [mddb.Asset("embedding", f"s{n + 1}", vectors[n].tobytes()) for n in range(2)]
        db.add(replace(film, assets=(*film.assets, *looks)))
    query = get("similar", uri=uri("new.mp4"), segment="s2")[1]["query"]
    assert [each["segment"] for each in get("search", q=query)[1]["moments"]][:3] == [
        "s2",
        "s2",
        "s1",
    ]


def test_a_correction_changes_one_object(get, db, uri):
    def correct(unit, id, **changes):
        return get("object", JSON, {"uri": uri("new.mp4"), "unit": unit, "id": id, **changes})[0]

    def count(pattern):
        return db.execute(f"SELECT {pattern}").rowcount

    refusal = get("object", JSON, {"uri": uri("new.mp4"), "unit": "first", "id": "o1", "type": "Q"})
    assert "unknown type" in refusal[1]["error"] and "$" not in refusal[1]["error"]
    assert (correct("first", "o1", type="Oak"), count("[Tree]")) == (400, 2)
    assert (correct("first", "o1", type="Oak", define=True), count("[Oak]")) == (200, 1)
    assert (count("[Tree]"), count("[Person]")) == (1, 3)
    assert (correct("seen", "o2", delete=True), count("[Car]")) == (200, 2)
    assert (correct("seen", "o2", delete=True), correct("seen", "o1")) == (404, 400)
    twins = [mddb.Unit(name, "semantic", None, (mddb.Object("x", "Cat"),)) for name in "ab"]
    db.add(mddb.Document("twins", units=tuple(twins)))
    assert (correct("a", "x", uri="twins", delete=True), count("[Cat], [Cat]")) == (409, 1)


def test_a_port_in_use_is_named(db, server):
    with pytest.raises(mddb.MddbError, match="already in use"):
        Server(db, urlsplit(server.address).port)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--mute-audio"])


@pytest.fixture
def page(browser, server):
    """The page, which must raise no error and ask no other server."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 700}), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", faults.append)
    own = server.address, f"blob:{urljoin(server.address, '/')}", "data:", "file:"
    page.on("request", lambda each: each.url.startswith(own) or faults.append(each.url))
    page.goto(server.address)
    yield page
    assert page.evaluate("window.hacked") is None
    page.close()
    assert faults == []


def ask(page, text, cards):
    page.fill("#box", text)
    page.press("#box", "Enter")
    expect(page.locator("#total")).to_contain_text(f"{cards} result")
    expect(page.locator(".card")).to_have_count(cards)


def sides(box, picture):
    inner, outer = box.bounding_box(), picture.bounding_box()
    x, y = (inner["x"] - outer["x"]) / outer["width"], (inner["y"] - outer["y"]) / outer["height"]
    return x, y, x + inner["width"] / outer["width"], y + inner["height"] / outer["height"]


def test_three_questions_in_a_browser(page, db):
    ask(page, "a person left of a car", 3)
    expect(page.locator("#query")).to_have_text(LEFT_OF)
    expect(page.locator(".card .box")).to_have_count(6)
    card = page.locator(".card", has_text="street.png")
    assert sides(card.locator(".box").first, card.locator("img")) == pytest.approx(PERSON, abs=0.01)

    # A browser plays the first as it is, and the second only once it is converted.
    for name, source, stop in ("new.mp4", "http:", 4), ("old.avi", "blob:", 0.5):
        page.locator(".card", has_text=name).click()
        video = page.locator("video")
        expect(video).to_have_js_property("videoWidth", 320)
        expect(page.locator("#time")).to_have_text(re.compile("0:0[34] / 0:04"))
        while video.evaluate("(v) => !v.paused || !v.played.length"):
            page.wait_for_timeout(50)
        assert video.evaluate("(v) => v.src").startswith(source)
        assert video.evaluate("(v) => v.currentTime") == pytest.approx(stop, abs=0.15)
        expect(page.locator("#strip .current")).to_have_text("0:02")
        page.keyboard.press("Escape")

    ask(page, 'someone saying "good morning"', 2)
    page.locator(".card", has_text="new.mp4").click()
    page.get_by_role("tab", name="Transcript").click()
    expect(page.locator(".line.matched")).to_contain_text("good morning to you")
    page.click(".speaker")
    page.fill("[name=name]", "Ada")
    page.press("[name=name]", "Enter")
    expect(page.locator(".speaker")).to_have_text("Ada")
    assert db.execute('SELECT [Person: "Ada"]->(says)->[Speech]').rowcount == 1
    page.get_by_role("tab", name="Graph").click()
    expect(page.locator("svg .relation")).to_have_text("says")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()

    ask(page, "a table under a heading", 1)
    page.click(".card")
    expect(page.locator("#stage .box")).to_have_count(2)
    page.get_by_role("tab", name="Layers").click()
    expect(page.locator("svg .heading")).to_have_text(["physical", "structural", "semantic"])


def test_a_browser_is_led_to_the_page_by_a_private_file(page, server, db, uri, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", (given := queue.Queue()).put)
    server.browse(server.address_of(db.moment({"uri": uri("rainfall.pdf"), "page": 2})))
    signpost = given.get(timeout=60)
    assert Path(urlsplit(signpost).path).parent.stat().st_mode & 0o077 == 0
    page.goto(signpost)
    expect(page.locator("#title")).to_have_text("rainfall.pdf")


def test_browsing_and_correcting_in_a_browser(page):
    page.locator("nav a", has_text="Dog").click()
    expect(page.locator(".card .box span")).to_have_text(HOSTILE)
    page.click("#view")
    expect(page.locator("td").last).to_contain_text("<img src=x")
    page.click("td a")
    expect(page.locator("#trouble")).to_contain_text("was not ingested")
    page.get_by_role("button", name="Edit").click()
    page.fill("[name=type]", "Wolf")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Add Wolf as a new type").click()
    expect(page.locator("nav a", has_text="Wolf")).to_have_text("Wolf1")
    page.click("#similar")
    expect(page.locator("#query")).to_have_text("SELECT [Wolf]")
    page.click("#view")

    page.fill("#box", "SELECT [Wolff]")
    page.press("#box", "Enter")
    expect(page.locator("#messages")).to_contain_text("did you mean Wolf?")
    ask(page, 'SELECT [Text ~ "script"]', 1)
    page.click(".card")
    expect(page.locator("article .matched")).to_have_text("<script>window.hacked=1</script>")
