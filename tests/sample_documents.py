"""A sample of each format. The tests in formats/test_registry.py and test_fuzz.py apply to every one."""

from sample_catalogs import CATALOG_SAMPLES
from sample_packages import create_docx, create_epub

HTML = """\ufeff<!DOCTYPE html>\r\n<html><head><title>a title</title><style>p > a { }</style></head>
<BODY class=x><!-- note --><p>one&nbsp;<B>two <i>three</b> four</i><br/>a &lt; b & c<p translate=no>kept
<a href="{{ url }}" title='it&#39;s'>{% if a < b %} x</a></ ><![CDATA[x]]><script>if (a<b) "</p>"</script> end &amp"""
SRT = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>this runs\r\nover</i>\r\n\r\n2\r\n00:00:02,100 --> 00:00:03,000 X1:4\r\n<b>two</b> cues.\r\n\r\n3\r\n00:00:09,000 --> 00:00:10,000\r\n- who?\r\n- me now\r\n1999"  # noqa: E501
VTT = "WEBVTT title\n\nSTYLE\n::cue { color: red }\n\nNOTE a\nnote\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann>a &lt;b&gt; <c.x>c</c> d.\n"  # noqa: E501
PO = """# A comment
msgid ""
msgstr ""
"Project-Id-Version: x\\n"
"Language: de\\n"
"Content-Type: text/plain; charset=UTF-8\\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\\n"

#: a.py:1
msgid "done"
msgstr ""
"fer"
"tig"

#, fuzzy
msgid "unsure"
msgstr "unsicher"

#: a.py:2
#, python-format
msgctxt "menu"
msgid "%d cat"
msgid_plural "%d cats"
msgstr[0] ""
msgstr[1] ""

#| msgid "old"
msgid ""
"the \\"dog\\" "
"sees"
msgstr ""

#~ msgid "gone"
#~ msgstr ""
"""
SAMPLES = {"text": "\ufeffone two.\r\n\r\n  three\tfour", "html": HTML, "srt": SRT, "vtt": VTT, "po": PO}
SAMPLES |= {
    "markdown": "---\ntitle: a title\n---\n# one\n\n> two *three*\n> [four](/a)\n\n    code\n",
    "paragraphs": "> one two\r\n> three.\r\n\r\n  four",
    "csv": 'one\r\n"two, three"\r\n',
    "tsv": "one\ntwo, three\n",
    "docx": create_docx("<w:p><w:r><w:t>one two</w:t></w:r></w:p>"),
    "epub": create_epub("<p>one two</p>"),
}
SAMPLES |= CATALOG_SAMPLES
