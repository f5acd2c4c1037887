"""ICU MessageFormat, which includes Java's MessageFormat, in any string value."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from reordernat.errors import InputError
from reordernat.formats.base import FormatOptions
from reordernat.formats.markup import MarkupToken
from reordernat.formats.messages.message import Escape, Message
from reordernat.formats.messages.patterns import COUNT, create_text_token, parse_pattern
from reordernat.formats.messages.plurals import has_different_categories
from reordernat.formats.messages.selectors import (
    Pattern,
    Selector,
    adapt_plural_branches,
    check_selector_depth,
    expand_selectors,
)
from reordernat.text.segment import InlineCodeKind

_CODE_CHARACTER = "\0"
"""Stands for a code of the enclosing format, such as an XML element, while the message is parsed."""
_SELECTOR_START = re.compile(
    r"\{\s*+(?P<name>[\w.$-]++)\s*+,\s*+(?P<type>plural|selectordinal|select|choice)\s*+,"
    r"(?:\s*+offset:\s*+(?P<offset>\d{1,9}+))?"
)
_TYPED_ARGUMENT = re.compile(rf"{_SELECTOR_START.pattern}|\{{\s*+\w++\s*+,\s*+(?:number|date|time)\b[^{{}}]*+\}}")
_BRANCH_START = re.compile(r"\s*+(?P<key>[^\s{}\0]++)\s*+\{|\s*+\}")
_CHOICE_START = re.compile(r"\s*+(?P<key>-?[\d.∞]++\s*+[#<≤])")
_LEXEME = re.compile(r"''|'[{}#|](?:[^'\0]|'')*+'|\{\{[^{}\0]*+\}\}|\{[^{}\0]*+\}|[^'{}#|\0]++|.", re.DOTALL)
_SIMPLE_ARGUMENT = re.compile(r"(?<!\{)\{\w++(?:,[^{}]*+)?\}")
_APOSTROPHE_BEFORE_SYNTAX = re.compile(r"'(?=[{}#<|']|\Z)")


def parse_message(value: str | Sequence[MarkupToken], options: FormatOptions, escape: Escape = str) -> Message:
    """Return the message of a string value, with or without ICU syntax. `escape` is the file format's escaping."""
    tokens = [create_text_token(value)] if isinstance(value, str) else value
    text = "".join(token.value if token.is_text else _CODE_CHARACTER for token in tokens)
    if "{" not in text:
        return parse_pattern(tokens, escape)
    if not _SELECTOR_START.search(text):
        return _parse_without_selectors(tokens, text, escape)
    parser = _Parser(text, options, escape, tokens)
    pattern = parser.parse_pattern()
    message = expand_selectors(pattern, len(text) + sum(len(token.raw) for token in tokens), parser.parse_variant)
    return message._replace(is_restructured=parser.has_plurals and has_different_categories(options))


def iter_message_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Yield the range of each run of lines in `text` that has a valid argument with a type, such as `plural`."""
    offset = 0
    while match := _TYPED_ARGUMENT.search(text, offset):
        start = max(text.rfind("\n", offset, match.start()) + 1, offset)
        parser = _Parser(text, FormatOptions(), str, offset=start)
        try:
            parser.parse_pattern(terminators="\n")
        except InputError:
            offset = max(parser.offset, match.end())
        else:
            yield start, parser.offset
            offset = max(parser.offset, match.end())


def _parse_without_selectors(tokens: Sequence[MarkupToken], text: str, escape: Escape) -> Message:
    """Most libraries share the syntax `{name}`, and only some treat an apostrophe as a quote: suit both kinds."""
    if not _SIMPLE_ARGUMENT.search(text):
        return parse_pattern(tokens, escape)
    if "''" in text and "'" not in text.replace("''", ""):
        tokens = [token._replace(value=token.value.replace("''", "'")) if token.is_text else token for token in tokens]
        return parse_pattern(tokens, escape, lambda text: text.replace("'", "''"))
    if "'{" in text:
        return parse_pattern(tokens, escape)
    # Java would drop any apostrophe, so a source that has one is not for Java. ICU would read `'{` as a quote.
    apostrophe = _APOSTROPHE_BEFORE_SYNTAX if "'" in text else re.compile("'")
    return parse_pattern(tokens, escape, partial(apostrophe.sub, "’"))


class _Parser:
    def __init__(
        self, text: str, options: FormatOptions, escape: Escape, tokens: Sequence[MarkupToken] = (), offset: int = 0
    ) -> None:
        self.offset = offset
        self.has_plurals = False
        self._text, self._options, self._escape = text, options, escape
        self._codes = (token for token in tokens if not token.is_text)
        self._doubles_apostrophes = False

    def parse_pattern(self, terminators: str = "", plural: str | None = None, depth: int = 0) -> Pattern:
        """Parse up to one of `terminators`. `plural` is the expression of the innermost enclosing plural selector."""
        check_selector_depth(depth)
        elements: list[MarkupToken | Selector] = []
        text = self._text
        while self.offset < len(text) and text[self.offset] not in terminators:
            if match := _SELECTOR_START.match(text, self.offset):
                elements.append(self._parse_selector(match, plural, depth + 1))
                continue
            lexeme = self._read_lexeme(terminators)
            if lexeme == _CODE_CHARACTER:
                elements.append(next(self._codes, create_text_token(lexeme)))
            elif lexeme == "#" and plural:
                elements.append(MarkupToken(InlineCodeKind.OBJECT, plural, _CODE_CHARACTER))
            elif plural and lexeme == f"{{{plural.partition(',')[0]}}}":  # Flutter has no `#`.
                elements.append(MarkupToken(InlineCodeKind.OBJECT, self._escape(lexeme), COUNT))
            elif lexeme == "''":
                self._doubles_apostrophes = True
                elements.append(create_text_token("'"))
            elif lexeme.startswith("'") and len(lexeme) > 1:
                elements.append(MarkupToken(InlineCodeKind.OBJECT, self._escape(lexeme)))
            elif lexeme in "{}":
                raise self._create_error(f"{lexeme!r} has no counterpart")
            else:
                elements.append(create_text_token(lexeme))
        return elements

    def _read_lexeme(self, terminators: str) -> str:
        match = _LEXEME.match(self._text, self.offset)
        assert match
        lexeme = match[0]
        if lexeme[0] == "'" and len(lexeme) > 2 and lexeme[1] in "#|" and "}" in lexeme:
            lexeme = "'"  # `#` and `|` start a quotation only in some contexts, so do not let it hide a brace.
        elif "\n" in terminators and "\n" in lexeme and lexeme[0] not in "{'":
            lexeme = lexeme[: lexeme.index("\n")]
        self.offset += len(lexeme)
        return lexeme

    def _parse_selector(self, start: re.Match[str], plural: str | None, depth: int) -> Selector:
        self.offset = start.end()
        expression = f"{start['name']}, {start['type']},{f' offset:{start["offset"]}' if start['offset'] else ''}"
        if start["type"] == "choice":
            return Selector(f"{start['name']},choice,", self._parse_choices(depth), self._join_choices)
        is_plural = start["type"] != "select"
        branches: dict[str, Pattern] = {}
        while (match := _BRANCH_START.match(self._text, self.offset)) and match["key"]:
            self.offset = match.end()
            branch = self.parse_pattern("}", expression if is_plural else plural, depth)
            kinds = [element.kind for element in branch if isinstance(element, MarkupToken)]
            if kinds.count(InlineCodeKind.START) != kinds.count(InlineCodeKind.END):
                raise self._create_error(f"an element crosses the end of the branch {match['key']!r}")
            branches.setdefault(match["key"], branch)
            self.offset += 1
        if not match or not branches or self.offset > len(self._text):
            raise self._create_error(f"expected a branch such as 'other {{...}}' or '}}' in {{{expression} ...}}")
        self.offset = match.end()
        if not is_plural:
            return Selector(expression, branches, self._join_branches)
        self.has_plurals = True
        is_ordinal, offset = start["type"] == "selectordinal", int(start["offset"] or 0)
        adapted = adapt_plural_branches(branches, self._options, exact_prefix="=", is_ordinal=is_ordinal, offset=offset)
        return Selector(expression, adapted, self._join_branches)

    def _parse_choices(self, depth: int) -> dict[str, Pattern]:
        branches = {}
        while match := _CHOICE_START.match(self._text, self.offset):
            self.offset = match.end()
            branches[match["key"]] = self.parse_pattern("|}", None, depth)
            self.offset += 1
            if self._text[self.offset - 1 : self.offset] == "}":
                return branches
        raise self._create_error("expected a choice such as '1#one file'")

    def _create_error(self, reason: str) -> InputError:
        return InputError(f"not valid ICU MessageFormat at character {self.offset} of the message: {reason}")

    def _join_branches(self, selector: Selector, texts: list[str]) -> str:
        branches = (f" {self._escape(key)} {{{text}}}" for key, text in zip(selector.branches, texts, strict=True))
        return f"{{{selector.expression}{''.join(branches)}}}"

    def _join_choices(self, selector: Selector, texts: list[str]) -> str:
        branches = (self._escape(key) + text for key, text in zip(selector.branches, texts, strict=True))
        return f"{{{selector.expression}{'|'.join(branches)}}}"

    def parse_variant(self, tokens: list[MarkupToken], selector: Selector | None) -> Message:
        expression = selector.expression if selector else ""
        tokens = [
            MarkupToken(InlineCodeKind.OBJECT, _format_count(token.raw, expression), COUNT)
            if not token.is_text and token.value == _CODE_CHARACTER
            else token
            for token in tokens
        ]
        return parse_pattern(tokens, self._escape, partial(self._escape_text, expression))

    def _escape_text(self, expression: str, text: str) -> str:
        if expression.endswith("choice,"):  # Java parses a choice twice, and removes quotes each time.
            return re.sub("[#<≤]+", r"'\g<0>'", text.replace("'", "’"))
        # Some libraries implement no quoting, and the typographic apostrophe needs none.
        text = text.replace("'", "''") if self._doubles_apostrophes else _APOSTROPHE_BEFORE_SYNTAX.sub("’", text)
        return text if not expression or expression.endswith("select,") else re.sub("#+", r"'\g<0>'", text)


def _format_count(plural: str, enclosing_expression: str) -> str:
    """Return the equivalent of a `#` of the selector `plural`, which means that count only directly inside it."""
    if plural == enclosing_expression:
        return "#"
    return f"{{{plural} other {{#}}}}" if "offset:" in plural else f"{{{plural.partition(',')[0]}, number}}"
