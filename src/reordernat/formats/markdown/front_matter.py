"""YAML and TOML front matter, of which only the top-level `title` and `description` are translated."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.text.segment import Segment

_FRONT_MATTER = re.compile(
    r"(?:\r?\n)*+(?:(?P<yaml>---)|\+\+\+)[ \t]*+\r?\n(?P<body>.*?)^(?(yaml)(?:---|\.\.\.)|\+\+\+)[ \t]*+\r?$",
    re.MULTILINE | re.DOTALL,
)
_YAML_MAPPING = re.compile(r"(?:[ \t]*+(?:#[^\n]*+)?\r?\n)*+(?:[^\s:][^\n:]*+:\s|\Z)")
_YAML_VALUE = re.compile(
    r"""^(["']?)(?:title|description)\1 *+:(?=\s)(?:[ \t]*+(?:#[^\n]*+)?\r?\n(?=[ \t]))*+[ \t]*+"""
    r"(?P<value>(?:[^\r\n]|(?:\r?\n[ \t]*+)+(?<=[ \t])(?=\S))++)",
    re.MULTILINE,
)
_YAML_FLOW_SCALAR = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|.*?(?=\s#|\Z))""", re.DOTALL)
_YAML_BLOCK_HEADER = re.compile(r"[|>][^\r\n]*+(?P<line_start>\r?\n[ \t]*+)+")
_TOML_VALUE = re.compile(
    r"^[ \t]*+(?:title|description)[ \t]*+=[ \t]*+"
    r"""(?P<value>"{3}.*?"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')""",
    re.MULTILINE | re.DOTALL,
)
_TOML_TABLE = re.compile(r"^[ \t]*+\[", re.MULTILINE)


class FrontMatterValue(NamedTuple):
    start: int
    end: int
    segments: Sequence[Segment]
    raw: str
    is_yaml: bool

    def render(self, translations: Sequence[Segment]) -> str:
        """Return the translation in the style of the source, or in double quotes if that style cannot express it."""
        text = translations[0].text
        if not self.is_yaml or self.raw.startswith('"'):
            candidate = None
        elif header := _YAML_BLOCK_HEADER.match(self.raw):
            candidate = header[0] + text.strip("\n").replace("\n", header["line_start"])
        else:
            candidate = "'" + text.replace("'", "''") + "'" if self.raw.startswith("'") else text
        try:
            if candidate and _load_value(candidate, is_yaml=True) == text:
                return candidate
        except ValueError:
            pass
        return json.dumps(text, ensure_ascii=False)


def _load_value(raw: str, *, is_yaml: bool) -> object:
    if not is_yaml:
        return tomllib.loads(f"key = {raw}")["key"]
    import yaml

    try:
        # Like Jekyll, PyYAML reads YAML 1.1, in which "No" is a Boolean.
        return yaml.safe_load(f"key: {raw}\n")["key"]
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def match_front_matter(text: str) -> re.Match[str] | None:
    match = _FRONT_MATTER.match(text)
    return match if match and (not match["yaml"] or _YAML_MAPPING.match(match["body"])) else None


def parse_front_matter(text: str) -> tuple[int, list[FrontMatterValue]]:
    """Return the offset at which the front matter of `text` ends, or 0, and its translatable values."""
    if not (match := match_front_matter(text)):
        return 0, []
    return match.end(), list(_iter_values(text, *match.span("body"), is_yaml=bool(match["yaml"])))


def _iter_values(text: str, start: int, end: int, *, is_yaml: bool) -> Iterator[FrontMatterValue]:
    if not is_yaml and (table := _TOML_TABLE.search(text, start, end)):
        end = table.start()
    for match in (_YAML_VALUE if is_yaml else _TOML_VALUE).finditer(text, start, end):
        raw, offset = match["value"], match.start("value")
        if is_yaml and raw[0] in "[{&*!":  # A collection, a template tag, an anchor, an alias or a tag.
            continue
        if is_yaml and raw[0] not in "|>" and (scalar := _YAML_FLOW_SCALAR.match(raw)):
            raw = scalar[0].rstrip()
        is_nested = "\n" in text[match.start() : offset] and re.match(r"- |[^\n:]*:\s", raw + " ")
        try:
            value = None if is_nested else _load_value(raw, is_yaml=is_yaml)
        except ValueError:
            line_number = text.count("\n", 0, offset) + 1
            raise InputError(
                f"line {line_number}: this front matter value is not valid {'YAML' if is_yaml else 'TOML'}; "
                "put it in double quotes"
            ) from None
        if isinstance(value, str):
            yield FrontMatterValue(offset, offset + len(raw), [Segment(value)], raw, is_yaml)
