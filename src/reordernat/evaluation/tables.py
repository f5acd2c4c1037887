"""Formatting scores as tables."""

from collections.abc import Collection, Mapping, Sequence

from tabulate import tabulate

from reordernat.records import Record

COLUMNS = {
    "name": ("System", "{}"),
    "guidance": ("Guidance", "{}"),
    "bleu": ("BLEU", "{:.2f}"),
    "bleu_interval": ("95%", "±{:.1f}"),
    "p_value": ("p", "{:.3f}"),
    "chrf": ("chrF", "{:.2f}"),
    "agreement": ("Agreement", "{:.2f}"),
    "ribes": ("RIBES", "{:.2f}"),
    "dup": ("Dup %", "{:.2f}"),
    "dup_relative": ("vs. first", "{:+.1f}%"),
    "mis": ("Mis %", "{:.2f}"),
    "mis_relative": ("vs. first", "{:+.1f}%"),
    "oov_percentage": ("Invented %", "{:.2f}"),
    "milliseconds": ("ms", "{:.2f}"),
    "speed_up": ("Speed-up", "{:.1f}×"),
    "p99_milliseconds": ("p99 ms", "{:.2f}"),
    "single_ratio": ("Ratio", "{:.2f}"),
    "words_per_second": ("Words/s", "{:,.0f}"),
    "bulk_ratio": ("Ratio", "{:.2f}"),
    "spread": ("Spread", "{:.0f}%"),
    "start_seconds": ("Start s", "{:.2f}"),
    "peak_megabytes": ("Peak MB", "{:.0f}"),
    "megabytes": ("MB", "{:.1f}"),
}
"""The heading and the format of each field that a table can show, in order."""


def format_cells(rows: Sequence[Record], fields: Collection[str] = COLUMNS) -> list[list[str]]:
    """Return the header and then each row, with a column for each of `fields` that some row has a value for."""
    values = [{name: value for name, value in row if value is not None} for row in rows]
    names = [name for name in COLUMNS if name in fields and any(name in row for row in values)]
    body = [[COLUMNS[name][1].format(row[name]) if name in row else "" for name in names] for row in values]
    return [[COLUMNS[name][0] for name in names], *body]


def format_markdown(rows: Sequence[Record], signatures: Mapping[str, str], fields: Collection[str] = COLUMNS) -> str:
    """Return a Markdown table, aligned so that it also reads well in a terminal, and a list of the `signatures`."""
    header, *body = ([cell.replace("|", "\\|") for cell in row] for row in format_cells(rows, fields))
    alignment = ["left", *["right"] * (len(header) - 1)]
    table = tabulate(body, header, tablefmt="pipe", colalign=alignment, disable_numparse=True)
    return "\n".join([table, "", *(f"- {name}: `{signature}`" for name, signature in signatures.items())])
