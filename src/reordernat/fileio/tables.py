"""TSV and CSV files, for glossaries and corpora."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from reordernat.errors import InputError, SettingsError
from reordernat.fileio.lines import MAX_LINE_LENGTH, get_content_suffix, read_lines
from reordernat.languages import find_language_matches, get_primary_subtag, parse_language_label

SAMPLE_ROWS = 200
"""The number of rows from which the delimiter, the header and the column count are inferred."""
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_UNCLOSED_CELL = re.compile(r'(?:^|(?<=\t))"(?:[^"\t]|"")*+\Z')
_CELL_CONTINUATION = re.compile(r'(?:[^"\t]|"")*+(?:"(?=\t|\Z)|\Z)')
_MAX_LINES_PER_ROW = 50
"""Of a TSV row with line breaks in its quoted cells."""
_DELIMITER_DECLARATION = re.compile(r'"?sep=([^\w"])"?\1*', re.IGNORECASE)
"""Excel's first line."""
_LANGUAGE_CODE = re.compile(r"[A-Za-z]{2}(?:[-_][A-Za-z]{2,4})?")
_RARE_CODES = frozenset(("ab", "am", "an", "as", "be", "my", "or", "so", "to", "wo"))
_COMMON_CODES = frozenset(("da", "es", "he", "hi", "is", "it", "ja"))
"""Both are language codes that are also short words, so that a glossary entry can look like a header."""
_ROLE_WORDS = {
    "source": {"source", "src", "original", "from", "input", "msgid", "term", "word", "phrase", "text", "sentence"},
    "target": {"target", "tgt", "trg", "translation", "translated", "to", "output", "msgstr", "reference"},
}


class Row(NamedTuple):
    line_number: int
    cells: list[str]


def _parse_label(cell: str) -> str | None:
    """Return what a header cell says that its column contains: "source", "target" or a language code."""
    if language := parse_language_label(cell):
        return language
    words = re.split(r"[\s_.-]+", cell.strip().casefold())
    role_words = _ROLE_WORDS["source"] | _ROLE_WORDS["target"]
    other_words = [word for word in words if word not in role_words]
    if len(other_words) > 1 or len(words) > 3 or len(other_words) == len(words):
        return None
    if other_words:
        return parse_language_label(other_words[0])
    return "target" if _ROLE_WORDS["target"].intersection(words) else "source"


def _is_row_number_label(cell: str) -> bool:
    """Return whether `cell` more likely labels row numbers than Indonesian or Norwegian."""
    return cell.strip().casefold() in ("id", "no")


def _is_header(cells: Sequence[str], languages: Sequence[str] = ()) -> bool:
    """Return whether a row has two different labels. "English, Englisch" names one language twice, so it is data.

    `languages` are the codes that the caller expects, if any.
    """
    cells = [cell.strip() for cell in cells]
    if set(languages).issubset(cells) and len(set(languages)) == 2:
        return True
    if not (len(cells) == 2 and all(_LANGUAGE_CODE.fullmatch(cell) for cell in cells)):
        cells = [cell for cell in cells if not _is_row_number_label(cell)]
    labels = {cell: label for cell in cells if (label := _parse_label(cell))}
    words = _RARE_CODES | _COMMON_CODES if languages else _RARE_CODES
    return len(set(labels.values())) >= 2 and not (words - set(map(get_primary_subtag, languages))).issuperset(labels)


def find_code_columns(rows: Sequence[Row]) -> list[int]:
    """Return the two columns that give the languages of most rows, as in DeepL's glossaries, or an empty list."""
    counts = Counter(
        index
        for _, cells in rows
        if len(cells) >= 4
        for index, cell in enumerate(cells)
        if _LANGUAGE_CODE.fullmatch(cell.strip()) and parse_language_label(cell)
    )
    columns = sorted(index for index, count in counts.items() if count > len(rows) / 2)
    return columns if len(columns) == 2 else []


def _parse_csv_rows(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True, skipinitialspace=True)
    line_number = 1
    try:
        for cells in reader:
            yield Row(line_number, cells)
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line_number}: not valid CSV ({error}); a quote inside quotes is written twice"
        ) from None


def _detect_delimiter(lines: Sequence[str]) -> str:
    """Return the comma, semicolon or tab that gives a header, or else the most rows with equal column counts."""

    def score_delimiter(delimiter: str) -> tuple[bool, int]:
        rows = list(csv.reader((line.replace("\r", " ") + "\n" for line in lines), delimiter=delimiter))
        column_counts = [len(cells) for cells in rows if len(cells) > 1]
        return any(map(_is_header, rows[:1])), max(map(column_counts.count, set(column_counts)), default=0)

    csv.field_size_limit(MAX_LINE_LENGTH * SAMPLE_ROWS)
    return max("\t;,", key=score_delimiter)


@dataclass
class Table:
    path: Path
    header: list[str] | None
    sample: list[Row]
    """The first rows after the header."""
    remaining_rows: Iterator[Row]

    def iter_rows(self) -> Iterator[Row]:
        """Yield every row after the header. This consumes the file."""
        return chain(self.sample, self.remaining_rows)

    @property
    def column_count(self) -> int:
        counts = [len(row.cells) for row in self.sample]
        return len(self.header) if self.header else max(counts, key=counts.count, default=0)

    def get_language(self, column: int) -> str | None:
        """Return the language that the header gives `column`, if any."""
        label = _parse_label(self.header[column]) if self.header else None
        return None if label in _ROLE_WORDS else label

    def find_labeled_columns(self, source_lang: str | None, target_lang: str | None) -> tuple[int, int] | None:
        """Return the indices of the source and target columns, or None if the header does not determine them."""
        header = self.header or []
        header = [cell.strip() for cell in header]
        labels = {
            index: label
            for index, cell in enumerate(header)
            if (label := _parse_label(cell) or (cell in (source_lang, target_lang) and cell))
        }
        if len(labels) > 2:
            labels = {index: label for index, label in labels.items() if not _is_row_number_label(header[index])}

        codes = {
            # A code is more specific than its label: `pt-BR` has the label `pt`.
            index: header[index] if get_primary_subtag(header[index]) == get_primary_subtag(label) else label
            for index, label in labels.items()
        }

        def find_column(role: str, language: str | None) -> int | None:
            matching_codes = find_language_matches(language, codes.values()) if language else []
            matches = [index for index, code in codes.items() if code in matching_codes] or [
                index for index, label in labels.items() if label == role
            ]
            return matches[0] if len(matches) == 1 else None

        columns = [find_column("source", source_lang), find_column("target", target_lang)]
        candidates = list(labels) if len(labels) == 2 or columns == [None, None] else list(range(len(header)))
        if len(candidates) == 2:
            unmatched_columns = iter([index for index in candidates if index not in columns])
            columns = [next(unmatched_columns) if index is None else index for index in columns]
        source_column, target_column = columns
        if source_column is None or target_column is None or source_column == target_column:
            return None
        for column, expected in ((source_column, source_lang), (target_column, target_lang)):
            is_checked = expected and self.get_language(column) and len(get_primary_subtag(expected)) == 2
            if expected and is_checked and not find_language_matches(expected, [codes[column]]):
                raise SettingsError(f"{self.path} has no column for {expected}: its header is {', '.join(header)}")
        return source_column, target_column


def _build_table(path: Path, rows: Iterable[Row], header_names: Sequence[str], languages: Sequence[str]) -> Table:
    """Skip blank rows and find the header, which may have title rows above it."""
    nonblank_rows = (row for row in rows if any(cell.strip() for cell in row.cells))
    sample = list(islice(nonblank_rows, SAMPLE_ROWS))
    for index, (_, cells) in enumerate(sample[:10]):
        code_columns = find_code_columns(sample[index:])
        labels = [cell for column, cell in enumerate(cells) if column not in code_columns]
        if _is_header(labels, languages) or (
            header_names and {cell.strip() for cell in cells}.issuperset(header_names)
        ):
            return Table(path, cells, sample[index + 1 :], nonblank_rows)
        if sum(bool(cell.strip()) for cell in cells) > 1:
            break
    return Table(path, None, sample, nonblank_rows)


def _join_multiline_rows(lines: Iterator[str], max_tab_count: int) -> Iterator[tuple[int, str]]:
    """Yield the line number and the text of each TSV row. A spreadsheet quotes a cell that has a line break.

    A sentence can open a quotation too, so lines are joined only if they give a closed cell and no extra column.
    """
    buffer: deque[str] = deque()
    line_number = 1
    while True:
        buffer.extend(islice(lines, _MAX_LINES_PER_ROW - len(buffer)))
        if not buffer:
            return
        line_count = 1
        if '"' in buffer[0] and _UNCLOSED_CELL.search(buffer[0]):
            for index, line in enumerate(islice(buffer, 1, None), 1):
                if not (match := _CELL_CONTINUATION.match(line)):
                    break
                is_closed = match[0].count('"') % 2 and not _UNCLOSED_CELL.search(line, match.end())
                if is_closed:
                    tab_count = sum(other.count("\t") for other in islice(buffer, index + 1))
                    line_count = index + 1 if tab_count <= max_tab_count else 1
                    break
        yield line_number, "\n".join([buffer.popleft() for _ in range(line_count)])
        line_number += line_count


def _parse_tsv_rows(lines: Iterator[str], sample: Sequence[str]) -> Iterator[Row]:
    """Treat quotes as text, unless a spreadsheet added them: around every cell, or one with quotes or line breaks."""
    max_tab_count = max((line.count("\t") for line in sample), default=0)
    sample = [row for _, row in _join_multiline_rows(iter(sample), max_tab_count)]
    is_all_quoted = len(sample) > 1 and all(
        _QUOTED_CELL.fullmatch(cell) for line in sample for cell in line.split("\t") if cell
    )

    def unquote_cell(cell: str) -> str:
        needs_quotes = cell[:1] == '"' and (is_all_quoted or '""' in cell[1:-1] or "\n" in cell)
        return cell[1:-1].replace('""', '"') if needs_quotes and _QUOTED_CELL.fullmatch(cell) else cell

    rows = _join_multiline_rows(lines, max_tab_count)
    return (Row(line_number, [*map(unquote_cell, row.split("\t"))]) for line_number, row in rows)


def read_table(
    path: Path, encoding: str | None = None, header_names: Sequence[str] = (), languages: Iterable[str | None] = ()
) -> Table:
    """Read a `.csv` file by RFC 4180, and any other file as TSV.

    A row with all of `header_names` is a header. `languages` are those that the caller expects a header to name.
    """
    lines = read_lines(path, encoding)
    sample = list(islice(lines, SAMPLE_ROWS))
    if declaration := _DELIMITER_DECLARATION.fullmatch(sample[0]) if sample else None:
        sample[0] = ""
    if declaration or get_content_suffix(path) == ".csv":
        delimiter = declaration[1] if declaration else _detect_delimiter(sample)
        rows = _parse_csv_rows(chain(sample, lines), delimiter, path)
    else:
        rows = _parse_tsv_rows(chain(sample, lines), sample)
    return _build_table(path, rows, header_names, [language for language in languages if language])
