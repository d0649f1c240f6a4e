import subprocess
import sys

import numpy as np
import pytest
from footage import tone, write_sound
from sites import Library, NameIsSpoken, melody, patch, photo, write
from stamps import RESTYLINGS, stamp

from mddb import samples
from mddb.errors import MddbError
from mddb.ingest.transformations import builtin_factories, builtin_transformations
from mddb.model.document import Document, Element

SHIPPED = {each.name: each for each in builtin_transformations()}
like_image, words, topic = map(builtin_factories().get, ("like_image", "words", "topic"))


@pytest.fixture
def page(tmp_path):
    def page(html, files=None, name="page.html"):
        library = Library()
        write(tmp_path, {name: html, **(files or {})})
        assert library.ingest(tmp_path / name, also=[NameIsSpoken()]).ok
        return library.page(name)

    return page


def pictures(files):
    return "".join(f'<img src="{name}">' for name in files), files


def labels(transformation, document, by="src"):
    tree = SHIPPED.get(transformation, transformation).apply(document)
    return {(e.attributes or {}).get(by, e.tag): set(e.labels) for e in tree if e.labels}


def tags(name, document):
    return " ".join(each.tag for each in SHIPPED[name].apply(document))


def test_listing_them_loads_nothing_heavy():
    code = (
        "import sys, mddb.ingest.transformations as t; t.builtin_transformations();"
        "print({'numpy', 'PIL', 'cv2', 'lxml', 'av'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", SHIPPED)
def test_each_copes_with_a_bare_tree(name):
    assert SHIPPED[name].apply(Document("x", tree=(Element("a"),))) == (Element("a"),)


def test_clean(page):
    html = """<meta charset=utf-8><script>x</script><h2>T</h2><p hidden><b>x</b></p>
    <input type=hidden><table><tbody><tr><td><strong>y</strong></table>"""
    assert tags("clean", page(html)) == "html head body h2 table tr td strong"
    assert labels("clean", page(html)) == {"h2": {"heading"}, "strong": {"emphasis"}}
    assert tags("clean", page("<rss><link>x</link></rss>", name="a.xml")) == "rss link"


def test_filters(page):
    html = """<nav><a>x</a></nav><div role=search></div><style></style>
    <table><tr><td><img src=icon.png></table><p><img src=gone.png>"""
    document = page(html, {"icon.png": patch("red", (16, 16))})
    assert tags("drop_navigation", document).endswith("body style table tr td img p img")
    assert tags("drop_scripts", document).endswith("nav a div table tr td img p img")
    assert tags("drop_icons", document).endswith("table tr td p img")
    assert tags("flatten_tables", document).endswith("table img p img")
    assert tags("keep_media", document) == "html body table tr td img p img"


def test_text_nodes(page):
    tree = SHIPPED["text_nodes"].apply(page("<p>a<b>b</b>"))
    assert [(each.tag, each.parent, each.text) for each in tree[2:]] == [
        ("p", 1, ""),
        ("text", 2, "a"),
        ("b", 2, ""),
        ("text", 4, "b"),
    ]


def test_analyze_images(page):
    cat = photo("cat")
    files = {"cat.jpg": cat.resize((1500, 1000)), "grey.png": cat.convert("L").resize((90, 120))}
    document = page(*pictures(files | {"dot.gif": patch("red", (8, 8))}))
    assert labels("analyze_images", document) == {
        "cat.jpg": {"image", "colored", "high_resolution", "landscape"},
        "grey.png": {"image", "grayscale", "low_resolution", "portrait"},
        "dot.gif": {"image", "colored", "low_resolution", "square", "icon"},
    }
    sized = SHIPPED["analyze_images"].apply(document)[2].attributes
    assert sized == {"src": "cat.jpg", "image_width": "1500", "image_height": "1000"}


def test_analyze_objects(page):
    document = page(*pictures({"a.png": patch("red"), "b.png": patch("blue")}))
    assert labels("analyze_objects", document) == {"a.png": {"Dog"}, "b.png": {"Cat"}}


def test_analyze_sound(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 96_000).astype("float32")
    sounds = {"tune.wav": melody(6), "hum.wav": tone(6), "noise.wav": noise, "quiet.wav": noise * 0}
    for name, sound in sounds.items():
        write_sound(tmp_path / name, sound)
    voice = samples.photos()["cat"].with_name("voice.opus").read_bytes()
    html = "".join(f'<audio src="{name}"></audio>' for name in [*sounds, "voice.opus"])
    html += '<audio src="voice.opus"><track src="v.srt"></audio>'
    srt = "1\n00:00:00,100 --> 00:00:01,000\nhello\n"
    write(tmp_path, {"page.html": html, "voice.opus": voice, "voice.srt": srt, "v.srt": srt})
    library = Library()
    library.ingest(tmp_path / "page.html")
    found = labels("analyze_sound", library.page())
    assert found == {"tune.wav": {"music"}, "voice.opus": {"speech"}}


@pytest.mark.parametrize("example", [stamp(), photo("cat")], ids=["stamp", "photo"])
def test_like_image_finds_every_restyling_and_nothing_else(tmp_path, page, example):
    same = {f"{n}.png": restyle(example) for n, restyle in enumerate(RESTYLINGS.values())}
    others = {f"{word}.png": stamp(word) for word in ("APPROVED", "CONTINENTAL", " ")}
    others |= {"coffee.png": photo("coffee"), "plain.png": patch("red")}
    others["dot.png"] = patch("red", (1, 1))
    example.save(tmp_path / "example.png")
    transformation = like_image(str(tmp_path / "example.png"), "#it")
    assert labels(transformation, page(*pictures(same | others))) == {name: {"it"} for name in same}


def test_versions_cover_arguments_and_content(tmp_path):
    path = tmp_path / "example.png"
    stamp().save(path)
    made = [like_image(str(path), "a"), like_image(str(path), "b"), like_image(str(path), "a", 0.9)]
    assert like_image(str(path), "a").version == made[0].version
    stamp("DRAFT").save(path)
    made += [like_image(str(path), "a"), words("a", "x y"), words("a", "x", "y"), words("b", "x y")]
    assert len({each.version for each in made}) == len(made)


def test_bad_arguments_say_what_is_wrong(tmp_path):
    patch("red").save(plain := tmp_path / "plain.png")
    for make, arguments, message in [
        (like_image, ["gone.png", "x"], "gone.png"),
        (like_image, [str(plain), "x"], "too plain"),
        (like_image, [str(plain)], "label"),
        (like_image, [str(plain), "x", 7], "bad arguments"),
        (like_image, [str(plain), "x", 0.5, 1], "bad arguments"),
        (words, ["x"], "must hold a word"),
        (words, ["x", "?!"], "must hold a word"),
        (words, [3, "x"], "label"),
        (topic, ["x", "one"], "at least 2"),
    ]:
        with pytest.raises(MddbError, match=message):
            make(*arguments)


def test_words(tmp_path, page):
    html = """<p id=1>CONFIDENTIÉL</p><p id=2>It is <em id=3>top secret</em></p>
    <div><p id=4>It is top <b>secret</b>!</p></div><p>top</p><p>secret</p>
    <p id=8>top secret</p><p id=9><i>top</i> secret</p><p>The secret is on <b>top</b></p>
    <p id=5>这是机密文件</p><p id=6>classified</p><p>declassified</p><script>top secret</script>
    <audio id=7 src="top secret.wav"></audio><audio src="other.wav"></audio>"""
    for name in "top secret.wav", "other.wav":
        write_sound(tmp_path / name, tone(1))
    found = labels(words("x", "confidentiel", "top secret", "机密", "classif*"), page(html), "id")
    assert sorted(found) == ["1", "3", "4", "5", "6", "7", "8", "9"]


def test_topics(page):
    html = """<p id=1>The <b>referee</b> stopped the <a>football</a> match.</p>
    <p>A referee, a referee!</p><p id=2>Bake the flour and butter, then tell the doctor.</p>"""
    assert labels("analyze_text", page(html), "id") == {"1": {"sports"}, "2": {"food"}}
    assert labels(topic("dough", "flour", "bak*", "yeast"), page(html), "id") == {"2": {"dough"}}
