"""Updating a catalog: which entries to keep, copy from the source, translate or remove."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reordernat.errors import InputError
from reordernat.formats.base import Document, FormatOptions
from reordernat.formats.catalogs.base import Catalog, KeyedFormat
from reordernat.formats.catalogs.entries import Entry, Key, iter_leaves
from reordernat.formats.catalogs.merging import Changes, merge_catalogs
from reordernat.projects.lock import format_record, parse_record
from reordernat.projects.ownership import Record, State, hash_text, update_record

_MAX_NAME_LENGTH = 60
_NO_TARGET = "-"


class UpdatePolicy(NamedTuple):
    redoes_machine_translations: bool = False
    """Whether the model or another setting has changed."""
    accept_edits: bool = False
    is_in_place: bool = False
    """Whether the source, which is then bilingual, is also the output."""
    overwrite: bool = False


def _get_lock_key(key: Key) -> str:
    """Return the key as a JSON Pointer does, shortened if it is a sentence, as in gettext."""
    name = "/".join(part.replace("~", "~0").replace("/", "~1") for part in key if part)
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 13]}~{hash_text(name)}"


def _describe_key(key: Key) -> str:
    return ".".join(filter(None, key)).replace("\x04", "|")


def _hash_target(entry: Entry) -> str:
    return _NO_TARGET if entry.value is None else hash_text(entry.value)


@dataclass
class CatalogUpdate:
    """The plan for one output. `plan` fills it in, and `create_records` completes it from the rendered output."""

    format: KeyedFormat[Any]
    options: FormatOptions
    policy: UpdatePolicy
    source: Catalog
    output: Catalog | None
    """None if there is no translation yet."""
    copied_keys: dict[Key, bool] = field(default_factory=dict)
    removed_keys: set[Key] = field(default_factory=set)
    translated_keys: set[Key] = field(default_factory=set)
    records: dict[Key, Record] = field(default_factory=dict)
    """The target and notes hashes of an entry that is written are not known yet."""
    obsolete_keys: list[str] = field(default_factory=list)
    kept_values: dict[Key, str] = field(default_factory=dict)

    @property
    def has_changes(self) -> bool:
        return self.output is None or bool(self.copied_keys or self.removed_keys or self.translated_keys)

    @property
    def stale_keys(self) -> tuple[str, ...]:
        return tuple(_describe_key(key) for key, record in self.records.items() if record.state is State.STALE)

    def plan(self, formatted_records: Mapping[str, str]) -> None:
        def get_record(key: Key) -> Record | None:
            text = formatted_records.get(_get_lock_key(key)) if formatted_records else None
            return parse_record(text) if text else None

        existing_entries = dict(iter_leaves(self.output.root)) if self.output else {}
        source_entries = dict(iter_leaves(self.source.root))
        for key, entry in source_entries.items():
            if existing := existing_entries.pop(key, None):
                self._plan_existing_entry(key, entry, existing, get_record(key))
            elif self.output is None or not entry.is_optional:
                self._copy_entry(key, entry, includes_comments=True)
        container_keys = {key[:length] for key in source_entries for length in range(len(key))}
        for key, existing in existing_entries.items():
            self._plan_obsolete_entry(key, existing, get_record(key), is_displaced=key in container_keys)

    def _hash_source(self, source: Entry, source_text: str | None = None) -> str:
        """A bilingual source's own translation is copied too, so it counts as source, unless that is the output."""
        source_text = source.source if source_text is None else source_text
        return hash_text((source_text or "") + ("" if self.policy.is_in_place else source.value or ""))

    def _hash_notes(self, catalog: Catalog | None, entry: Entry) -> str:
        notes = self.format.get_notes(catalog, entry) if catalog else ""
        return notes and hash_text(notes)

    def _copy_entry(self, key: Key, source: Entry, *, includes_comments: bool) -> None:
        if not self.policy.is_in_place:
            self.copied_keys[key] = includes_comments
        if not self.format.is_bilingual or source.is_incomplete or (self.policy.is_in_place and source.fields):
            self.translated_keys.add(key)
        is_partly_edited = self.policy.is_in_place and source.is_incomplete and source.value is not None
        self.records[key] = Record(self._hash_source(source), "", State.EDITED if is_partly_edited else State.MACHINE)

    def _plan_existing_entry(self, key: Key, source: Entry, existing: Entry, old_record: Record | None) -> None:
        policy, source_hash = self.policy, self._hash_source(source)
        target_hash, notes_hash = _hash_target(existing), self._hash_notes(self.output, existing)
        is_untranslated = existing.value is None or (not old_record and not existing.value and bool(source.value))
        if old_record is None and self.format.is_bilingual:  # The entry itself says what it is a translation of.
            old_record = Record(self._hash_source(source, existing.source), target_hash, State.EDITED)
        record = update_record(old_record, source_hash, target_hash, accept_edits=policy.accept_edits)
        if record.state is State.MACHINE:
            is_outdated = record.source_hash != source_hash or policy.redoes_machine_translations
        else:
            is_outdated = is_untranslated or policy.overwrite
        known_notes_hashes = ("", old_record and old_record.notes_hash, self._hash_notes(self.source, source))
        has_edited_notes = notes_hash not in known_notes_hashes and not policy.is_in_place

        if not is_outdated:
            self._keep_entry(key, existing, record)
        elif existing.value is None and existing.source == source.source and source.value is None:
            self.records[key] = Record(source_hash, "", State.EDITED if has_edited_notes else State.MACHINE)
            self.translated_keys.update([key] * existing.is_incomplete)
        elif not has_edited_notes:
            self._copy_entry(key, source, includes_comments=True)
        elif is_untranslated and existing.notes in ("", source.notes):
            self._copy_entry(key, source, includes_comments=False)
        else:
            is_stale = record.source_hash != source_hash and not policy.accept_edits
            kept_record = Record(record.source_hash if is_stale else source_hash, target_hash, State.EDITED)
            self._keep_entry(key, existing, kept_record._replace(state=State.STALE) if is_stale else kept_record)

    def _keep_entry(self, key: Key, existing: Entry, record: Record) -> None:
        self.records[key] = record
        if existing.is_incomplete and existing.value is not None:
            self.translated_keys.add(key)  # Only its missing segments are filled.
        elif existing.value is not None:
            self.kept_values[key] = existing.value

    def _plan_obsolete_entry(self, key: Key, existing: Entry, record: Record | None, *, is_displaced: bool) -> None:
        target_hash, notes_hash = _hash_target(existing), self._hash_notes(self.output, existing)
        is_machine = record is not None and (record.state, record.target_hash) == (State.MACHINE, target_hash)
        is_empty = existing.value is None or (not existing.value and is_displaced)
        if (is_machine or is_empty) and notes_hash in ("", record and record.notes_hash):
            self.removed_keys.add(key)
            return
        self.obsolete_keys.append(_describe_key(key))
        if record:
            self._keep_entry(key, existing, Record(record.source_hash, target_hash, State.EDITED))
        elif existing.value is not None:
            self.kept_values[key] = existing.value

    def build_document(self) -> Document[Any]:
        """Return the output with the source's entries merged in, as a document of the entries to translate."""
        catalog = self.source
        if self.output and not self.policy.is_in_place:
            changes = Changes(self.copied_keys, self.removed_keys)
            text = merge_catalogs(self.source, self.output, changes, is_reindentable=self.format.is_reindentable)
            catalog = self._parse_merged_text(text)
        entries = dict(iter_leaves(catalog.root))
        for key in self.copied_keys.keys() - entries.keys():  # A person's value is where the source has a group.
            self.records[key] = Record(_NO_TARGET, _NO_TARGET, State.STALE)
        selected_entries = [entry for key, entry in entries.items() if key in self.translated_keys]
        try:
            return self.format.build_document(catalog, selected_entries, self.options)
        except InputError:
            # Raise it again from the source, so that it has the source's line number.
            source_entries = [entry for key, entry in iter_leaves(self.source.root) if key in self.translated_keys]
            self.format.build_document(self.source, source_entries, self.options)
            raise

    def _parse_merged_text(self, text: str) -> Catalog:
        try:
            return self.format.parse_catalog(text, self.options)
        except InputError as error:
            raise _create_merge_error(f"the result would be invalid ({error})") from None

    def create_records(self, written_text: str | None) -> dict[str, str]:
        """Return the formatted record of each key. `written_text` is the new output, or None if it is unchanged."""
        catalog = self.output if written_text is None else self._parse_merged_text(written_text)
        entries = dict(iter_leaves(catalog.root)) if catalog else {}
        for key, value in self.kept_values.items():
            # Appending to a YAML file can add a final line break to its last value.
            if key not in entries or (entries[key].value or "").rstrip() != value.rstrip():
                raise _create_merge_error(f"the translation of {_describe_key(key)!r} would change")
        records = {}
        for key, record in self.records.items():
            if entry := entries.get(key):
                record = record._replace(target_hash=_hash_target(entry))
                if key not in self.kept_values and record.state is State.MACHINE and not self.policy.is_in_place:
                    record = record._replace(notes_hash=self._hash_notes(catalog, entry))
                records[_get_lock_key(key)] = format_record(record)
        return records


def _create_merge_error(reason: str) -> InputError:
    return InputError(f"cannot be merged into its existing translation: {reason}", parameter="overwrite")
