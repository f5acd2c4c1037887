"""CSV and TSV. Each cell of the selected columns is a segment, and everything else is copied."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.fileio.tables import SAMPLE_ROWS
from reordernat.formats.base import Columns, Document, FormatOptions, TextFormat
from reordernat.formats.edits import Edit, apply_edits
from reordernat.text.segment import Segment

_MAX_HEADER_ROW = 10
"""Title rows may precede the header."""
_DELIMITER_DECLARATION = re.compile(r'"?sep=(.)"?(?:\r\n?|\n)', re.IGNORECASE)
_FORMULA_PREFIX = re.compile(r"\s*+([-+=@＝＋－＠])")
_FORMULA = re.compile(r"\s*+(?:=|[-+@](?:[\w.]++\(|\S*+\s*+\Z))")


class _Cell(NamedTuple):
    start: int
    end: int
    value: str
    is_quoted: bool


class _Skeleton(NamedTuple):
    source: str
    cells: list[_Cell]
    special_characters: str
    """The characters that require a cell to be quoted."""


class CsvFormat(TextFormat[_Skeleton]):
    delimiters = ",;\t|"
    requires_quoting = True
    """Whether a quote at the start of a cell always opens a quoted cell, as in RFC 4180."""

    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        columns = _parse_columns(options.columns)
        declaration = _DELIMITER_DECLARATION.match(text)
        start = declaration.end() if declaration else 0
        delimiter = declaration[1] if declaration else self._detect_delimiter(text, columns)
        first_rows = list(islice(self._iter_rows(text, start, delimiter), _MAX_HEADER_ROW))
        if not first_rows:
            return Document([], _Skeleton(text, [], delimiter))
        header_index, column_indices = _select_columns(first_rows, columns)
        cells = []
        for row in islice(self._iter_rows(text, start, delimiter), header_index + 1, None):
            if header_index >= 0 and any(cell.value.strip() for cell in row[len(first_rows[header_index]) :]):
                raise InputError(
                    f"line {_get_line_number(text, row[0].start)}: the row has {len(row)} cells, but the header has "
                    f"{len(first_rows[header_index])}; put a cell that contains {delimiter!r} in quotes"
                )
            selected_cells = (row[index] for index in column_indices if index < len(row))
            cells += [cell for cell in selected_cells if cell.value.strip() and not _FORMULA.match(cell.value)]
        # With one column, the delimiter that the file's reader uses is unknown.
        is_ambiguous = not declaration and max(map(len, first_rows)) == 1
        special_characters = (self.delimiters if is_ambiguous else delimiter) + "\r\n" + '"' * self.requires_quoting
        return Document([Segment(cell.value) for cell in cells], _Skeleton(text, cells, special_characters))

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        source, cells, special_characters = document.skeleton
        edits = (
            Edit(cell.start, cell.end, _render_cell(cell, translation.text, special_characters))
            for cell, translation in zip(cells, translations, strict=True)
            if translation.text != cell.value
        )
        return apply_edits(source, edits)

    def _detect_delimiter(self, text: str, columns: Sequence[str]) -> str:
        """Return the delimiter that gives a header with `columns`, or else the most rows of equal length."""

        def score_delimiter(delimiter: str) -> tuple[bool, int]:
            rows: list[list[_Cell]] = []
            with suppress(InputError):
                for row in islice(self._iter_rows(text, 0, delimiter), SAMPLE_ROWS):
                    rows.append(row)
            if header := next((row for row in rows[:_MAX_HEADER_ROW] if _is_header(row, columns)), None):
                return True, len(header)
            return False, max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

        return max(self.delimiters, key=score_delimiter)

    def _iter_rows(self, text: str, offset: int, delimiter: str) -> Iterator[list[_Cell]]:
        """Yield the rows that are not blank. The `csv` module does not report the offsets of cells."""
        escaped = re.escape(delimiter)
        pattern = re.compile(
            rf'(?: *+(?P<quoted>"(?:[^"]++|"")*+") *+|(?P<plain>[^{escaped}\r\n]*+))(?:(?P<next>{escaped})|\r\n?|\n|\Z)'
        )
        row = []
        for match in pattern.finditer(text, offset):
            if match["quoted"]:
                row.append(_Cell(*match.span("quoted"), match["quoted"][1:-1].replace('""', '"'), True))
            elif self.requires_quoting and match["plain"].startswith('"'):
                raise InputError(
                    f"line {_get_line_number(text, match.start())}: a quoted cell is not closed before the next "
                    f"{delimiter!r}; a quote inside quotes is written twice"
                )
            else:
                row.append(_Cell(*match.span("plain"), match["plain"], False))
            if not match["next"]:
                if any(cell.value.strip() for cell in row):
                    yield row
                row = []


class TsvFormat(CsvFormat):
    delimiters = "\t"
    requires_quoting = False


def _get_line_number(text: str, offset: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:offset])) + 1


def _parse_columns(columns: Columns) -> list[str]:
    if isinstance(columns, str):
        columns = next(csv.reader([" ".join(columns.splitlines())], skipinitialspace=True))
    return [
        name for column in ([columns] if isinstance(columns, int) else columns or []) if (name := str(column).strip())
    ]


def _normalize_name(name: str) -> str:
    return " ".join(name.split()).casefold()


def _is_header(row: Sequence[_Cell], columns: Sequence[str]) -> bool:
    """Return whether `row` has all the names among `columns`, if there are any."""
    names = {_normalize_name(column) for column in columns if not column.isdecimal()}
    return bool(names) and names <= {_normalize_name(cell.value) for cell in row}


def _select_columns(first_rows: Sequence[list[_Cell]], columns: Sequence[str]) -> tuple[int, list[int]]:
    """Return the index of the header, or -1 if the columns are all numbers, and the indices of the columns."""
    column_count = max(map(len, first_rows))
    if not columns and column_count == 1:
        return -1, [0]
    # A title row has fewer cells than the header, which may repeat a word of it.
    header_indices = [index for index, row in enumerate(first_rows) if _is_header(row, columns)]
    header_index = max(header_indices, key=lambda index: _count_values(first_rows[index]), default=-1)
    widest_row = max(first_rows, key=_count_values)
    names = {_normalize_name(column) for column in columns if not column.isdecimal()}
    if not columns or (names and header_index < 0):
        problem = f"columns={','.join(columns)!r} is not in the header" if columns else "columns is not set"
        header = ", ".join(repr(cell.value[:40]) for cell in widest_row[:30])
        raise InputError(
            f"{problem}; give the columns to translate by name ({header}) or by number from 1", parameter="columns"
        )
    indices = {index for index, cell in enumerate(first_rows[header_index]) if _normalize_name(cell.value) in names}
    for column in filter(str.isdecimal, columns):
        if len(column) > 9 or not 1 <= int(column) <= column_count:
            raise InputError(
                f"columns has {column}, but a number must be from 1 to {column_count}", parameter="columns"
            )
        indices.add(int(column) - 1)
    return header_index, sorted(indices)


def _count_values(row: Sequence[_Cell]) -> int:
    return sum(bool(cell.value.strip()) for cell in row)


def _render_cell(cell: _Cell, text: str, special_characters: str) -> str:
    if prefix := _FORMULA_PREFIX.match(text):
        # A dash that the source has too, as in a list, is kept unless the rest has become a formula.
        is_from_source = cell.value.lstrip().startswith(prefix[1]) and not re.match(r"\s*+.[\w.]*+[(|]", text)
        text = text if is_from_source else f"'{text}"
    has_new_leading_quote = text.lstrip().startswith('"') and not cell.value.lstrip().startswith('"')
    if cell.is_quoted or has_new_leading_quote or any(character in text for character in special_characters):
        return '"' + text.replace('"', '""') + '"'
    return text
