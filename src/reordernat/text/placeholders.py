"""Placeholders: the parts of a text that are copied to the translation, and that a model reads as one token."""

import re
import string
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from enum import IntEnum
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import regex

from reordernat.constants import PLACEHOLDERS
from reordernat.text.characters import DIRECTION_MARKS, INVISIBLE_CHARACTERS, SIGNS, WORD_CHARACTER
from reordernat.text.segment import OBJECT_CHARACTER


class PlaceholderType(IntEnum):
    """All that a model is told about a placeholder's content."""

    NAME = 0
    NUMBER = 1
    SYMBOL = 2

    def get_token_id(self, *, has_leading_space: bool) -> int:
        return PLACEHOLDERS[2 * self + has_leading_space]


class Placeholder(NamedTuple):
    start: int
    end: int
    kind: PlaceholderType
    text: str
    """The text to write in the translation."""
    is_ordered: bool = False
    """Whether it must keep its source order among the other ordered placeholders, as `%s` must."""
    is_code: bool = False
    """Whether it is code, markup or an address. No glossary term includes it, and quotes around it stay straight."""
    is_term: bool = False
    """Whether it is a glossary term."""
    is_opening: bool = False
    """Whether it must be adjacent to the next word, as an opening Markdown delimiter must."""
    is_closing: bool = False
    """Whether it must be adjacent to the previous word, as a closing Markdown delimiter must."""
    is_separator: bool = False
    """Whether it ends a sentence, so that no word crosses it: a written `\\n`, a template's statement or a `|`."""


def create_symbol(text: str, start: int, end: int) -> Placeholder:
    """Return `text[start:end]` as a symbol that stays adjacent to the words that it is adjacent to in `text`."""
    previous, following = text[start - 1 : start], text[end : end + 1]
    return Placeholder(
        start,
        end,
        PlaceholderType.SYMBOL,
        text[start:end],
        is_opening=following.isalnum(),
        is_closing=bool(previous.strip()) and previous not in "([{\"'„“‚‘«",
    )


def iter_unprotected_ranges(placeholders: Sequence[Placeholder], text_length: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of the text before each placeholder, and of the text after the last."""
    starts = [0, *(placeholder.end for placeholder in placeholders)]
    return zip(starts, [*(placeholder.start for placeholder in placeholders), text_length], strict=True)


def add_placeholders(placeholders: Sequence[Placeholder], additions: Sequence[Placeholder]) -> list[Placeholder]:
    """Return both in order. An addition replaces the placeholders within it, and yields to any other that it overlaps.

    It also yields to code and to glossary terms.
    """
    results: list[Placeholder] = []
    next_index = 0
    for addition in additions:
        first = max(next_index, bisect_right(placeholders, addition.start, key=attrgetter("end")))
        stop = bisect_left(placeholders, addition.end, key=attrgetter("start"))
        overlapping = placeholders[first:stop]
        if all(
            addition.start <= other.start and other.end <= addition.end and not (other.is_code or other.is_term)
            for other in overlapping
        ):
            results += [*placeholders[next_index:first], addition]
            next_index = max(first, stop)
    return [*results, *placeholders[next_index:]]


_SCRIPTS = (
    *("Latin", "Greek", "Cyrillic", "Armenian", "Georgian", "Hebrew", "Arabic", "Syriac", "Thaana", "Ethiopic"),
    *("Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Oriya", "Tamil", "Telugu", "Kannada", "Malayalam", "Sinhala"),
    *("Thai", "Lao", "Tibetan", "Myanmar", "Khmer", "Mongolian", "Hangul", "Hiragana", "Katakana", "Han"),
)

# Each repetition is possessive or bounded, and starts only at a word boundary, so a search takes linear time.
_WORD = WORD_CHARACTER
_WORD_PART = rf"{_WORD}'’´{INVISIBLE_CHARACTERS}\-"
_MAX_WORD_LENGTH = 100
"""Anything longer is data, such as a hash or a gene."""
_URL_CHARACTER = r"[^\s<>\"“”„«»`()\[\]，。、！？；：（）「」]"
_URL_PATH = rf"(?:{_URL_CHARACTER}|\({_URL_CHARACTER}*+\)|\[{_URL_CHARACTER}*+\])*(?<![.,;:!?'’])"
_ABBREVIATION = r"(?:\p{L}{1,2}\.){2,6}(?!\w)|\p{L}\.\p{L}(?![\w.])"
_DOTTED_NAME = (
    rf"(?<![{_WORD}./-])(?!{_ABBREVIATION}|[\d.,/-]++\p{{Ll}}{{0,2}}(?!\w))(?:[{_WORD}-]++[./]){{1,16}}(?<=\.)"
    rf"(?:[a-z]|[A-Z]{{2}}|(?<=\p{{Ll}}\.{_WORD}{{2,30}}\.)[A-Z]|7z){_WORD}*+(?::\d{{2,5}})?(?:/{_URL_PATH})?"
)
"""A file, host or attribute. A single full stop before a capitalized word more likely lacks a space."""
_ARGUMENTS = r"\((?:[^()]|\([^()]{0,100}+\)){0,200}+\)"
OPTIONAL_ENDING = r"\((?:e?[nrs]|e|x|ies|in|innen)\)"
"""As in `file(s)`."""
_PRINTF_ARGUMENT = r"(?:\d{1,3}\$|\([^()]{1,100}+\))"
_PRINTF_SIZE = r"(?:\d{1,4}|\*)?(?:\.(?:\d{1,4}|\*))?(?:hh|ll|[hlzjtL])?"
_PRINTF_SPECIFIER = rf"[-+#0]{{0,4}}{_PRINTF_SIZE}[diouxXeEfFgGcrsaAp@]"
_STRFTIME_DIRECTIVE = r"%(?:[-_0^:]|[EOL](?=[a-zA-Z]))?[a-zA-Z](?!\p{Ll})"
TEMPLATE_TAG = r"\{\{[^{}]*+\}\}|\{%[^{}]*+\}"
"""An expression or statement of Jinja, Liquid or Handlebars."""
_EMPHASIS = r"(?:\*{0,3}+~~\*{0,3}+|\*{1,3}+)(?![*\uFE0F\u20E3])"
_PATTERNS = {
    "marker": [
        r"^\s*+(?:\(?(?:[A-Za-z]|[ivx]{2,4}|\d{1,3})\)|(?:[a-z]|[ivx]{2,4}|\d{1,3})\.(?! ?\p{L}\.))(?= +\S)",
        r"^\s*+\d{1,2}(?:\.\d{1,2})++\.?(?= +\p{Lu})",
    ],
    "separator": [
        r"(?:\\[nrtN])++",
        r"\{%[^{}]*+\}|\{#[^{}]*+(?<=#)\}|\{\{~?(?:[#/^!]|\s*+(?:else|end|if|range)\b)[^{}]*+\}\}",
        r"<%(?![=-])(?:[^%]|%(?!>)){0,500}+%>",
        r"\|++",
    ],
    "name": [
        OBJECT_CHARACTER,
        r"(?:(?<!\w)(?::[a-z][\w+.-]{0,30}+){1,2}:)?(?<!`|\w(?=`\p{Ll}{1,2}\b(?!`)))`++[^`]++`++_{0,2}",
        r"<%(?:[^%]|%(?!>)){0,500}+%>|<\?(?:[^?]|\?(?!>)){0,500}+\?>",
        r"""(?<![\w.-])[A-Za-z_][\w.-]*+=(?:"[^"]{0,200}+"|'[^']{0,200}+'|[\w/.:-]*\w)|^\s*+```\w++$""",
        r"(?<!\w)[BCEFILSXZ]<(?:[^<>]|<[^<>]{0,100}+>){0,200}+>",
        rf"(?<![A-Za-z])(?i:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_URL_CHARACTER}{_URL_PATH}",
        rf"(?<![{_WORD}.+%-])[{_WORD}.+%'-]{{1,64}}+@[{_WORD}-]++(?:\.[{_WORD}-]++)++",
        rf"{_DOTTED_NAME}(?:(?!{OPTIONAL_ENDING}){_ARGUMENTS})?",
        r"(?<![^\s(\"'“‘„])\*?\.[a-zA-Z][\w.-]*(?<![.-])",
        # A call or a subscript, but not a word that lacks a space before a parenthesis.
        rf"(?<![\w$])[A-Za-z_]\w*+(?!{OPTIONAL_ENDING})(?:(?=\(\w?\)|\([\"']|\(\w++[,=.]\s?\w++\)){_ARGUMENTS}|\[[a-z]?\])",
        r"(?<![^\s(\[\"'“‘„|/])(?:--[A-Za-z][\w-]*+|(?<!^)-(?:[A-Za-z]{1,2}|[b-df-hj-np-tv-xz]{3,6})(?![\w'’]))"
        r"(?:=[^\s\"'“”)\]]*(?<![.,;:]))?",
        r"^-[A-Za-z](?=,? -|$)",  # The first column of a usage message. Any other initial dash marks dialog.
        r"(?<=\b(?i:option|flag|switch) )-[A-Za-z][\w-]*+|(?<!\S)-[A-Za-z][\w-]*+(?= (?:option|flag|switch))",
        rf"(?<![^\s(\"'“‘])(?:(?:~|\.\.?)?/(?=[A-Za-z._])|[A-Z]:\\){_URL_PATH}",
        rf"%(?!\([^()\s]{{0,100}}+\s){_PRINTF_ARGUMENT}{_PRINTF_SPECIFIER}",
        rf"%<\w{{1,100}}+>(?:{_PRINTF_SPECIFIER})?|%#@\w{{1,100}}+@|%[A-Za-z_]\w{{2,100}}+%",
        rf"(?<!\d)%L?\d{{1,2}}+(?![\d$]|{_PRINTF_SPECIFIER})",
        rf"\$t?{_ARGUMENTS}|\$[A-Za-z_]\w*+\$?|\$[@#*?]",
        r"(?<![^\s(\"'“‘„]):[A-Za-z_]\w++(?:[\w+-]*+:)?",
        r"\[[A-Z]++\d[A-Z\d]*+\]",
        r"\\(?:[ux][\da-fA-F]{2,8}|[a-zA-Z]++(?:\{[^{}]*+\})?|[^\s\w])",
        r"\{\{\{[^{}]*+\}\}\}",
        TEMPLATE_TAG,
        r"[$%#]?\{\s?[^{}\s:!][^{}\s]*+\s?\}|[$%#]\{[^{}]*+\}",
        r"\{\s?\w++, ?(?:number|date|time)\b[^{}]*+\}",
    ],
    "underscore": [r"(?<![^\s(])_{1,2}(?=\p{L}[^_\s]{0,50}+ [^_]{1,200}+(?<=\S)_{1,2}(?!\w))|(?<=\p{L})_{1,2}(?!\w)"],
    "identifier": [
        rf"(?<![{_WORD_PART}])[{_WORD_PART}]{{{_MAX_WORD_LENGTH + 1},}}+",
        r"(?<![\w'’])[a-z]++[A-Z]\w*+|(?<![\w&])\p{Lu}{1,3}&\p{Lu}{1,3}(?![\w&])",
        rf"(?<!{_WORD})[@#]\p{{L}}{_WORD}*+",
        # Identifiers, and names such as H2O, m² or 4K, but not 3rd or 10km.
        rf"(?<!{_WORD})(?=[{_WORD}--[\d_]]++[\d\p{{No}}]|[{_WORD}--_]*+_++{_WORD}|\d++\p{{Lu}})"
        rf"[{_WORD}\p{{No}}]++(?:[.,]\d++)*+",
    ],
    "positional": [
        rf"(?<!\d)(?:%{_PRINTF_SPECIFIER}|{_STRFTIME_DIRECTIVE})|%{_PRINTF_SPECIFIER}(?!\p{{L}})",
        r"\{(?:[:!][^{}]*+)?\}",
    ],
    "markup": [r"</?(?:[A-Za-z][\w:-]*+(?:\s[^<>]*+)?|\d{1,3})/?>", r"\x1b\[[\d;]*+[A-Za-z]"],
    "opening": [rf"(?<![^\s(\[\"'“‘]){_EMPHASIS}(?=[^\s~])", r"!?\[(?=[^\[\]\s][^\[\]]{0,500}+\]\()"],
    "closing": [rf"(?<=[^\s*~]){_EMPHASIS}(?![\w~])", r"\]\((?:[^()\s]++|\([^()\s]*+\))*+(?: \"[^\"]*+\")?\)"],
    "symbol": [r"[#*\d]\uFE0F?\u20E3", r"%%", r"&#?\w{1,30}+;"],
    "reference": [r"\[(?:[ xX*]|\.\.\.|…|\^\w++|\d++(?:[,–-] ?\d++)*+)?\]"],
    "emoticon": [r"(?<!\S)[:;]-?[()DP/](?![^\s.,!?])"],
    "number": [
        r"(?:(?<![\w)])[-+−±])?\p{Sc}?(?:(?<![ap]m)[-−])?(?:(?<![\w.])\.)?[\d\p{No}]++(?:[.,:/⁄'’\u00A0\u202F–^-][\d\p{No}]++)*+"
        r"(?:[eE][-+]?\d++|[⁺⁻]\p{No}++)?(?:%%|%(?![(a-zA-Z])|[‰°][CF]?(?!\w))?"
        r"(?:[ \u00A0\u202F](?:[%‰\p{Sc}]|°[CF]?)(?![\w%{(<@#]|[-.+]\w))?"
    ],
    # An accent between letters is a mistyped apostrophe.
    "sign": [
        rf"(?!(?<=\p{{L}})[´`]\p{{L}})[{SIGNS}\p{{Extended_Pictographic}}]"
        r"[\p{M}\u200D\p{So}\U0001F3FB-\U0001F3FF\U000E0020-\U000E007F--\uFFFC]*+",
        r"(?<!\S)/++(?!\S)",
    ],
}
_MARKUP_GROUPS = ("markup", "opening", "closing", "underscore")
_SYMBOL_GROUPS = (*_MARKUP_GROUPS, "marker", "separator", "symbol", "reference", "emoticon", "sign")
_CASED_WORD = regex.compile(r"[\p{Lu}\p{Ll}][\p{Lu}\p{Ll}\p{M}]*+")
# Starting with one character class lets the search skip lowercase letters and spaces quickly.
_POSSIBLE_PLACEHOLDER = re.compile(
    r"""[^a-zß-öø-ž ,'"‘’‚“”„«»)!?–—](?:"""
    r"(?<![A-ZÀ-ÖØ-Þ.:;(-])"  # A digit, a sign or another script.
    r"|(?<=[a-z][A-Z])|(?<=\w\()"  # An identifier or a call.
    r"""|(?<=[.:;])[^ "”“')]|(?<=[:;])\)"""  # A dotted name, a variable or an emoticon.
    r"|(?<=-)(?<!\w-)[-\w])"  # An option.
)
"""Finds nothing in most sentences, which then need no other search."""
_POSSIBLE_MARKER = re.compile(r"\s*\(?\w{1,4}[.)] ")
_PLAIN_WORDS = r"(?:(?:^| )[A-Z]?[a-zäöüß]{1,50}+[,;]?(?![^ ]))++"
"""No placeholder starts within these. Matching them spares trying every other pattern at each of their characters."""


def find_scripts(character_counts: Mapping[str, int]) -> list[str]:
    """Return the scripts that a corpus is written in, or an empty list if one of them is unknown."""
    patterns = {name: regex.compile(rf"\p{{Script={name}}}") for name in (*_SCRIPTS, "Common")}
    counts: Counter[str] = Counter()
    for character, count in character_counts.items():
        if character.isalpha():
            counts[next((name for name, pattern in patterns.items() if pattern.match(character)), "")] += count
    scripts = [name for name, count in counts.items() if count >= counts.total() / 500 and name != "Common"]
    return [] if "" in scripts else sorted(scripts)


class PlaceholderDetector:
    """A callable that returns the placeholders of a text, in order."""

    def __init__(self, scripts: Sequence[str] = (), alphabet: Set[str] = frozenset()) -> None:
        """Text in a script outside `scripts`, and a word with a letter outside `alphabet`, are placeholders too."""
        self._alphabet = set("".join(alphabet).lower() + string.ascii_lowercase) if alphabet else set()
        self._supports_latin = not scripts or "Latin" in scripts
        patterns = ({"plain": [_PLAIN_WORDS]} if self._supports_latin else {}) | _PATTERNS
        if scripts:
            known = "".join(rf"\p{{Script={name}}}" for name in ("Common", "Inherited", *scripts))
            word = rf"[\p{{L}}--[{known}]][[\p{{L}}--[{known}]]\p{{M}}\u200C\u200Dー]*+"
            patterns["foreign"] = [rf"{word}(?:[\s,，、・'’-]{{1,3}}{word})*+"]
        self._pattern_source = "|".join(f"(?P<{name}>{'|'.join(options)})" for name, options in patterns.items())

    @cached_property
    def _pattern(self) -> regex.Pattern:
        return regex.compile(self._pattern_source, regex.V1)

    def __call__(self, text: str) -> list[Placeholder]:
        # Compiling the pattern takes longer than loading a model, so plain text must not need it.
        is_plain = self._supports_latin and not (_POSSIBLE_PLACEHOLDER.search(text) or _POSSIBLE_MARKER.match(text))
        if is_plain and len(text) > _MAX_WORD_LENGTH:
            is_plain = max(map(len, text.split(" "))) <= _MAX_WORD_LENGTH
        matches = () if is_plain else self._pattern.finditer(text)
        placeholders = [_create_placeholder(match) for match in matches if match.lastgroup != "plain"]
        if text.isascii():
            return placeholders
        placeholders = list(_include_direction_marks(text, placeholders))
        if not self._alphabet or (is_plain and not any(map(str.isalpha, {*text.lower()} - self._alphabet))):
            return placeholders
        # A word with an unknown letter is most likely a foreign name, which a model could only misspell.
        names = [
            Placeholder(word.start(), word.end(), PlaceholderType.NAME, name)
            for start, end in iter_unprotected_ranges(placeholders, len(text))
            for word in _CASED_WORD.finditer(text, start, end)
            if not self._alphabet.issuperset((name := unicodedata.normalize("NFC", word[0])).lower())
        ]
        return sorted(placeholders + names)


def _create_placeholder(match: regex.Match) -> Placeholder:
    group, (start, end) = match.lastgroup, match.span()
    if group in _SYMBOL_GROUPS:
        placeholder = create_symbol(match.string, start, end)
        if group in ("opening", "closing"):
            placeholder = placeholder._replace(is_opening=group == "opening", is_closing=group == "closing")
    else:
        kind = PlaceholderType.NUMBER if group == "number" else PlaceholderType.NAME
        placeholder = Placeholder(start, end, kind, match[0])
    is_ordered = group == "positional" or group in _MARKUP_GROUPS
    is_code = is_ordered or group in ("name", "symbol", "separator")
    return placeholder._replace(is_ordered=is_ordered, is_code=is_code, is_separator=group == "separator")


def _include_direction_marks(text: str, placeholders: Sequence[Placeholder]) -> Iterator[Placeholder]:
    """Extend each placeholder over a direction mark on either side, such as the isolates around a variable."""
    previous_end = 0
    for placeholder in placeholders:
        start = placeholder.start - (
            placeholder.start > previous_end and text[placeholder.start - 1] in DIRECTION_MARKS
        )
        previous_end = placeholder.end + (placeholder.end < len(text) and text[placeholder.end] in DIRECTION_MARKS)
        yield placeholder._replace(start=start, end=previous_end, text=text[start:previous_end])
