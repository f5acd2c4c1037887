import random
from collections import Counter

import pytest
from lxml import etree
from sample_packages import create_epub, read_archive
from segment_translators import (
    assert_linear_time,
    create_random_translator,
    keep_words,
    translate_content,
    uppercase_words,
)

from reordernat import InputError


def test_epub_translates_content_title_and_table_of_contents():
    target = translate_content(create_epub("<p>one <b>two</b></p>"), "epub", uppercase_words)
    parts = read_archive(target)
    assert b"<p>ONE <b>TWO</b></p>" in parts["OPS/one page.xhtml"]
    assert b"A BOOK</dc:title><dc:creator>ann</dc:creator><dc:language>de<" in parts["OPS/book.opf"]
    assert b"<text>ann</text></docAuthor><navLabel><text>THE START<" in parts["OPS/toc.ncx"]
    assert parts["OPS/style.css"] == b"p { color: red }"
    assert target[30:58] == b"mimetypeapplication/epub+zip"  # First and uncompressed, as the specification requires.


@pytest.mark.parametrize("seed", range(5))
def test_epub_stays_well_formed_and_keeps_links_and_code(seed):
    def describe_structure(content):
        root = etree.fromstring(read_archive(content)["OPS/one page.xhtml"])
        return Counter(
            (element.tag, element.get("href"), element.get("id"), element.tag.endswith("code") and element.text)
            for element in root.iter()
        )

    rng = random.Random(seed)
    parts = ["one two", "a &amp; b.", '<a href="#x">a <i>link</i></a>', "<code>a &lt; b</code>", "<br/>", '<a id="x"/>']
    source = create_epub("".join(f"<p>{' '.join(rng.choices(parts, k=5))}</p>" for _ in range(40)))
    assert translate_content(source, "epub", keep_words) == source
    target = translate_content(source, "epub", create_random_translator(seed, ["<p>", "&", "]]>", "語"]))
    assert target != source and describe_structure(target) == describe_structure(source)


def test_epub_rejects_encrypted_text_but_not_fonts():
    def create_book(uri):
        return create_epub(
            "text", {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{uri}"/></encryption>'}
        )

    translate_content(create_book("OPS/font.otf"), "epub", uppercase_words)
    with pytest.raises(InputError, match="DRM"):
        translate_content(create_book("OPS/one%20page.xhtml"), "epub", uppercase_words)


def test_epub_error_names_part_and_line():
    with pytest.raises(InputError, match=r"OPS/one page\.xhtml, line 2: not valid UTF-8"):
        translate_content(create_epub("", {"OPS/one page.xhtml": b"<p>\n\xff"}), "epub", keep_words)


def test_epub_takes_linear_time():
    assert_linear_time(lambda count: create_epub("".join(f"<p>a <b>{n}</b></p>" for n in range(count))), "epub")
