"""The entries of a glossary file: plain TSV or CSV, or the export of DeepL, OmegaT or a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

from reordernat.errors import InputError
from reordernat.fileio.lines import get_content_suffix
from reordernat.fileio.tables import Row, Table, find_code_columns, read_table
from reordernat.languages import find_language_matches


def _is_comment(row: Row) -> bool:
    """OmegaT starts a comment with `#`. A row that has a second cell is a term such as `#tag`."""
    return row.cells[0].startswith("#") and not any(row.cells[1:])


def _select_columns(table: Table, source_lang: str | None, target_lang: str | None) -> tuple[int, int]:
    if not table.header:
        rows = [row for row in table.sample if not _is_comment(row)]
        code_columns = find_code_columns(rows)
        is_numbered = all(len(cells) > 2 + len(code_columns) and cells[0].strip().isdigit() for _, cells in rows)
        source_column, target_column, *_ = (index for index in range(is_numbered, 5) if index not in code_columns)
        return source_column, target_column
    if (columns := table.find_labeled_columns(source_lang, target_lang)) is None:
        raise InputError(f"{table.path}: cannot determine which columns to use; label two of them source and target")
    return columns


def iter_glossary_entries(
    path: Path, source_lang: str | None, target_lang: str | None, encoding: str | None
) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the source term and the target term. Rows for another language pair are left out."""
    table = read_table(path, encoding, languages=(source_lang, target_lang))
    columns = _select_columns(table, source_lang, target_lang)
    max_column_count = table.column_count if get_content_suffix(path) == ".csv" else None
    code_columns = [index for index in find_code_columns(table.sample) if index not in columns]
    entry_count = 0
    for line_number, cells in (row for row in table.iter_rows() if not _is_comment(row)):
        if max_column_count is not None and any(cells[max_column_count:]):
            raise InputError(
                f"{path}, line {line_number}: more columns than the other rows; put quotes around a term with a comma"
            )
        codes = [cells[index].strip() for index in code_columns if index < len(cells)]
        languages = zip((source_lang, target_lang), codes, strict=False)
        if all(not (expected and code) or find_language_matches(expected, [code]) for expected, code in languages):
            source, target = (cells[column] if column < len(cells) else "" for column in columns)
            entry_count += 1
            yield line_number, source, target
    if code_columns and not entry_count:
        raise InputError(f"{path} has no entry from {source_lang} to {target_lang}")
