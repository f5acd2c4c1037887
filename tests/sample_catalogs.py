"""Catalogs for tests: a sample of each format, and a writer and a reader that share no code with the formats."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import polib
import yaml
from fakes import REVERSING_TRANSLATOR
from fluent.syntax import ast, parse

from reordernat.formats.base import FormatOptions
from reordernat.formats.registry import load_format
from reordernat.translation.documents import translate_documents

CATALOG_SAMPLES = {
    "json": """{
  "menu": {"open": "open the <b>file</b>", "size": 3, "steps": ["first step", "second step"]},
  "files": "you have {n, plural, one {# file} other {# files}}",
  "@files": {"description": "kept"}
}
""",
    "yaml": """# A header
de:
  plain: one two  # A comment
  quoted: &name 'it''s %{name} here'
  alias: *name
  block: |
    first line
    second line
  steps: [one step, "two steps"]
""",
    "android": """<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- A comment -->
    <string name="a">it\\'s <b>very</b> <xliff:g id="n">%1$s</xliff:g> &amp; more</string>
    <string name="b" translatable="false">kept text</string>
    <plurals name="c">
        <item quantity="one">%d small file</item>
        <item quantity="other">%d small files</item>
    </plurals>
</resources>
""",
    "xliff": """<?xml version="1.0"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file original="a" source-language="en" datatype="plaintext">
    <body>
      <trans-unit id="a">
        <source>one <g id="1">two</g> <x id="2"/> three</source>
        <note>kept</note>
      </trans-unit>
    </body>
  </file>
</xliff>
""",
    "strings": '/* A header */\n\n/* A comment */\n"a" = "say \\"hello\\" to %@";\n'
    'b = "one\\ntwo three";\n"no value";\n',
    "xcstrings": """{
  "sourceLanguage" : "en",
  "strings" : {
    "open the file" : {

    },
    "kept text" : {
      "shouldTranslate" : false
    }
  },
  "version" : "1.0"
}
""",
    "properties": "# A header\n\na = open {0} now\nb:one \\\n    two\nc\\ d caf\\u00e9 menu\n",
    "fluent": """### A header

-brand = Acme
# A comment
a = open { -brand } now
    .title = one two
    .accesskey = o
b = you have { $n ->
    [one] one file
   *[other] { $n } files
}
""",
}


def translate_catalog(content, format, target_lang="de", translator=REVERSING_TRANSLATOR):
    options = FormatOptions(target_lang, source_lang="en")
    (output,) = translate_documents(translator, [content], load_format(format), options)
    return output


def escape_with_backslashes(value, special_characters):
    return re.sub(f"[{special_characters}\\\\]", r"\\\g<0>", value).replace("\n", "\\n")


def unescape_backslashes(value):
    def replace(match):
        return chr(int(match[1], 16)) if match[1] else {"n": "\n", "t": "\t"}.get(match[2], match[2])

    return re.sub(r"\\[uU](\w{4})|\\(.)", replace, value).encode("utf-16", "surrogatepass").decode("utf-16")


def write_android(messages):
    values = {key: escape(escape_with_backslashes(value, "'\"@?")) for key, value in messages.items()}
    lines = [f'    <string name="{key}">{value}</string>\n' for key, value in values.items()]
    return f"<resources>\n{''.join(lines)}</resources>\n"


def read_android(text):
    elements = list(ElementTree.fromstring(text))
    assert not any(re.search(r"^[@?]|['\"]", re.sub(r"\\.", "x", element.text or "")) for element in elements)
    return {element.get("name"): unescape_backslashes(element.text or "") for element in elements}


def write_xliff(messages):
    units = [
        f'  <trans-unit id="{key}">\n    <source>{escape(value)}</source>\n  </trans-unit>\n'
        for key, value in messages.items()
    ]
    return f'<xliff version="1.2"><file source-language="en"><body>\n{"".join(units)}</body></file></xliff>\n'


def read_xliff(text):
    return {unit.get("id"): unit.findtext("target") for unit in ElementTree.fromstring(text).iter("trans-unit")}


def write_xcstrings(messages):
    strings = {
        key: {"localizations": {"en": {"stringUnit": {"state": "translated", "value": value}}}}
        for key, value in messages.items()
    }
    return json.dumps({"sourceLanguage": "en", "strings": strings}, indent=2, separators=(",", " : "))


def read_xcstrings(text):
    strings = json.loads(text)["strings"]
    return {key: item["localizations"]["de"]["stringUnit"]["value"] for key, item in strings.items()}


def write_fluent(messages):
    values = {key: re.sub(r"[{}\[*.]", r'{"\g<0>"}', value) for key, value in messages.items()}
    return "".join(f"{key} = {value.replace('\n', '\n    ')}\n" for key, value in values.items())


def read_fluent(text):
    def format_pattern(pattern):
        return "".join(getattr(element, "expression", element).value for element in pattern.elements)

    entries = [entry for entry in parse(text).body if not isinstance(entry, ast.BaseComment)]
    return {entry.id.name: format_pattern(entry.value) for entry in entries}


def read_lines(pattern):
    def read(text):
        matches = [re.fullmatch(pattern, line) for line in text.splitlines() if line and line[0] not in "#/"]
        return {match[1]: unescape_backslashes(match[2]) for match in matches}

    return read


def write_po(messages):
    entries = [f'\nmsgctxt "{key}"\nmsgid "{polib.escape(value)}"\nmsgstr ""\n' for key, value in messages.items()]
    return 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=CHARSET\\n"\n' + "".join(entries)


class Codec(NamedTuple):
    suffix: str
    write: Callable[[dict[str, str]], str]
    """From the text of each key to a source file."""
    read: Callable[[str], dict[str, str]]
    """From a file that is translated into German to the text of each key."""


CODECS = {
    "json": Codec(".json", lambda messages: json.dumps(messages, indent=2, ensure_ascii=False) + "\n", json.loads),
    "yaml": Codec(
        ".yml", lambda messages: yaml.dump(messages, allow_unicode=True, sort_keys=False, width=30), yaml.safe_load
    ),
    "android": Codec(".xml", write_android, read_android),
    "xliff": Codec(".xlf", write_xliff, read_xliff),
    "strings": Codec(
        ".strings",
        lambda messages: "".join(
            f'"{key}" = "{escape_with_backslashes(value, '"')}";\n' for key, value in messages.items()
        ),
        read_lines(r'"(\w+)" = "((?:[^"\\]|\\.)*)";'),
    ),
    "xcstrings": Codec(".xcstrings", write_xcstrings, read_xcstrings),
    "properties": Codec(
        ".properties",
        lambda messages: "".join(f"{key}={escape_with_backslashes(value, '=')}\n" for key, value in messages.items()),
        read_lines(r"(\w+)=((?:[^\\]|\\.)*)"),
    ),
    "fluent": Codec(".ftl", write_fluent, read_fluent),
}
PO_CODEC = Codec(".po", write_po, lambda text: {entry.msgctxt: entry.msgstr for entry in polib.pofile(text)})
