"""Times of day. Each becomes one placeholder in the target's clock, so that no model can drop or invent a "p.m."."""

import re
from collections.abc import Iterator

from reordernat.languages import get_primary_subtag
from reordernat.text.placeholders import Placeholder, PlaceholderType
from reordernat.text.units import load_locale

_ENGLISH_HOURS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_GERMAN_HOURS = "eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf".split()  # noqa: SIM905
_CLOCK = r"(1[0-2]|0?[1-9])((?:[:.][0-5]\d){0,2})"
DAY_PERIOD = r"(?i:([ap])(?:m|\. ?m))\b"
# A final full stop also ends the sentence, unless a lowercase word, a weekday or a time zone follows.
_TWELVE_HOUR_TIME = re.compile(
    rf"(?<![\w:.,$€£])(?:{_CLOCK}( ?[-–] ?| (?:to|and|or|until|till) ))?(?:{_CLOCK}|({'|'.join(_ENGLISH_HOURS)}) )"
    rf"[ \u00a0\u202f]?{DAY_PERIOD}(?:(?<=\.[mM])\.(?=[^\s\"”')]|\s+(?:[^A-Z\"“]|[A-Z][a-z]+day|[A-Z]{{2}})))?"
)
_GERMAN_TIME = re.compile(
    r"(?<![\w:.,])(?:(2[0-4]|[01]?\d)(?:[:.]([0-5]\d))?( ?[-–] ?| (?:bis|und|oder) ))?"
    r"(2[0-4]|[01]?\d)(?:[:.]([0-5]\d))?[ \u00a0\u202f]Uhr\b"
)
_GERMAN_HALF_HOUR = re.compile(rf"\b[Hh]alb ({'|'.join(_GERMAN_HOURS)})\b(?: Uhr\b)?")


def find_times(line: str, source_lang: str | None, target_lang: str | None) -> Iterator[Placeholder]:
    """Yield a placeholder for each time whose meaning depends on a word beside it."""
    source = get_primary_subtag(source_lang or "")
    if source == "de":
        if get_primary_subtag(target_lang or "de") != "de":
            yield from _find_german_times(line)
        return
    for match in _TWELVE_HOUR_TIME.finditer(line) if source == "en" else ():
        first_hour, first_minutes, connector, hour, minutes, hour_word, period = match.groups()
        locale = load_locale(target_lang)
        if not locale or "H" not in locale.time_formats["short"].pattern:
            yield _create_time(
                match.start(4 if hour else 6), match.end(), line[match.start(4 if hour else 6) : match.end()]
            )
            continue
        hour = (int(hour) if hour else _ENGLISH_HOURS.index(hour_word) + 1) % 12 + 12 * (period in "pP")
        suffix = " Uhr" if locale.language == "de" else ""
        # The start of a range is at most twelve hours before its end. "May 5 and 7 pm" is not a range.
        text = _format_time(hour, minutes) + suffix
        if connector and not re.search(r"\s[A-Z]\w+\.? $", line[max(0, match.start() - 12) : match.start()]):
            yield from _create_range(
                match, _format_time((hour - (hour - int(first_hour)) % 12) % 24, first_minutes), text
            )
        else:
            yield _create_time(match.start(6 if hour_word else 4), match.end(), text)


def _create_range(match: re.Match[str], first_text: str, last_text: str) -> Iterator[Placeholder]:
    """Yield the two times of `match`, whose third group is the dash or the word between them."""
    if match[3].strip().isalpha():
        yield _create_time(match.start(), match.start(3), first_text)
        yield _create_time(match.end(3), match.end(), last_text)
    else:
        yield _create_time(match.start(), match.end(), first_text + match[3] + last_text)


def _find_german_times(line: str) -> Iterator[Placeholder]:
    for match in _GERMAN_TIME.finditer(line) if "Uhr" in line else ():
        text = _format_time(match[4], match[5])
        yield from (
            _create_range(match, _format_time(match[1], match[2]), text)
            if match[3]
            else [_create_time(*match.span(), text)]
        )
    for match in _GERMAN_HALF_HOUR.finditer(line) if "alb " in line else ():
        yield _create_time(*match.span(), _format_time(_GERMAN_HOURS.index(match[1]) or 12, "30"))


def _format_time(hour: int | str, minutes: str | None) -> str:
    return f"{hour}:{(minutes or '00').replace('.', ':').lstrip(':')}"


def _create_time(start: int, end: int, text: str) -> Placeholder:
    return Placeholder(start, end, PlaceholderType.NUMBER, text)
