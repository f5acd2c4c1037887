"""Fluent. Mozilla's parser supplies the offsets, and a select expression is expanded as in ICU MessageFormat."""

import re
from collections.abc import Iterator
from functools import partial

from fluent.syntax import FluentParser, ast

from reordernat.errors import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import CatalogFormat
from reordernat.formats.catalogs.entries import Entry, Field, create_root, create_syntax_error, get_newline
from reordernat.formats.markup import MarkupToken
from reordernat.formats.messages.message import Message
from reordernat.formats.messages.patterns import COUNT, create_text_token, parse_pattern
from reordernat.formats.messages.plurals import CATEGORIES, has_different_categories
from reordernat.formats.messages.selectors import (
    Pattern,
    Selector,
    adapt_plural_branches,
    check_selector_depth,
    expand_selectors,
)
from reordernat.text.segment import InlineCodeKind

_INDENT = "    "
_CODE_ATTRIBUTE = re.compile(
    r".*(?:accesskey|keycode|commandkey|shortcut).*|key|style|href|src|id|class", re.IGNORECASE
)
_SPECIAL_LINE_START = re.compile(r"(?m)^( *)([\[*.])")
_VARIABLE = re.compile(r"\$[\w-]+")


class FluentFormat(CatalogFormat):
    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        try:
            resource = FluentParser().parse(text)
        except RecursionError:
            raise InputError("not valid Fluent: placeables are nested too deeply") from None
        newline = get_newline(text)
        entries = []
        for node in resource.body:
            if isinstance(node, ast.Junk):
                annotation = node.annotations[0]
                raise create_syntax_error(text, _get_span(annotation)[0], f"not valid Fluent: {annotation.message}")
            if isinstance(node, ast.Message | ast.Term):
                entries.append(_build_entry(text, node, newline, options))
        return create_root(text, entries)


def _get_span(node: ast.SyntaxNode) -> tuple[int, int]:
    assert node.span
    return node.span.start, node.span.end


def _build_entry(text: str, node: ast.Message | ast.Term, newline: str, options: FormatOptions) -> Entry:
    is_term = isinstance(node, ast.Term)
    start = _get_span(node.id)[0] - is_term
    # The attributes of a term are private: they hold grammatical properties for selectors.
    attributes = [] if is_term else [item for item in node.attributes if not _CODE_ATTRIBUTE.fullmatch(item.id.name)]
    fields = []
    for owner, indentation in [(node, _INDENT), *((attribute, 2 * _INDENT) for attribute in attributes)]:
        if owner.value:
            pattern = owner.value
            value_start = text.index("=", _get_span(owner.id)[1]) + 1
            parser = _PatternParser(text, options, newline + indentation)
            value_end = _trim_end(text, value_start, _get_span(pattern)[1])
            fields.append(Field(value_start, value_end, partial(parser.parse_message, pattern)))
    comment_start, end = _get_span(node)
    end = _trim_end(text, start, end)
    value = " ".join(text[start:end].partition("=")[2].split())
    return Entry("-" * is_term + node.id.name, start, end, value, fields, comment_start=comment_start or None)


def _trim_end(text: str, start: int, end: int) -> int:
    return start + len(text[start:end].rstrip(" \r\n"))


class _PatternParser:
    def __init__(self, text: str, options: FormatOptions, line_start: str) -> None:
        self._text, self._options, self._line_start = text, options, line_start
        self._has_plurals = False

    def parse_message(self, node: ast.Pattern) -> Message:
        start, end = _get_span(node)
        message = expand_selectors(list(self._iter_elements(node, "", 0)), end - start, _parse_variant)
        is_restructured = self._has_plurals and has_different_categories(self._options)
        return message.wrap(partial(_indent_value, self._line_start))._replace(is_restructured=is_restructured)

    def _iter_elements(self, node: ast.Pattern, count_variable: str, depth: int) -> Iterator[MarkupToken | Selector]:
        check_selector_depth(depth)
        for element in node.elements:
            if isinstance(element, ast.TextElement):
                yield create_text_token(element.value)
            elif isinstance(element.expression, ast.SelectExpression):
                yield self._parse_selector(element.expression, count_variable, depth + 1)
            else:
                raw = self._get_source(element)
                is_count = count_variable in _VARIABLE.findall(raw)[:1] or raw.strip("{} ") == "$count"
                yield MarkupToken(InlineCodeKind.OBJECT, raw, COUNT if is_count else "")

    def _get_source(self, node: ast.SyntaxNode) -> str:
        start, end = _get_span(node)
        source = self._text[start:end].rstrip()
        return source if "->" in source else " ".join(line.strip() for line in source.split("\n"))

    def _parse_selector(self, node: ast.SelectExpression, count_variable: str, depth: int) -> Selector:
        expression = self._get_source(node.selector)
        keys = [item.key.name if isinstance(item.key, ast.Identifier) else item.key.value for item in node.variants]
        default_key = next(key for key, variant in zip(keys, node.variants, strict=True) if variant.default)
        is_plural = expression.startswith(("$", "NUMBER")) and all(k in CATEGORIES or not k[0].isalpha() for k in keys)
        if is_plural and (match := _VARIABLE.search(expression)):
            count_variable = match[0]
        branches: dict[str, Pattern] = {}
        for key, variant in zip(keys, node.variants, strict=True):
            branches.setdefault(key, list(self._iter_elements(variant.value, count_variable, depth)))
        if is_plural and (default_key == "other" or default_key in CATEGORIES):
            self._has_plurals = True
            branches.setdefault("other", branches[default_key])
            is_ordinal = "ordinal" in expression
            adapted = adapt_plural_branches(branches, self._options, exact_prefix="", is_ordinal=is_ordinal)
            return Selector(expression, adapted, partial(_join_variants, "other"))
        return Selector(expression, branches, partial(_join_variants, default_key))


def _parse_variant(tokens: list[MarkupToken], selector: Selector | None) -> Message:
    return parse_pattern(tokens, escape_text=_escape_braces).wrap(_escape_line_starts)


def _escape_braces(text: str) -> str:
    return re.sub(r"[{}]", r'{"\g<0>"}', text)


def _escape_line_starts(text: str) -> str:
    """Escape what would start a variant or an attribute, if the text is a block."""
    return _SPECIAL_LINE_START.sub(r'\1{"\2"}', text) if "\n" in text else text or '{""}'


def _indent_value(line_start: str, text: str) -> str:
    """Return what follows `=` or a variant's key: the text on the same line or, if it has several, as a block."""
    if "\n" not in text:
        return f" {text}"
    return "".join(line_start + line if line else line_start.rstrip(" ") for line in text.split("\n"))


def _join_variants(default_key: str, selector: Selector, texts: list[str]) -> str:
    lines = [f"{{ {selector.expression} ->"]
    for key, text in zip(selector.branches, texts, strict=True):
        prefix = ("*" if key == default_key else "").rjust(len(_INDENT))
        lines.append(f"{prefix}[{key}]" + _indent_value("\n" + 2 * _INDENT, text))
    return "\n".join([*lines, "}"])
