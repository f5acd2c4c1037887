import csv
import io
import random

import pytest
from commands import run_cli, run_cli_expecting_error
from segment_translators import assert_linear_time, keep_words, replace_text, translate_content, uppercase_words
from stored_models import EXPECTED, SOURCE, TOY_MODEL

from reordernat import InputError


@pytest.mark.parametrize(
    ("source", "columns", "expected"),
    [
        ('id,name,text\nx,a b,"c, ""d"""\n', "name, TEXT", 'id,name,text\nx,A B,"C, ""D"""\n'),
        ("id;text\r\nx;a, b\r\n\r\ny;c, d", ["text"], "id;text\r\nx;A, B\r\n\r\ny;C, D"),
        ("sep=|\nid|text\nx|a", "text", "sep=|\nid|text\nx|A"),
        ("text,,\n\nid, Text ,note\nx, a ,b\ny\n", "text", "text,,\n\nid, Text ,note\nx, A ,b\ny\n"),
        ('id,"a, b"\rx, "one\rtwo"\r', '"a, b"', 'id,"a, b"\rx, "ONE TWO"\r'),
        ("x,a\ny,b\n", 2, "x,A\ny,B\n"),
        ("id,text,note\nx,a,b\n", "text,3", "id,text,note\nx,A,B\n"),
        ("a\nb\n", None, "A\nB\n"),
        ("text\n=sum(a1)\n@sum(a1) + b\n-a1\n- an item", "text", "text\n=sum(a1)\n@sum(a1) + b\n-a1\n- AN ITEM"),
        ("", None, ""),
    ],
)
def test_csv_translates_only_selected_columns(source, columns, expected):
    assert translate_content(source, "csv", uppercase_words, columns=columns) == expected


def test_tsv_reads_quotes_as_text_unless_they_enclose_the_cell():
    source = 'id\ttext\nx\t"a" b, c\ny\t"d\n""e"""\n'
    expected = 'id\ttext\nx\t"A" B, C\ny\t"D\n""E"""\n'
    assert translate_content(source, "tsv", uppercase_words, columns="text") == expected


@pytest.mark.parametrize("text", ["=1+1", "+ a", "-5 Grad", "@a", " =a", "＝a"])
def test_csv_never_turns_a_cell_into_a_formula(text):
    assert translate_content("x,a", "csv", replace_text(text), columns=2) == f"x,'{text}"


@pytest.mark.parametrize(
    ("source", "columns", "message"),
    [
        ("id,text\nx,a", None, r"columns is not set; .* \('id', 'text'\)"),
        ("id,text\nx,a", "name", "columns='name' is not in the header"),
        ("id,text\nx,a", "3", "columns has 3, but a number must be from 1 to 2"),
        ("id,text\nx,a\ny,b, c", "text", "line 3: the row has 3 cells, but the header has 2"),
        ('id,text\nx,a\ny,"b', "text", "line 3: a quoted cell is not closed"),
    ],
)
def test_csv_rejects_ambiguous_input(source, columns, message):
    with pytest.raises(InputError, match=message):
        translate_content(source, "csv", uppercase_words, columns=columns)


@pytest.mark.parametrize(("format_name", "delimiter"), [("csv", ","), ("csv", ";"), ("tsv", "\t")])
def test_delimited_file_keeps_rows_and_other_cells(format_name, delimiter):
    rng = random.Random(0)

    def generate_text():
        return "ä" + "".join(rng.choices(["a", " ", ",", ";", "\t", '"', "\n", "\r\n"], k=rng.randrange(6)))

    for _ in range(100):
        rows = [["id", "text", "note"]] + [[generate_text() for _ in range(3)] for _ in range(rng.randrange(6))]
        buffer = io.StringIO(newline="")
        csv.writer(buffer, delimiter=delimiter, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerows(rows)
        source, text = buffer.getvalue(), generate_text()[rng.randrange(2) :] + "x"
        assert translate_content(source.encode(), format_name, keep_words, columns="text") == source.encode()
        target = translate_content(source, format_name, replace_text(text), columns="text")
        expected = [rows[0]] + [[row[0], text, row[2]] for row in rows[1:]]
        assert list(csv.reader(io.StringIO(target, newline=""), delimiter=delimiter, strict=True)) == expected


@pytest.mark.parametrize("unit", ['x\t"a\tb"\n', 'x\t"a\n', "x\t"])
def test_delimited_file_takes_linear_time(unit):
    assert_linear_time(lambda count: unit * count, "tsv", count=1000, columns=2)


def test_command_passes_columns(tmp_path):
    (path := tmp_path / "a.csv").write_text(f'id,text\n1,"{SOURCE}"\n')
    assert run_cli("translate", path, "--model", TOY_MODEL, "--columns", "text") == f'id,text\n1,"{EXPECTED}"\n'
    assert "(see --columns)" in run_cli_expecting_error("translate", path, "--model", TOY_MODEL)
