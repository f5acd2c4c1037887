"""The DOCX format. Its segments are the paragraphs and image descriptions of each part that has text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import langcodes
from lxml import etree

from reordernat.errors import InputError
from reordernat.formats.base import Document, Format, FormatOptions
from reordernat.formats.docx.paragraph import Paragraph
from reordernat.formats.zip_package import Element, ZipPackage, serialize_xml
from reordernat.text.segment import Segment

_OTHER_APPLICATION = re.compile(r"spreadsheetml|presentationml|ms-excel|ms-powerpoint|ms-visio")
_TEXT_CONTENT_TYPE = re.compile(r"wordprocessingml\.(?:header|footer|footnotes|endnotes|comments|styles)\+xml")
_LANGUAGE_ATTRIBUTES = dict.fromkeys(("Hans", "Hant", "Jpan", "Kore"), "eastAsia") | dict.fromkeys(
    ("Arab", "Hebr"), "bidi"
)
"""A run has a language for each of three groups of scripts. The attribute for all other scripts is `val`."""


class _Skeleton(NamedTuple):
    """The parts are parsed again for rendering, which changes their trees."""

    package: ZipPackage
    part_names: list[str]
    target_lang: str | None


class _Description(NamedTuple):
    """The alternative text of an image."""

    element: Element
    attribute: str
    segment: Segment

    def replace_content(self, translation: Segment) -> None:
        self.element.set(self.attribute, translation.text)


class DocxFormat(Format[_Skeleton]):
    def parse(self, content: str | bytes, options: FormatOptions) -> Document[_Skeleton]:
        package = ZipPackage(content, "docx")
        names = _find_text_parts(package)
        segments = [unit.segment for name in names for unit in _iter_units(package.read_xml(name))]
        return Document(segments, _Skeleton(package, names, options.target_lang))

    def render(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> bytes:
        package, names, target_lang = document.skeleton
        if list(translations) == document.segments:
            return package.write({})
        remaining = iter(translations)
        parts = {}
        for name in names:
            root = package.read_xml(name)
            for unit in _iter_units(root):
                if (translation := next(remaining)) != unit.segment:
                    unit.replace_content(translation)
            if target_lang:
                _set_proofing_language(root, target_lang)
            parts[name] = serialize_xml(root)
        return package.write(parts)


def _find_text_parts(package: ZipPackage) -> list[str]:
    """Return the names of the parts that have text or a proofing language, with the main part first."""
    content_types = {
        override.get("PartName", "").lstrip("/"): override.get("ContentType", "")
        for override in package.read_xml("[Content_Types].xml").iter("{*}Override")
    }
    main_names = [
        relationship.get("Target", "").lstrip("/")
        for relationship in package.read_xml("_rels/.rels").iter("{*}Relationship")
        if relationship.get("Type", "").endswith("/officeDocument")
    ]
    if not main_names or _OTHER_APPLICATION.search(content_types.get(main_names[0], "")):
        raise InputError("not a valid docx file: its main part is not a Word document")
    other_names = (name for name in content_types if _TEXT_CONTENT_TYPE.search(content_types[name]) and name in package)
    return list(dict.fromkeys([main_names[0], *other_names]))


def _iter_units(root: Element) -> Iterator[Paragraph | _Description]:
    namespace = f"{{{etree.QName(root).namespace}}}"  # Transitional and Strict documents differ in it.
    for element in list(root.iter(f"{namespace}p", "{*}docPr")):
        if element.tag == f"{namespace}p":
            if (paragraph := Paragraph(element, namespace)).is_translatable:
                yield paragraph
        else:
            for attribute in ("title", "descr"):
                if text := element.get(attribute):
                    yield _Description(element, attribute, Segment(text))


def _set_proofing_language(root: Element, target_lang: str) -> None:
    """Without this, the spelling checker marks every translated word."""
    if not langcodes.tag_is_valid(target_lang):
        return
    language = langcodes.get(target_lang).maximize()
    namespace = f"{{{etree.QName(root).namespace}}}"
    attribute = namespace + _LANGUAGE_ATTRIBUTES.get(language.script or "", "val")
    for element in root.iter(f"{namespace}lang"):
        element.set(attribute, f"{language.language}-{language.territory}")
