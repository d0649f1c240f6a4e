import pytest

from mddb.errors import MediaError
from mddb.ingest.markup.parsing import parse_html, parse_xml


def shape(tree, at=0):
    children = " ".join(shape(tree, each) for each in range(len(tree)) if tree[each].parent == at)
    text = f":{tree[at].text}" if tree[at].text else ""
    return tree[at].tag + text + (f"({children})" if children else "")


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<P>a<B>b</B>c<!-- x --> d<p>e", "html(body(p:a c d(b:b) p:e))"),
        ("<ul><li>1<li>2</ul>", "html(body(ul(li:1 li:2)))"),
        ("<p>one<br>two &eacute;t&#233;", "html(body(p:one two été(br)))"),
        ("<video><source src=a><source src=b>no</video>", "html(body(video:no(source source)))"),
        ("<p>a<wbr>b<embed>c", "html(body(p:a b c(wbr embed)))"),
        ("<title>t</title><main>a</main><p>b", "html(head(title:t) body(main:a p:b))"),
        ("<body>a</body><p>b</p></html><p>c</p>d", "html(body:a d(p:b p:c))"),
        ("<html></html><html><body>a", "html(body:a)"),
        ("<p>a<figure>b</figure>c<p>d", "html(body:c(p:a figure:b p:d))"),
        ("<ruby>a<rp>(<rt>b<rp>)</ruby>c", "html(body:c(ruby:a(rp:( rt:b rp:))))"),
        ("<frameset><frame></frameset>", "html(frameset(frame))"),
    ],
)
def test_the_tree_is_a_browsers(html, expected):
    assert shape(parse_html(html.encode()).tree) == expected


def test_thousands_of_unclosed_tags_lose_nothing():
    tree, blocks = parse_html(b"<font>x " * 5000 + b"<p>end")
    assert (len(tree), tree[-1].text, blocks[-1]) == (5003, "end", ("Paragraph", "end"))


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("<meta charset=latin1>", "cp1252", "“café” €"),
        ("<meta http-equiv=Content-Type content='text/html; charset=gb2312'>", "gbk", "機密文件"),
        ("<meta charset=Shift_JIS>", "cp932", "①秘密です"),
        ("<meta charset=koi8-r>", "koi8-r", "секретно"),
        ("", "utf-8", "été 视频"),
        ("", "cp1252", "Un été très chaud à la fenêtre"),
        ("<meta charset=latin1>", "utf-8-sig", "été"),
        ("<meta charset=utf-8>", "utf-16", "été 视频"),
    ],
)
def test_encodings(declared, encoding, text):
    assert parse_html(f"{declared}<p>{text}".encode(encoding)).blocks == [("Paragraph", text)]


def test_blocks_are_what_a_reader_sees():
    page = b"""<title>Tab</title><style>p {}</style><body style="display:none">
    <h2><div>Big <a>news</a></div></h2>
    <p>top <b>sec</b>ret<script>code()</script><span hidden>x<div>y</div></span> plans<br>here</p>
    <div style="color: red; DISPLAY: none"><p>unseen</p></div>
    <ul><li>before<p>inside</p>after</ul><table><tr><td>1<td>2</table>
    <svg><title>tooltip</title></svg><video>Get a new browser</video>"""
    assert parse_html(page).blocks == [
        ("Title", "Tab"),
        ("SectionTitle", "Big news"),
        ("Paragraph", "top secret plans here"),
        ("List", "before"),
        ("Paragraph", "inside"),
        ("List", "after"),
        ("TextBlock", "1"),
        ("TextBlock", "2"),
    ]


def test_xml_has_local_names_in_their_own_case():
    xml = """<?xml version="1.0" encoding="UTF-16"?><r:Feed xmlns:r="urn:r" xmlns="urn:d">
    <Item id="plain" r:id="other" r:kind="k"><![CDATA[é <b>]]></Item><?pi x?></r:Feed>"""
    tree = parse_xml(xml.encode("utf-16")).tree
    assert shape(tree) == "Feed(Item:é <b>)"
    assert tree[1].attributes == {"id": "plain", "kind": "k"}


def test_xml_fields_are_blocks_and_mixed_content_is_one():
    xml = b"<r><title>T</title><x>1</x><y>2</y><p>H<sub>2</sub>O is <q1>very</q1> wet</p></r>"
    texts = [text for _, text in parse_xml(xml).blocks]
    assert texts == ["T", "1", "2", "H2O is very wet"]


def test_external_entities_are_never_loaded(tmp_path):
    (tmp_path / "secret.txt").write_text("SECRET")
    (tmp_path / "own.dtd").write_text('<!ENTITY leak "SECRET"><!ATTLIST a leak CDATA "SECRET">')
    xml = f"""<!DOCTYPE a SYSTEM "{tmp_path}/own.dtd" [
    <!ENTITY file SYSTEM "{tmp_path}/secret.txt"><!ENTITY uri SYSTEM "file://{tmp_path}/secret.txt">
    <!ENTITY % more SYSTEM "{tmp_path}/own.dtd">%more;<!ENTITY own "our own">]>
    <a>&file;&uri;&leak;&own; caf&eacute; &lt;</a>"""
    (root,) = parse_xml(xml.encode()).tree
    assert (root.text, root.attributes) == ("our own café <", None)


def test_an_entity_bomb_is_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(MediaError, match="entities that expand"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e0 "aaaaaaaaaa">{entities}]><a>&e9;</a>'.encode())


def test_broken_xml_says_where():
    with pytest.raises(MediaError, match="line 2"):
        parse_xml(b"<a>\n<b></a>")
