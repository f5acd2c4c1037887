"""Reading sentence pairs from one file: TSV, CSV, JSON Lines, TMX or PO, plain or gzipped."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from reordernat.errors import InputError, SettingsError
from reordernat.fileio.compression import DECOMPRESSION_ERRORS
from reordernat.fileio.encoding import BYTE_ORDER_MARK, decode_text, resolve_encoding
from reordernat.fileio.lines import get_content_suffix, open_binary, read_bytes, read_lines
from reordernat.fileio.po import find_po_encoding, parse_po_catalog
from reordernat.fileio.tables import SAMPLE_ROWS, Row, Table, read_table
from reordernat.formats.base import MAX_DOCUMENT_SIZE
from reordernat.languages import find_language_matches, get_language_and_script
from reordernat.text.characters import is_unspaced

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class ParallelCorpusStream(NamedTuple):
    """A file's pairs, and the languages that it declares."""

    pairs: Iterator[tuple[str, str]]
    source_lang: str | None = None
    target_lang: str | None = None


@dataclass(frozen=True)
class ReaderOptions:
    """The options that resolve an ambiguous file."""

    source_lang: str | None = None
    target_lang: str | None = None
    columns: str | None = None
    encoding: str | None = None

    def parse_columns(self) -> list[str]:
        names = [name.strip() for name in self.columns.split(",")] if self.columns else []
        if self.columns and (len(names) != 2 or names[0] == names[1]):
            raise SettingsError(
                f"columns={self.columns!r} must be two different names or numbers, such as '1,2'", parameter="columns"
            )
        return names


def _is_text_column(cells: list[str]) -> bool:
    """Unlike numbers, ids, tags and credits, sentences have letters, are mostly distinct and share no prefix."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    text_count = sum(any(map(str.isalpha, cell)) and (" " in cell or not any(map(str.isdigit, cell))) for cell in cells)
    has_common_prefix = len(cells) > 1 and len({cell[:20] for cell in cells}) == 1
    return text_count > len(cells) / 2 and len(set(cells)) > len(cells) / 5 and not has_common_prefix


def _select_columns(table: Table, options: ReaderOptions) -> tuple[int, int]:
    """Return the indices of the source column and the target column."""
    all_indices = range(table.column_count)
    if names := options.parse_columns():
        indices = {str(index + 1): index for index in all_indices}
        indices |= {name.strip(): index for index, name in enumerate(table.header or [])}
        if unknown := [name for name in names if name not in indices]:
            raise SettingsError(
                f"columns={options.columns!r}: {table.path} has no column {unknown[0]!r}; it has {', '.join(indices)}",
                parameter="columns",
            )
        return indices[names[0]], indices[names[1]]
    if labeled_columns := table.find_labeled_columns(options.source_lang, options.target_lang):
        return labeled_columns
    if table.column_count < 2:
        raise InputError(f"{table.path}: expected a source and a target column; for two text files, give both")
    cells = [[row.cells[index] for row in table.sample if index < len(row.cells)] for index in all_indices]
    text_columns = [index for index in all_indices if table.column_count == 2 or _is_text_column(cells[index])]
    if len(text_columns) != 2:
        description = f"columns {', '.join(table.header)}" if table.header else f"{table.column_count} columns"
        raise SettingsError(
            f"{table.path} has {description}, and it is not clear which two to use; "
            "set columns, or set source_lang and target_lang if the header names languages",
            parameter="columns",
        )
    return text_columns[0], text_columns[1]


def _extract_pairs(table: Table, options: ReaderOptions) -> ParallelCorpusStream:
    columns, column_count = _select_columns(table, options), table.column_count

    def iter_pairs() -> Iterator[tuple[str, str]]:
        for line_number, cells in table.iter_rows():
            if any(cell.strip() for cell in cells[column_count:]):
                raise InputError(
                    f"{table.path}, line {line_number}: {len(cells)} columns where the others have {column_count}, "
                    "so a separator inside the text would shift this pair"
                )
            source, target = (cells[column] if column < len(cells) else "" for column in columns)
            yield source, target

    return ParallelCorpusStream(iter_pairs(), table.get_language(columns[0]), table.get_language(columns[1]))


def _read_delimited(path: Path, options: ReaderOptions) -> ParallelCorpusStream:
    header_names = [name for name in options.parse_columns() if not name.isdigit()]
    return _extract_pairs(
        read_table(path, options.encoding, header_names, (options.source_lang, options.target_lang)), options
    )


def _flatten_record(record: dict[str, Any]) -> dict[str, str]:
    """Return the string fields, including those nested one level, as in {"translation": {"en": …}}."""
    nested = {key: value for inner in record.values() if isinstance(inner, dict) for key, value in inner.items()}
    return {key: value for key, value in (record | nested).items() if isinstance(value, str)}


def _iter_json_records(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each line number with its fields. The keys of an array are "1", "2" and so on."""
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            json.dumps(record, ensure_ascii=False).encode()  # Fails on a lone surrogate.
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line_number}: not valid JSON ({error})") from None
        if isinstance(record, list):
            record = {str(number): value for number, value in enumerate(record, 1)}
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line_number}: expected an object or an array")
        yield line_number, _flatten_record(record)


def _read_jsonl(path: Path, options: ReaderOptions) -> ParallelCorpusStream:
    records = _iter_json_records(path, options.encoding)
    sample = list(islice(records, SAMPLE_ROWS))
    largest_first = sorted((record for _, record in sample), key=len, reverse=True)
    keys = list(dict.fromkeys(chain.from_iterable(largest_first)))
    rows = (Row(line_number, [record.get(key, "") for key in keys]) for line_number, record in chain(sample, records))
    return _extract_pairs(Table(path, keys, list(islice(rows, SAMPLE_ROWS)), rows), options)


def _get_segment_text(element: ElementTree.Element) -> str:
    """Return the text of a TMX segment, without the native codes in bpt, ept, it, ph and ut."""
    text = element.text or ""
    for child in element:
        tag, tail = child.tag.rpartition("}")[2], child.tail or ""
        # A standalone code, such as a line break or a tab, may be all that separates two words.
        is_separator = tag in ("ph", "ut") and text[-1:].strip() and tail[:1].isalnum() and not is_unspaced(tail[0])
        text += (_get_segment_text(child) if tag == "hi" else " " * bool(is_separator)) + tail
    return text


def _iter_tmx_units(path: Path) -> Iterator[dict[str, str]]:
    """Yield the header's attributes, then each translation unit's text by language."""
    try:
        with open_binary(path) as file:
            body = None
            for event, element in ElementTree.iterparse(file, ("start", "end")):
                tag = element.tag.rpartition("}")[2]
                if event == "start" and tag == "body":
                    body = element
                elif event == "end" and tag == "header":
                    yield dict(element.attrib)
                elif event == "end" and tag == "tu" and body is not None:
                    variants = ((child.get(_XML_LANG) or child.get("lang"), child.find("{*}seg")) for child in element)
                    yield {
                        language.lower(): _get_segment_text(segment)
                        for language, segment in variants
                        if language and segment is not None
                    }
                    body.clear()
    except (ElementTree.ParseError, *DECOMPRESSION_ERRORS, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{path}: not valid TMX: {error}") from None


def _read_tmx(path: Path, options: ReaderOptions) -> ParallelCorpusStream:
    units = _iter_tmx_units(path)
    declared_source = next(units, {}).get("srclang", "*all*")
    all_codes = sorted({language for unit in units for language in unit})

    def select_codes(requested: str | None, parameter: str, excluded_codes: list[str]) -> list[str]:
        available = [code for code in all_codes if code not in excluded_codes]
        matches = find_language_matches(requested, available) if requested else available
        if len(set(map(get_language_and_script, matches))) != 1:
            raise SettingsError(
                f"{path} has {', '.join(all_codes) or 'no languages'}; {parameter}={requested!r} must select one",
                parameter=parameter,
            )
        return matches

    target_codes = select_codes(options.target_lang, "target_lang", []) if options.target_lang else []
    is_source_declared = declared_source != "*all*" and (
        get_language_and_script(declared_source) not in map(get_language_and_script, target_codes)
    )
    source_lang = options.source_lang or (declared_source if is_source_declared else None)
    source_codes = select_codes(source_lang, "source_lang", target_codes)
    target_codes = target_codes or select_codes(None, "target_lang", source_codes)

    def iter_pairs() -> Iterator[tuple[str, str]]:
        for unit in islice(_iter_tmx_units(path), 1, None):
            source, target = (
                next((unit[code] for code in codes if code in unit), "") for codes in (source_codes, target_codes)
            )
            yield source, target

    return ParallelCorpusStream(iter_pairs(), source_codes[0], target_codes[0])


def _read_po(path: Path, options: ReaderOptions) -> ParallelCorpusStream:
    try:
        with open_binary(path) as stream:
            data = read_bytes(stream, MAX_DOCUMENT_SIZE)
        text = decode_text(data, resolve_encoding(data, options.encoding or find_po_encoding(data)))
        catalog = parse_po_catalog(text.removeprefix(BYTE_ORDER_MARK))
        pairs = catalog.list_translations()
    except InputError as error:
        raise error.with_filename(str(path)) from None
    return ParallelCorpusStream(iter(pairs), None, catalog.language and catalog.language.partition("@")[0])


_READERS = {
    ".tsv": _read_delimited,
    ".csv": _read_delimited,
    ".jsonl": _read_jsonl,
    ".ndjson": _read_jsonl,
    ".tmx": _read_tmx,
    ".po": _read_po,
}


def has_parallel_suffix(path: Path) -> bool:
    return get_content_suffix(path) in _READERS


def read_parallel_corpus(path: Path, options: ReaderOptions) -> ParallelCorpusStream:
    """Read the format that the suffix of `path` names. A file with an unknown suffix is read as TSV."""
    return _READERS.get(get_content_suffix(path), _read_delimited)(path, options)
