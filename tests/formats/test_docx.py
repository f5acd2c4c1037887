import random
import re
from collections import Counter

import pytest
from commands import run_cli
from lxml import etree
from sample_packages import WORD_NAMESPACE, create_docx, read_archive
from segment_translators import (
    assert_linear_time,
    create_random_translator,
    keep_words,
    list_texts,
    reverse_words,
    translate_content,
    uppercase_words,
)
from stored_models import EXPECTED, SOURCE, TOY_MODEL

W = f"{{{WORD_NAMESPACE}}}"


def create_run(content, style=""):
    content = content if content.startswith("<") else f'<w:t xml:space="preserve">{content}</w:t>'
    return f"<w:r>{style and f'<w:rPr><w:{style}/></w:rPr>'}{content}</w:r>"


def create_field(instruction, result):
    begin, separate, end = (create_run(f'<w:fldChar w:fldCharType="{name}"/>') for name in ("begin", "separate", "end"))
    return begin + create_run(f"<w:instrText>{instruction}</w:instrText>") + separate + result + end


def create_paragraph(*contents):
    return f"<w:p>{''.join(part if part.startswith('<') else create_run(part) for part in contents)}</w:p>"


def describe_element(element):
    """Return the text, with `name(content)` for each element and each run property."""
    name = etree.QName(element).localname
    content = (element.text or "") + "".join(describe_element(child) for child in element if child.tag != f"{W}rPr")
    for style in element.iterfind(f"{W}rPr/*"):
        content = f"{etree.QName(style).localname}({content})"
    return content if name in ("document", "body", "r", "t") else f"{name}({content})"


def translate_paragraph(*contents, translator=reverse_words):
    parts = read_archive(translate_content(create_docx(create_paragraph(*contents)), "docx", translator))
    return describe_element(etree.fromstring(parts["word/document.xml"]))[len("p(") : -1]


def test_docx_keeps_styles_around_their_words():
    runs = ["the ", create_run("big re", "b"), '<w:proofErr w:type="spellStart"/>', create_run("d", "b"), " old house"]
    assert translate_paragraph(*runs) == "HOUSE OLD b(RED BIG) THE"


def test_docx_uses_the_most_frequent_style_for_the_rest():
    assert translate_paragraph(create_run("all of this is ", "i"), "not") == "NOTi( IS THIS OF ALL)"


def test_docx_moves_links_comments_and_footnotes_with_their_words():
    link = f'<w:hyperlink w:anchor="a">{create_run("user guide", "u")}</w:hyperlink>'
    comment = f'<w:commentRangeStart w:id="1"/>{create_run("new")}<w:commentRangeEnd w:id="1"/>'
    footnote = create_run('<w:footnoteReference w:id="2"/>')
    assert (
        translate_paragraph("read", footnote, " the ", comment, " ", link)
        == "hyperlink(u(GUIDE USER)) commentRangeStart()NEWcommentRangeEnd() THE READfootnoteReference()"
    )


def test_docx_translates_the_result_of_a_hyperlink_field_only():
    page, link = create_field("PAGE", create_run("one")), create_field("HYPERLINK x", create_run("my site"))
    assert translate_paragraph("page ", page, " of ", link) == (
        "fldChar()instrText(HYPERLINK x)fldChar()SITE MYfldChar() OF fldChar()instrText(PAGE)fldChar()onefldChar() PAGE"
    )


def test_docx_copies_formulas_and_note_marks():
    subscript, superscript = (create_run("2", f'vertAlign w:val="{name}"') for name in ("subscript", "superscript"))
    assert translate_paragraph("use h", subscript, "o as noted", superscript, " here") == (
        "HERE NOTEDvertAlign(2) AS hvertAlign(2)o USE"
    )


def test_docx_keeps_tabs_code_and_deleted_text():
    code = create_run("ls", 'rStyle w:val="VerbatimChar"')
    deletion = f"<w:del>{create_run('<w:delText>old</w:delText>')}</w:del>"
    assert (
        translate_paragraph("a b", create_run("<w:tab/><w:t>type </w:t>"), code, deletion, translator=uppercase_words)
        == "A Btab()TYPE rStyle(ls)del(delText(old))"
    )


@pytest.mark.parametrize("namespace", [WORD_NAMESPACE, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_docx_finds_all_text(namespace):
    text_box = (
        f'<w:drawing><docPr descr="a chart"/><w:txbxContent>{create_paragraph("box")}</w:txbxContent></w:drawing>'
    )
    source = create_docx(
        create_paragraph("body", create_run(text_box))
        + f"<w:tbl><w:tr><w:tc>{create_paragraph('cell')}</w:tc></w:tr></w:tbl>",
        namespace,
        styles='<w:lang w:val="en-US" w:eastAsia="ja-JP"/>',
        **{name: create_paragraph(name) for name in ("header", "footer", "footnotes", "endnotes", "comments")},
    )
    texts = ["body", "a chart", "box", "cell", "header", "footer", "footnotes", "endnotes", "comments"]
    assert list_texts(source, "docx") == texts
    target = translate_content(source, "docx", uppercase_words)
    assert list_texts(target, "docx") == [text.upper() for text in texts]
    assert b'w:val="de-DE" w:eastAsia="ja-JP"' in read_archive(target)["word/styles.xml"]
    assert read_archive(target)["word/media/image.png"] == b"\x89PNG"


def generate_content(rng, depth=0):
    def generate_element():
        number = rng.randrange(10**9)
        inner = generate_content(rng, depth + 1) if depth < 2 else create_run("inner")
        return rng.choice(
            [
                f'<w:hyperlink w:anchor="{number}">{create_run("link ")}{inner}</w:hyperlink>',
                f'<w:ins w:id="{number}">{inner}</w:ins>',
                f"<w:sdt><w:sdtPr/><w:sdtContent>{inner}</w:sdtContent></w:sdt>",
                f'<w:bookmarkStart w:id="{number}"/>{inner}<w:bookmarkEnd w:id="{number}"/>',
                f'<w:bookmarkStart w:id="{number}"/><w:ins>{inner}<w:bookmarkEnd w:id="{number}"/></w:ins>',
                create_field(f"PAGEREF {number}", create_run("7")),
                create_field(f"HYPERLINK {number}", inner),
                create_run(rng.choice(["<w:tab/>", "<w:br/>", "<w:drawing><inline/></w:drawing>"])),
                create_run("2", 'vertAlign w:val="superscript"'),
                create_run(f'<w:footnoteReference w:id="{number}"/>'),
            ]
        )

    def generate_run():
        return create_run(rng.choice(["the dog ", "runs", " a &amp; b. ", " "]), rng.choice(["", "", "b", "i"]))

    return "".join(rng.choice([generate_run, generate_run, generate_element])() for _ in range(rng.randint(1, 5)))


def describe_structure(content):
    root = etree.fromstring(read_archive(content)["word/document.xml"])
    assert all(child.getparent().tag == f"{W}r" for child in root.iter(f"{W}t", f"{W}fldChar", f"{W}tab", f"{W}rPr"))
    open_ids, field_depth = set(), 0
    for marker in root.iter(f"{W}bookmarkStart", f"{W}bookmarkEnd", f"{W}fldChar"):
        field_depth += {"begin": 1, "end": -1}.get(marker.get(f"{W}fldCharType"), 0)
        assert field_depth >= 0 and (marker.tag != f"{W}bookmarkEnd" or marker.get(f"{W}id") in open_ids)
        open_ids.add(marker.get(f"{W}id"))
    assert all(link.find(f".//{W}t") is not None for link in root.iter(f"{W}hyperlink"))
    return [
        Counter(
            (element.tag, *element.items(), element.text)
            for element in paragraph.iter()
            if etree.QName(element).localname not in ("r", "t", "rPr", "b", "i", "vertAlign")
        )
        for paragraph in root.iter(f"{W}p")
    ]


@pytest.mark.parametrize("seed", range(5))
def test_docx_keeps_structure_fields_and_links(seed):
    rng = random.Random(seed)
    source = create_docx("".join(create_paragraph("text ", generate_content(rng)) for _ in range(60)))
    assert translate_content(source, "docx", keep_words) == source
    target = translate_content(source, "docx", create_random_translator(seed, ["<w:p>", "&", "語"]))
    assert describe_structure(target) == describe_structure(source)
    assert all("NEW" in text for text in list_texts(target, "docx"))


@pytest.mark.parametrize(
    "template",
    [create_paragraph("word {0}"), create_run("a {0} ", "b") + create_run("b") + '<w:bookmarkStart w:id="{0}"/>'],
)
def test_docx_takes_linear_time(template):
    def create_content(count):
        body = "".join(map(template.format, range(count)))
        return create_docx(body if body.startswith("<w:p>") else create_paragraph(body))

    assert_linear_time(create_content, "docx")


def test_command_translates_docx(tmp_path):
    (tmp_path / "a.docx").write_bytes(create_docx(create_paragraph(SOURCE)))
    run_cli("translate", tmp_path / "a.docx", "--model", TOY_MODEL, "--output", tmp_path / "b.docx")
    assert re.search(f">{EXPECTED}<", read_archive((tmp_path / "b.docx").read_bytes())["word/document.xml"].decode())
