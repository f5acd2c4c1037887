"""The tree of entries that every catalog is parsed to. It holds offsets into the text, which is the only skeleton."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.formats.edits import Edit
from reordernat.formats.messages.message import Message

MAX_ENTRY_DEPTH = 100

type Key = tuple[str, ...]
"""The names of an entry's ancestors and its own."""


class Field(NamedTuple):
    """A range of the text that a translation replaces."""

    start: int
    end: int
    parse_message: Callable[[], Message]


class Entry(NamedTuple):
    """A leaf, which is the unit that is kept or replaced in an update, or a container of entries."""

    name: str
    start: int
    end: int
    """The range includes its key and value."""
    value: str | None = None
    """The content of a leaf, independent of how it is escaped. None if a bilingual entry has no translation."""
    fields: Sequence[Field] = ()
    source: str | None = None
    """The source text of a bilingual entry."""
    is_incomplete: bool = False
    """Whether a bilingual entry lacks a translation, or part of one. `fields` then fill in only what is missing."""
    notes: str = ""
    """What else a translator may have written inside it."""
    comment_start: int | None = None
    comment_end: int | None = None
    """The range extended by the comments that belong to it, if it has any."""
    children: Sequence[Entry] | None = None
    """None for a leaf."""
    delimiter: str = ""
    """What follows each child but the last, apart from whitespace."""
    body_start: int | None = None
    """Where a container's first child would be inserted. If None, an empty container is replaced as a whole."""
    is_optional: bool = False
    """Whether a translated file needs no copy of it."""
    structure_edits: Sequence[Edit] = ()
    """Of the root: what the target language changes, apart from translation, as far as parsing finds it."""

    @property
    def outer_start(self) -> int:
        return self.start if self.comment_start is None else self.comment_start

    @property
    def outer_end(self) -> int:
        return self.end if self.comment_end is None else self.comment_end


def index_children(container: Entry) -> dict[str, Entry]:
    """Return the children by name. A repeated name gets the number of its occurrence as a suffix."""
    children: dict[str, Entry] = {}
    occurrence_counts: Counter[str] = Counter()
    for child in container.children or ():
        name = child.name
        while name in children:
            occurrence_counts[child.name] += 1
            name = f"{child.name}#{occurrence_counts[child.name] + 1}"
        children[name] = child
    return children


def iter_leaves(container: Entry, parent_key: Key = ()) -> Iterator[tuple[Key, Entry]]:
    for name, child in index_children(container).items():
        if child.children is None:
            yield (*parent_key, name), child
        else:
            yield from iter_leaves(child, (*parent_key, name))


def iter_containers(container: Entry) -> Iterator[Entry]:
    yield container
    for child in container.children or ():
        if child.children:
            yield from iter_containers(child)


def create_root(text: str, children: Sequence[Entry]) -> Entry:
    """Return the container of a file that is a list of lines."""
    return Entry("", 0, len(text), children=children, body_start=len(text.rstrip()))


def create_syntax_error(text: str, offset: int, reason: object) -> InputError:
    return InputError(f"line {text.count('\n', 0, offset) + 1}: {reason}")


def check_entry_depth(text: str, offset: int, depth: int) -> None:
    if depth > MAX_ENTRY_DEPTH:
        raise create_syntax_error(text, offset, f"nested deeper than the limit of {MAX_ENTRY_DEPTH}")


def get_newline(text: str) -> str:
    """Return the line ending of the first line."""
    return "\r\n" if text[max(text.find("\n") - 1, 0) :].startswith("\r\n") else "\n"


def get_indentation(text: str, offset: int) -> str | None:
    """Return the whitespace that starts the line of `offset`, or None if anything else precedes `offset` on it."""
    start = offset
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:offset] if not start or text[start - 1] == "\n" else None


def get_leading_whitespace(text: str, offset: int) -> str:
    """Return the line ending and the indentation before `offset`, or a space if it does not start a line."""
    indentation = get_indentation(text, offset)
    if indentation is None:
        return " " * (text[offset - 1] == " ")
    return ("\r\n" if text.endswith("\r\n", 0, offset - len(indentation)) else "\n") + indentation


def find_comment_start(text: str, comment_ranges: Sequence[tuple[int, int]], entry_start: int) -> int:
    """Return the start of the comments that directly precede an entry. `comment_ranges` follow the previous entry.

    A comment at the start of the file is a header, and one after other content on its line belongs to that content.
    """
    for start, end in reversed(comment_ranges):
        gap = text[end:entry_start]
        if not start or gap.strip() or gap.count("\n") > 1 or get_indentation(text, start) is None:
            break
        entry_start = start
    return entry_start
