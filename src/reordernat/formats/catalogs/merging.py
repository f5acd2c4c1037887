"""Copying entries from a source catalog into its existing translation. The rest of that text stays as it is."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from reordernat.formats.catalogs.base import Catalog
from reordernat.formats.catalogs.entries import (
    Entry,
    Key,
    get_indentation,
    get_leading_whitespace,
    get_newline,
    index_children,
)


class Changes(NamedTuple):
    copied_keys: Mapping[Key, bool]
    """The leaves of the source to insert or to substitute, each with whether its comments replace the existing ones."""
    removed_keys: Collection[Key]


class _Item(NamedTuple):
    gap: str
    """What precedes it in its container, without the delimiter: whitespace, and comments that belong to no entry."""
    text: str | None
    """None if it is removed."""


def merge_catalogs(source: Catalog, output: Catalog, changes: Changes, *, is_reindentable: bool) -> str:
    """Return the text of `output` with `changes` applied. A new entry follows the entry that it follows in `source`."""
    if not changes.copied_keys and not changes.removed_keys:
        return output.text
    return _Merger(source.text, output.text, changes, is_reindentable).merge_container((), source.root, output.root)


def _list_prefixes(keys: Collection[Key]) -> set[Key]:
    return {key[:length] for key in keys for length in range(1, len(key) + 1)}


class _Merger:
    def __init__(self, source_text: str, output_text: str, changes: Changes, is_reindentable: bool) -> None:
        self._source_text, self._text, self._changes = source_text, output_text, changes
        self._copied_paths, self._removed_paths = map(_list_prefixes, changes)
        self._is_reindentable = is_reindentable
        self._newline = get_newline(output_text if "\n" in output_text else source_text)

    def merge_container(self, key: Key, source: Entry | None, output: Entry) -> str:
        """Return the new text of the range `output.start:output.end`."""
        text = self._text
        if output.children:
            first, last = output.children[0], output.children[-1]
            prefix = text[output.start : first.outer_start].rstrip()
            first_gap, suffix = text[output.start + len(prefix) : first.outer_start], text[last.outer_end : output.end]
            line_start = get_leading_whitespace(text, last.outer_start) if last.outer_start else self._newline
        elif source is None or not source.children:
            return text[output.start : output.end]
        elif output.body_start is None:
            return self._copy_range(source.start, source.end, get_indentation(text, output.start))
        else:
            prefix, suffix = text[output.start : output.body_start], text[output.body_start : output.end]
            line_start = self._newline + (get_indentation(self._source_text, source.children[0].outer_start) or "")
            # In a file that has only comments, a blank line keeps them apart from the first entry.
            first_gap = self._newline * (not suffix.strip()) + line_start if prefix else ""

        parts: list[str] = []
        retained_comments = ""
        for item in self._iter_items(key, source, output, line_start):
            if item.text is None:
                retained_comments += item.gap.rstrip()
                continue
            gap = item.gap if parts or item.gap.strip() or retained_comments else first_gap
            parts.append(self._join_after_comments(retained_comments, gap) + item.text)
            retained_comments = ""
        return prefix + output.delimiter.join(parts) + self._join_after_comments(retained_comments, suffix)

    def _join_after_comments(self, comments: str, text: str) -> str:
        return comments + self._newline * bool(comments and not text.startswith(("\r", "\n"))) + text

    def _iter_items(self, key: Key, source: Entry | None, output: Entry, line_start: str) -> Iterator[_Item]:
        source_children, output_children = index_children(source) if source else {}, index_children(output)
        indentation = line_start.lstrip("\r\n") if "\n" in line_start else None
        insertions: dict[str | None, list[_Item]] = {}
        anchor = None
        for name, child in source_children.items():
            if name in output_children:
                anchor = name
            elif (*key, name) in self._copied_paths:
                text = self._copy_range(child.outer_start, child.outer_end, indentation)
                insertions.setdefault(anchor, []).append(_Item(self._create_gap(child, line_start), text))
        yield from insertions.get(None, ())
        previous = None
        for name, child in output_children.items():
            if previous:
                gap = self._text[previous.outer_end : child.outer_start].removeprefix(output.delimiter)
            else:
                gap = self._create_gap(source_children.get(name), line_start)
            yield _Item(gap, self._merge_child((*key, name), source_children.get(name), child, indentation))
            yield from insertions.get(name, ())
            previous = child

    def _merge_child(self, key: Key, source: Entry | None, output: Entry, indentation: str | None) -> str | None:
        before, after = self._text[output.outer_start : output.start], self._text[output.end : output.outer_end]
        is_vacant = self._is_vacant(key, output)
        if source and key in self._copied_paths:
            is_same_kind = (source.children is None) == (output.children is None)
            if is_vacant and not is_same_kind:
                return self._copy_range(source.outer_start, source.outer_end, indentation)
            if is_same_kind and output.children is None:
                if self._changes.copied_keys[key]:
                    return self._copy_range(source.outer_start, source.outer_end, indentation)
                return before + self._copy_range(source.start, source.end, indentation) + after
        elif is_vacant and key in self._removed_paths:
            return None
        if output.children is None or (key not in self._copied_paths and key not in self._removed_paths):
            return self._text[output.outer_start : output.outer_end]
        return before + self.merge_container(key, source, output) + after

    def _is_vacant(self, key: Key, output: Entry) -> bool:
        """Return whether all the leaves of `output` are removed."""
        if output.children is None:
            return key in self._changes.removed_keys
        return all(self._is_vacant((*key, name), child) for name, child in index_children(output).items())

    def _create_gap(self, source: Entry | None, line_start: str) -> str:
        """Return `line_start`, after a blank line if one precedes `source`."""
        preceding_text = self._source_text[max(source.outer_start - 200, 0) : source.outer_start] if source else ""
        has_blank_line = preceding_text[len(preceding_text.rstrip()) :].count("\n") > 1
        return self._newline * (has_blank_line and "\n" in line_start) + line_start

    def _copy_range(self, start: int, end: int, indentation: str | None) -> str:
        """Return a range of the source, with the line endings of the output and, if it is given, `indentation`."""
        text = self._source_text[start:end].replace("\r\n", "\n")
        source_indentation = get_indentation(self._source_text, start)
        if self._is_reindentable and None not in (indentation, source_indentation):
            text = re.sub(rf"\n{source_indentation}(?!\n|\Z)", f"\n{indentation}", text)
        return text.replace("\n", self._newline)
