"""XLIFF 1.x and 2.x. A missing or empty target is filled, and marked for review."""

import re
from collections.abc import Iterator
from functools import partial

from reordernat.errors import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import check_language
from reordernat.formats.catalogs.entries import Entry, Field, get_leading_whitespace, get_newline
from reordernat.formats.catalogs.xml_parser import (
    XmlCatalogFormat,
    XmlKind,
    XmlNode,
    escape_xml,
    iter_commented_elements,
    parse_xml,
    serialize_content,
    set_attribute,
)
from reordernat.formats.edits import Edit
from reordernat.formats.markup import MarkupToken
from reordernat.formats.messages.icu import parse_message
from reordernat.formats.messages.message import Message, create_constant
from reordernat.formats.messages.patterns import SEPARATOR, create_text_token
from reordernat.languages import get_primary_subtag
from reordernat.text.segment import InlineCodeKind

_CONTAINERS = ("file", "body", "group")
_UNITS = ("trans-unit", "unit")
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_REVIEW_STATE_1 = "needs-review-translation"
_REVIEW_STATE_2 = "translated"
"""XLIFF 2 has no state that requests a review, but this one precedes `reviewed`."""
_REVIEW_SUBSTATE_2 = "reordernat:needs-review"
_START_CODES, _END_CODES = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")


class XliffFormat(XmlCatalogFormat):
    is_bilingual = True

    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        root = parse_xml(text)
        if root.local_name != "xliff":
            raise InputError(f"not an XLIFF file: the root element is <{root.name}>, not <xliff>")
        builder = _EntryBuilder(text, options, is_version_2=root.attributes.get("version", "").startswith("2"))
        container = builder.build_container(root, "", is_translatable=True)
        return container._replace(start=0, end=len(text), structure_edits=builder.structure_edits)


class _EntryBuilder:
    def __init__(self, text: str, options: FormatOptions, *, is_version_2: bool) -> None:
        self.structure_edits: list[Edit] = []
        self._text, self._options, self._is_version_2 = text, options, is_version_2
        self._source_lang = self._target_lang = ""
        self._newline = get_newline(text)

    def build_container(self, element: XmlNode, name: str, *, is_translatable: bool) -> Entry:
        if element.local_name == ("xliff" if self._is_version_2 else "file"):
            self._read_languages(element)
        # Tools derive the name of a file element from a path, so it is ignored unless there are several.
        has_one_file = len(element.find_elements("file")) == 1
        children = []
        for child, comment_start in iter_commented_elements(self._text, element):
            is_child_translatable = _is_translatable(child, default=is_translatable)
            if child.local_name in _CONTAINERS:
                child_name = "" if has_one_file else child.attributes.get("original") or child.attributes.get("id", "")
                children.append(self.build_container(child, child_name, is_translatable=is_child_translatable))
            elif child.local_name in _UNITS:
                children.append(self._build_unit(child, is_child_translatable)._replace(comment_start=comment_start))
        content_length = len(self._text[element.content_start : element.content_end].rstrip())
        body_start = None if element.is_self_closing else element.content_start + content_length
        return Entry(name, element.start, element.end, children=children, body_start=body_start)

    def _read_languages(self, element: XmlNode) -> None:
        """Check the declared languages, and declare the target's if it is missing or repeats the source's."""
        names = ("srcLang", "trgLang") if self._is_version_2 else ("source-language", "target-language")
        self._source_lang, self._target_lang = (element.attributes.get(name, "") for name in names)
        check_language(self._source_lang, self._options.source_lang, "source")
        if self._target_lang and not self._is_source_lang(self._target_lang):
            check_language(self._target_lang, self._options.target_lang, "target")
        elif self._options.target_lang:
            code = self._options.target_lang.replace("_", "-")
            self.structure_edits.append(set_attribute(self._text, element, names[1], code))

    def _is_source_lang(self, code: str | None) -> bool:
        return bool(code) and get_primary_subtag(code or "") == get_primary_subtag(self._source_lang)

    def _build_unit(self, unit: XmlNode, is_translatable: bool) -> Entry:
        source_texts, target_texts = [], []
        fields_by_is_missing: dict[bool, list[Field]] = {True: [], False: []}
        for parent in unit.find_elements("segment") if self._is_version_2 else [unit]:
            if not (sources := parent.find_elements("source", "seg-source")):
                continue
            source, target = sources[-1], next(iter(parent.find_elements("target")), None)
            source_text, target_text = serialize_content(source), serialize_content(target) if target else ""
            state = (parent if self._is_version_2 or not target else target).attributes.get("state", "")
            if target and target_text and self._is_source_lang(target.attributes.get("xml:lang")):
                source, source_text, target_text = target, target_text, ""
            elif target_text == source_text and state in _UNTRANSLATED_STATES:
                target_text = ""
            elif target and target_text and is_translatable:
                # The catalog of the source language has its text in the targets. Label them, to be translated.
                is_copy = not self._target_lang and not state and target_text == source_text
                if (is_copy or self._is_source_lang(self._target_lang)) and self._source_lang:
                    self.structure_edits.append(set_attribute(self._text, target, "xml:lang", self._source_lang))
            source_texts.append(source_text)
            target_texts.append(target_text and f"{state} {target_text}")
            if is_translatable and source_text:
                preserves_space = any(node.attributes.get("xml:space") == "preserve" for node in (unit, source))
                fields_by_is_missing[not target_text] += self._iter_fields(parent, source, target, preserves_space)
        notes = [note for parent in (unit, *unit.find_elements("notes")) for note in parent.find_elements("note")]
        return Entry(
            unit.attributes.get("id", ""),
            unit.start,
            unit.end,
            value="\n".join(target_texts) if any(target_texts) else None,
            fields=fields_by_is_missing[True] or fields_by_is_missing[False],
            is_incomplete=bool(fields_by_is_missing[True]),
            source="\n".join(source_texts),
            notes="\n".join(serialize_content(note) for note in [*notes, *unit.find_elements("alt-trans")]),
        )

    def _iter_fields(
        self, parent: XmlNode, source: XmlNode, target: XmlNode | None, preserves_space: bool
    ) -> Iterator[Field]:
        text = self._text
        name = source.name.removesuffix(source.local_name) + "target"
        attributes = "" if self._is_version_2 else f' state="{_REVIEW_STATE_1}"'
        if "xml:space" in source.attributes and preserves_space:
            attributes += ' xml:space="preserve"'
        if target and target.attributes.get("order", "").isdecimal():
            attributes += f' order="{target.attributes["order"]}"'
        start_tag = f"{'' if target else get_leading_whitespace(text, source.start)}<{name}{attributes}>"

        def parse_target() -> Message:
            message = parse_message(list(_iter_tokens(text, source, preserves_space)), self._options, self._escape)
            return message.wrap(lambda content: f"{start_tag}{content}</{name}>")._replace(is_restructured=True)

        if self._is_version_2:
            for attribute, value in (("state", _REVIEW_STATE_2), ("subState", _REVIEW_SUBSTATE_2)):
                start, end, replacement = set_attribute(text, parent, attribute, value)
                yield Field(start, end, partial(_create_replacement, replacement))
        yield Field(target.start if target else source.end, target.end if target else source.end, parse_target)

    def _escape(self, text: str) -> str:
        return escape_xml(text).replace("\n", self._newline)


def _create_replacement(text: str) -> Message:
    return create_constant(text)._replace(is_restructured=True)


def _is_translatable(element: XmlNode, *, default: bool) -> bool:
    is_protected = element.attributes.get("mtype") == "protected"
    return not is_protected and {"yes": True, "no": False}.get(element.attributes.get("translate", ""), default)


def _iter_tokens(text: str, element: XmlNode, preserves_space: bool) -> Iterator[MarkupToken]:
    for node in element.children:
        raw, attributes = text[node.start : node.end], node.attributes
        identifier = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
        if node.kind in (XmlKind.TEXT, XmlKind.CDATA):
            # A line break that is followed by indentation is the layout of the file, not part of the text.
            yield create_text_token(node.text if preserves_space else re.sub(r"\n[ \t]++", " ", node.text))
        elif node.kind is XmlKind.COMMENT:
            continue
        elif node.local_name in ("g", "pc", "mrk") and node.children and _is_translatable(node, default=True):
            name = SEPARATOR if attributes.get("mtype") == "seg" else node.name
            yield MarkupToken(InlineCodeKind.START, text[node.start : node.content_start], name)
            yield from _iter_tokens(text, node, preserves_space)
            yield MarkupToken(InlineCodeKind.END, text[node.content_end : node.end], name)
        elif node.local_name in _START_CODES + _END_CODES:
            kind = InlineCodeKind.START if node.local_name in _START_CODES else InlineCodeKind.END
            yield MarkupToken(kind, raw, f"id={identifier}")
        elif node.local_name == "x" and (match := _ANGULAR_TAG.fullmatch(identifier)):
            yield MarkupToken(InlineCodeKind.START if match[1] == "START" else InlineCodeKind.END, raw, match[2])
        else:
            is_line_break = attributes.get("ctype") == "lb" or attributes.get("subType") == "xlf:lb"
            yield MarkupToken(InlineCodeKind.OBJECT, raw, SEPARATOR * is_line_break)
