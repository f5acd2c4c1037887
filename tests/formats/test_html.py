import pytest
from fakes import IDENTITY_TRANSLATOR, REVERSING_TRANSLATOR, WordTranslator

from reordernat import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.html import HtmlFormat


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "<p> she bought <b>a <i>green</i> hat</b> today\n</p>",
            "<p> TODAY <b>HAT <i>GREEN</i> A</b> BOUGHT SHE\n</p>",
        ),
        (
            "<b><a>go home</a><a>the <i>news</i></a> | <a>c</a></b>",
            "<b><a>HOME GO</a><a><i>NEWS</i> THE</a> | <a>C</a></b>",
        ),
        ("<a>she</a> <a>left.</a>", "<a>LEFT.</a> <a>SHE</a>"),
        ("<a>she</a> or <a>he</a>", "<a>HE</a> OR <a>SHE</a>"),
        ("<a href=x><i class=icon></i>go home</a>", "<a href=x><i class=icon></i>HOME GO</a>"),
        (
            "run <code>a &amp; b</code> or <span translate=no>c</span>",
            "<span translate=no>c</span> OR <code>a &amp; b</code> RUN",
        ),
        ("a &lt;b&gt; &amp;", "&amp; &lt;B&gt; A"),
        ("<img alt='a \"b\"' title=c src=d>", "<img alt='&quot;B&quot; A' title=\"C\" src=d>"),
        ("<li translate=no>a b<li>c d<br>e f", "<li translate=no>a b<li>D C<br>F E"),
        (
            "<div translate=no title=t>a b<p translate=yes>c d</p></div>",
            "<div translate=no title=t>a b<p translate=yes>D C</p></div>",
        ),
        ("a <a title='b c'>d <img alt='e f'></a>", "<a title='C B'><img alt='F E'> D</a> A"),
        ("<img alt=a><p translate=no><img alt=a>", '<img alt="A"><p translate=no><img alt=a>'),
        ("a \ufffc <code>b</code> ▣", "▣ <code>b</code> \ufffc A"),
        ("a {{ b|c:'<' }}", "{{ b|c:'<' }} A"),
        ("<script>a b</script><style>c d</style>", "<script>a b</script><style>c d</style>"),
    ],
)
def test_html_tags_follow_their_words(source, expected):
    assert REVERSING_TRANSLATOR.translate(source, "html") == expected


@pytest.mark.parametrize("source", ["", "a <b>b", "</b> a &#97; <i>"])
def test_html_fragment_survives_identity_translator(source):
    assert IDENTITY_TRANSLATOR.translate(source, "html") == source


def test_html_parse_returns_text_and_attributes():
    document = HtmlFormat().parse("<p>one <img alt=two> &amp;</p><p title='three'>four</p>", FormatOptions())
    assert [segment.text for segment in document.segments] == ["one ▣ &", "four", "two", "three"]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('<meta charset="ISO-8859-1">', "T&#252;r"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">', "T&#252;r"),
        ("<?xml version='1.0' encoding='US-ASCII'?>", "T&#252;r"),
        ('<meta charset = "UTF-8">', "Tür"),
        ('<meta charset="ISO-8859-1"><!-- é -->', "Tür"),
        ("", "Tür"),
    ],
)
def test_html_ascii_page_stays_valid_in_declared_charset(head, expected):
    translator = WordTranslator(lambda words: [(0, "Tür")])
    assert translator.translate(f"{head}<p>door</p>", "html") == f"{head}<p>{expected}</p>"


def test_html_escapes_character_outside_encoding():
    translator = WordTranslator(lambda words: [(0, "Łó")])
    assert translator.translate(b"<p id=\xe9>a</p>", "html", encoding="cp1252") == b"<p id=\xe9>&#321;\xf3</p>"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("<p>a</p>\n<!-- never closed <p>b", "line 2"),
        ("a\n\n<script>b", "line 3"),
        ("a " + "<b>" * 201 + "b" + "</b>" * 201, "nested"),
        ('<p>a\n<a href="b>c</a>', "line 2"),
        ('<script src="a.js"/><p>a', "inside this <script>"),
        ("a\n\0", "line 2: contains a NUL"),
    ],
)
def test_html_rejects_invalid_document(source, message):
    with pytest.raises(InputError, match=message):
        REVERSING_TRANSLATOR.translate(source, "html")


def test_html_accepts_maximum_nesting_depth():
    template = "<b>" * 200 + "{}" + "</b>" * 200
    assert REVERSING_TRANSLATOR.translate(f"c {template.format('a b')}", "html") == f"{template.format('B A')} C"


@pytest.mark.parametrize(
    "markup",
    [
        "10<sup>6</sup>",
        "$19<sup>99</sup>",
        "H<sub>2</sub>O",
        "C<sub>6</sub>H<sub>12</sub>O<sub>6</sub>",
        "m<sup>2</sup>",
        "x<sub>max</sub><sup>n + 1</sup>",
        "<tt>make clean</tt>",
        '<span class="a notranslate">red dog</span>',
        '<span lang="fr">bon voyage</span>',
        '<i class="material-icons">arrow back</i>',
        "<%= user.name %>",
        "<?php echo a > b ? '<b>' : 'c d' ?>",
        "{% url 'a b' %}",
        "<a href=#n>[a]</a>",
        "<a href=#h>¶</a>",
        "<svg><title>a b</title><style/><![CDATA[ </svg> ]]></svg>",
    ],
)
def test_html_copies_inline_markup_as_one_word(markup):
    assert REVERSING_TRANSLATOR.translate(f"<p>one {markup} two three</p>", "html") == f"<p>THREE TWO {markup} ONE</p>"


@pytest.mark.parametrize(
    "source",
    [
        *(f"<{name}>a <b> &c</{name}>" for name in ("iframe", "noframes", "noembed", "xmp", "textarea")),
        "<plaintext>a </plaintext> b",
        "<pre>for a in b:\n    print(a)</pre>",
        "<script src=a.js/>a b</script>",
        "<script><!-- <script></script> a b --></script>",
        "<?php if ($a > 1) { echo 'a b'; }",
        "<link rel='alternate stylesheet' title='a b'><input type=submit name=a value='b c'><input value='a b'>",
        '<a href="<?= f("a>") ?>" {% if a > b %}class=c{% endif %}></a>',
    ],
)
def test_html_copies_code_and_raw_text(source):
    assert REVERSING_TRANSLATOR.translate(source, "html") == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("the house<sup>1</sup> stands", "STANDS HOUSE<sup>1</sup> THE"),
        ("is 2.5<sup>2</sup>", "2.5<sup>2</sup> IS"),
        ("<h2>old house<a href=#h>¶</a></h2>", "<h2>HOUSE OLD<a href=#h>¶</a></h2>"),
        ("a <del>20</del><ins>15</ins>", "<ins>15</ins> <del>20</del> A"),
        ("a <ruby>b<rt>c d</ruby> e", "E <ruby>B<rt>c d</ruby> A"),
        ("press <button>save</button> or <x-key>tab</x-key>", "<x-key>TAB</x-key> OR <button>SAVE</button> PRESS"),
        (
            "<button>a b</button> <x-y><x-z>c d.</x-z><x-z>e</x-z></x-y>",
            "<button>B A</button> <x-y><x-z>D. C</x-z><x-z>E</x-z></x-y>",
        ),
        ("a b {% if c %}d e{% else %}f{% endif %}", "B A {% if c %}E D{% else %}F{% endif %}"),
        ("{{#if a}}b c{{/if}} d <% end %> e", "{{#if a}}C B{{/if}} D <% end %> E"),
        ("<code>{{</code> a <code>}}</code>", "<code>}}</code> A <code>{{</code>"),
        ("a&nbsp;b c", "C B&nbsp;A"),
        ("a b&nbsp; &nbsp;c d", "B A&nbsp; &nbsp;D C"),
        ("<a><i class=icon></i> go home</a>", "<a><i class=icon></i> HOME GO</a>"),
        ("<title>a <b> c</title>", "<title>C &lt;B&gt; A</title>"),
        ("<pre translate=yes>a b\n  c d</pre>", "<pre translate=yes>B A\n  D C</pre>"),
        ('<?xml version="1.0"?><script src="a"/>a b', '<?xml version="1.0"?><script src="a"/>B A'),
        ("a &#" + "1" * 5000 + ";", "\ufffd A"),
        ("a b <i", "B A <i"),
        *(
            (f"<p translate=no><b>a<{name}>b c", f"<p translate=no><b>a<{name}>C B")
            for name in ("article", "main", "nav")
        ),
        ("<td translate=no><div>a<td>b c", "<td translate=no><div>a<td>C B"),
        ("<li translate=no><ul><li>a b</ul><li>c d", "<li translate=no><ul><li>a b</ul><li>D C"),
    ],
)
def test_html_sentence_boundaries_follow_standard(source, expected):
    assert REVERSING_TRANSLATOR.translate(source, "html") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<textarea placeholder='a b'>c d</textarea>", "<textarea placeholder='B A'>c d</textarea>"),
        ("a <code title='b c'>d</code>", "<code title='C B'>d</code> A"),
        (
            '<meta name=description content="a b"><meta name=robots content="a b">',
            '<meta name=description content="B A"><meta name=robots content="a b">',
        ),
        ("<input type=reset value=a aria-label=b>", '<input type=reset value="A" aria-label="B">'),
        ('<a title="x&copy=2 &copy; y">', '<a title="Y © X&amp;COPY=2">'),
        ('<a title="a {{ f("b") }}">', '<a title="{{ f("b") }} A">'),
        ('<option> a\n"b" <option value=c>d', '<option value="a &quot;b&quot;"> "B" A <option value=c>D'),
        ("<option>1</option>", "<option>1</option>"),
        (
            "<html lang=en-GB xml:lang='en'><p lang=en>a<p lang=fr>b",
            "<html lang=de xml:lang='de'><p lang=de>A<p lang=fr>b",
        ),
        ('<html lang="{{ code }}">a', '<html lang="{{ code }}">A'),
    ],
)
def test_html_translates_visible_attributes(source, expected):
    assert REVERSING_TRANSLATOR.translate(source, "html") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b'<meta charset="latin1"><p id=\x92>a', b'<meta charset="latin1"><p id=\x92>T\xfcr'),
        (
            b'<!-- <meta charset="koi8-r"> --><p id=\xc3\xa9>a',
            b'<!-- <meta charset="koi8-r"> --><p id=\xc3\xa9>T\xc3\xbcr',
        ),
        (b'\xef\xbb\xbf<meta charset="latin1" \xc3\xa9>a', b'\xef\xbb\xbf<meta charset="latin1" \xc3\xa9>T\xc3\xbcr'),
        (b'<meta charset="utf-16">a', b'<meta charset="utf-16">T\xc3\xbcr'),
        (b"<html><p>a", b"<html><p>T&#252;r"),
        (b"<p>a", b"<p>T\xc3\xbcr"),
    ],
)
def test_html_file_is_read_and_written_in_declared_encoding(source, expected):
    assert WordTranslator(lambda words: [(0, "Tür")]).translate(source, "html") == expected
