"""The table of formats, which the Python API, the command line and the server all read."""

from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any, NamedTuple

from reordernat.errors import SettingsError, UnsupportedFormatError
from reordernat.fileio.lines import get_content_suffix
from reordernat.formats.base import Format


class FormatEntry(NamedTuple):
    class_path: str
    """`module:Class` in this package. The module is imported on first use, to keep it out of a cold start."""
    suffixes: tuple[str, ...]
    """The file suffixes that select the format, in lower case."""
    is_zip_package: bool = False


PLAIN_TEXT = "text"
FORMATS = {
    PLAIN_TEXT: FormatEntry("plain:PlainTextFormat", (".txt",)),
    "html": FormatEntry("html:HtmlFormat", (".html", ".htm", ".xhtml")),
    "srt": FormatEntry("subtitles:SrtFormat", (".srt",)),
    "vtt": FormatEntry("subtitles:WebVttFormat", (".vtt",)),
    "po": FormatEntry("catalogs.po:PoCatalogFormat", (".po", ".pot")),
    "markdown": FormatEntry("markdown.document:MarkdownFormat", (".md", ".markdown")),
    "paragraphs": FormatEntry("paragraphs:ParagraphsFormat", ()),
    "csv": FormatEntry("delimited:CsvFormat", (".csv",)),
    "tsv": FormatEntry("delimited:TsvFormat", (".tsv",)),
    "docx": FormatEntry("docx.document:DocxFormat", (".docx",), is_zip_package=True),
    "epub": FormatEntry("epub:EpubFormat", (".epub",), is_zip_package=True),
    "json": FormatEntry("catalogs.json:JsonFormat", (".json", ".arb")),
    "yaml": FormatEntry("catalogs.yaml:YamlFormat", (".yml", ".yaml")),
    "android": FormatEntry("catalogs.android:AndroidFormat", (".xml",)),
    "xliff": FormatEntry("catalogs.xliff:XliffFormat", (".xlf", ".xliff")),
    "strings": FormatEntry("catalogs.apple_strings:AppleStringsFormat", (".strings",)),
    "xcstrings": FormatEntry("catalogs.xcstrings:StringCatalogFormat", (".xcstrings",)),
    "properties": FormatEntry("catalogs.properties:PropertiesFormat", (".properties",)),
    "fluent": FormatEntry("catalogs.fluent:FluentFormat", (".ftl",)),
}

_UNSUPPORTED_SUFFIXES = {
    "PDF": ".pdf",
    "binary Office": ".doc .xls .ppt",
    "Excel": ".xlsx .xlsm",
    "PowerPoint": ".pptx",
    "OpenDocument": ".odt .ods .odp .fodt",
    "RTF": ".rtf",
    "reStructuredText": ".rst",
    "AsciiDoc": ".adoc .asciidoc",
    "LaTeX": ".tex .bib",
    "MDX": ".mdx",
    "Org": ".org",
    "Jupyter": ".ipynb",
    "TOML": ".toml",
    "INI": ".ini .cfg .conf .desktop",
    "JSON Lines": ".jsonl .ndjson",
    "JSON5": ".json5 .jsonc",
    ".NET resource": ".resx .resw .xaml",
    "Qt Linguist or TypeScript": ".ts",
    "property list": ".plist .stringsdict",
    "Interface Builder": ".xib .storyboard",
    "translation memory": ".tmx .tbx .sdlxliff",
    "compiled catalog": ".mo .gmo .qm",
    "SubStation Alpha": ".ass .ssa",
    "timed text": ".ttml .dfxp .sbv .sub",
    "XML": ".svg .dita .ditamap .rss .atom .xsl .xsd",
    "e-mail": ".eml .mbox .msg",
    "source code": ".py .js .mjs .jsx .tsx .vue .svelte .php .rb .java .swift .go .rs .cpp .css .scss .sql",
    "archive": ".zip .tar .tgz .bz2 .xz .zst .7z .jar",
    "image": ".png .jpg .jpeg .gif .webp",
}
"""Files that plain text translation would damage. Most suffixes that are language codes, as `.pl` is, are left out."""


def list_suffixes() -> list[str]:
    return [suffix for entry in FORMATS.values() for suffix in entry.suffixes]


def get_format_name(path: PurePath) -> str:
    """Return the format that the suffix of `path` selects, ignoring `.gz`. An unknown suffix means plain text."""
    suffix = get_content_suffix(path)
    for name, entry in FORMATS.items():
        if suffix in entry.suffixes:
            return name
    for description, suffixes in _UNSUPPORTED_SUFFIXES.items():
        if suffix in suffixes.split():
            raise UnsupportedFormatError(
                f"{path}: {description} files ({suffix}) are not supported; if this one is plain text, "
                f"set format to {PLAIN_TEXT!r}",
                parameter="format",
            )
    return PLAIN_TEXT


@cache
def load_format(name: str) -> Format[Any]:
    if name not in FORMATS:
        raise SettingsError(f"format={name!r} must be one of {', '.join(FORMATS)}", parameter="format")
    return resolve_name(f"{__package__}.{FORMATS[name].class_path}")()
