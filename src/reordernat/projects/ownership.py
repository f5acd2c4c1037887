"""The rule that decides whether a translation may be replaced. It applies to a document and to a catalog's entry."""

import hashlib
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

_HASH_LENGTH = 12


class State(StrEnum):
    MACHINE = auto()
    """Written by this program, and not changed since."""
    EDITED = auto()
    """Written or changed by a person."""
    STALE = auto()
    """A person's translation, which has been reported because its source changed."""


class Record(NamedTuple):
    source_hash: str
    """Of the source that the translation was made for."""
    target_hash: str
    state: State
    notes_hash: str = ""
    """Of the comments that were copied with a catalog's entry, if it has any."""


def compute_hash(blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest()[:_HASH_LENGTH]


def hash_text(text: str) -> str:
    return compute_hash([text.encode(errors="surrogatepass")])


def update_record(record: Record | None, source_hash: str, target_hash: str, *, accept_edits: bool) -> Record:
    """Return the record of an existing translation. Only if its state is MACHINE may the translation be replaced.

    A translation without a record is taken to be a person's translation of the current source. A stale one becomes
    current once it is edited again, or accepted.
    """
    if record is None:
        return Record(source_hash, target_hash, State.EDITED)
    is_target_changed = target_hash != record.target_hash
    if record.state is State.MACHINE and not is_target_changed:
        return record
    if source_hash == record.source_hash or accept_edits or (record.state is State.STALE and is_target_changed):
        return Record(source_hash, target_hash, State.EDITED)
    return Record(record.source_hash, target_hash, State.STALE)
