"""EPUB 2 and 3. The content documents go through the HTML format."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from reordernat.errors import InputError
from reordernat.formats.base import Document, Format, FormatOptions
from reordernat.formats.html import HtmlFormat
from reordernat.formats.zip_package import Element, ZipPackage, serialize_xml
from reordernat.text.segment import Segment

_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_NCX = "{http://www.daisy.org/z3986/2005/ncx/}"
_ENCRYPTION_PART = "META-INF/encryption.xml"
_HTML_MEDIA_TYPES = ("application/xhtml+xml", "text/html")
_NCX_MEDIA_TYPE = "application/x-dtbncx+xml"
_HTML_FORMAT = HtmlFormat()


class _Skeleton(NamedTuple):
    package: ZipPackage
    html_documents: dict[str, Document[Any]]
    metadata_parts: list[str]
    """The package documents, and the tables of contents of EPUB 2."""
    target_lang: str | None


class EpubFormat(Format[_Skeleton]):
    def parse(self, content: str | bytes, options: FormatOptions) -> Document[_Skeleton]:
        package = ZipPackage(content, "epub")
        media_types = dict(_iter_manifest_items(package))
        _reject_encrypted_parts(package, [name for name in media_types if media_types[name] in _HTML_MEDIA_TYPES])
        html_documents, metadata_parts = {}, []
        for name, media_type in media_types.items():
            if media_type in _HTML_MEDIA_TYPES:
                html = package.read_part(name)
                try:
                    html_documents[name] = _HTML_FORMAT.parse(html, options._replace(encoding=None))
                except InputError as error:
                    raise error.with_filename(name) from None
            elif media_type in (None, _NCX_MEDIA_TYPE):
                metadata_parts.append(name)
        segments = [segment for document in html_documents.values() for segment in document.segments]
        for name in metadata_parts:
            segments += [Segment(element.text or "") for element in _find_text_elements(package.read_xml(name))]
        return Document(segments, _Skeleton(package, html_documents, metadata_parts, options.target_lang))

    def render(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> bytes:
        package, html_documents, metadata_parts, target_lang = document.skeleton
        if list(translations) == document.segments:
            return package.write({})
        remaining = iter(translations)
        parts = {
            name: cast(bytes, _HTML_FORMAT.render(html, list(islice(remaining, len(html.segments)))))
            for name, html in html_documents.items()
        }
        for name in metadata_parts:
            root = package.read_xml(name)
            for element in _find_text_elements(root):
                element.text = next(remaining).text
            if target_lang:
                _set_language(root, target_lang)
            parts[name] = serialize_xml(root)
        return package.write(parts)


def _iter_manifest_items(package: ZipPackage) -> Iterator[tuple[str, str | None]]:
    """Yield each package document with None, and each of its items that exists with its media type."""
    root_files = package.read_xml("META-INF/container.xml").iter("{*}rootfile")
    for package_name in dict.fromkeys(root_file.get("full-path", "") for root_file in root_files):
        if not package_name.lower().endswith(".pdf"):
            yield package_name, None
            for item in package.read_xml(package_name).iter("{*}item"):
                path = unquote(item.get("href", "").partition("#")[0])
                if (name := posixpath.normpath(posixpath.join(posixpath.dirname(package_name), path))) in package:
                    yield name, item.get("media-type", "")


def _reject_encrypted_parts(package: ZipPackage, names: Sequence[str]) -> None:
    """The same part also lists obfuscated fonts, which are copied."""
    if _ENCRYPTION_PART in package:
        references = package.read_xml(_ENCRYPTION_PART).iter("{*}CipherReference")
        if {unquote(reference.get("URI", "")) for reference in references}.intersection(names):
            raise InputError("the book's text is encrypted (DRM), so it cannot be translated")


def _find_text_elements(root: Element) -> list[Element]:
    elements = root.iter(f"{_DUBLIN_CORE}title", f"{_DUBLIN_CORE}description", f"{_NCX}text")
    return [
        element
        for element in elements
        if element.text and next(element.iterancestors(f"{_NCX}docAuthor"), None) is None
    ]


def _set_language(root: Element, language: str) -> None:
    """Readers choose hyphenation, dictionaries and speech by the first language of the book."""
    if (element := root.find(f".//{_DUBLIN_CORE}language")) is not None:
        element.text = language
    if (attribute := "{http://www.w3.org/XML/1998/namespace}lang") in root.attrib:
        root.set(attribute, language)
