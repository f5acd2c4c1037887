"""The format strings of gettext's `*-format` flags, and whether a translation is compatible with its source.

Each pattern matches at every character that can start a directive, valid or not. So a translation with the same
matches as its source has the same directives, and msgfmt accepts it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

_PRINTF = (
    r"%(?:%|\d++%(?![\w(%])|\|[^|]*+\||\{[^{}]*+\}|(?:\([^()]*+\)|<(?!PRI)\w++>)?+"
    r"(?:'[^\w\s](?=\d)|[-+#',.:*$!^=(\d_])*+(?: (?![%\s])[\d.]*+)?I?(?:<\w++>|[hlLqjztTwv]{0,3}[+#]*+[A-Za-z@<>])?)"
)
_BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*+\})*+\}|[{}]"
_NUMBERED = r"%L?(?:\d++|n)|%%"
_TILDE = r"~(?:[-+\d,#vV:@]|'.)*+(?:/[^/]*+/|.)?"
_PATTERNS = {
    **dict.fromkeys(("python-brace", "perl-brace", "csharp", "c++", "rust"), _BRACES),
    **dict.fromkeys(("qt", "qt-plural", "kde"), _NUMBERED),
    **dict.fromkeys(("smalltalk", "ycp"), r"%[\d%]?"),
    **dict.fromkeys(("lisp", "scheme"), _TILDE),
    "kde-kuit": rf"{_NUMBERED}|<[^<>]*+>|&#?\w++;|[<&]",
    "java": r"''|'[^']*+'?|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}|[{}]",
    "sh": r"\$(?:\{[^{}]*+\}|\w*+)",
    "gcc-internal": rf"%[<>']|{_PRINTF}",
}
"""Every other flag has printf's syntax, or an extension of it."""
_UNFLAGGED = re.compile(r"%[-_0^]?[A-Za-z\d]")
_ORDER_INDEPENDENT = re.compile(r"%%|%\d++[$%]|%L?\d++\Z|%[({]|%<\w++>.|\$|\{\{|\}\}|\{\w|''|&")
JAVA_APOSTROPHE = "''"


@cache
def _compile_patterns(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.DOTALL)


def get_directive_pattern(flags: Iterable[str]) -> re.Pattern[str] | None:
    """Return the pattern of the directives of an entry with `flags`, or None if it is not a format string."""
    names = {
        flag.removeprefix("possible-").removesuffix("-format")
        for flag in flags
        if flag.endswith("-format") and not flag.startswith(("no-", "impossible-", "icu"))
    }
    patterns = tuple(sorted({_PATTERNS.get(name, _PRINTF) for name in names}, key=lambda pattern: pattern == _PRINTF))
    return _compile_patterns(patterns) if patterns else None


def _list_directives(text: str, pattern: re.Pattern[str]) -> tuple[list[str], Counter[str]]:
    """Return the directives that take their argument by position, and those that name or number it."""
    directives = [match[0] for match in pattern.finditer(text) if match[0] != JAVA_APOSTROPHE]
    positional = [directive for directive in directives if not _ORDER_INDEPENDENT.match(directive)]
    return positional, Counter(directive for directive in directives if _ORDER_INDEPENDENT.match(directive))


def preserves_directives(source: str, target: str, pattern: re.Pattern[str] | None) -> bool:
    """Without a flag, a string may still go to strftime or to Qt, so what resembles their directives must survive."""
    if pattern is None:
        return Counter(_UNFLAGGED.findall(source)) <= Counter(_UNFLAGGED.findall(target))
    return _list_directives(source, pattern) == _list_directives(target, pattern)


def is_compatible_singular(singular: str, plural: str, flags: Iterable[str]) -> bool:
    """Return whether msgfmt accepts `singular` as the first form: it checks every form against `plural`."""
    if (pattern := get_directive_pattern(flags := list(flags))) is None:
        return True
    (positional, named), (plural_positional, plural_named) = (_list_directives(t, pattern) for t in (singular, plural))
    if (positional, named.keys()) == (plural_positional, plural_named.keys()):
        return True
    # Otherwise it may omit the count, in most languages. Python's `%` raises an error for an unused argument.
    strict_names = ("lua", "qt", "gfc-internal", *(("python", "ruby", "lisp", "scheme") if plural_positional else ()))
    if any(f"{name}-format" in flags for name in strict_names):
        return False
    if plural_positional:
        return not named and positional == plural_positional[: len(positional)]
    return not positional and named.keys() <= plural_named.keys() and len(plural_named.keys() - named.keys()) == 1
