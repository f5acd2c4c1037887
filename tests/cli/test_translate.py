import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import TIMEOUT_SECONDS, build_command, run_cli, run_cli_expecting_error
from stored_models import EXPECTED, SOURCE, TOY_MODEL, TOY_SOURCES, copy_stored_model, load_stored_model

TRANSLATE = ("translate", "--model", TOY_MODEL)


def test_translate_answers_each_piped_line_immediately():
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(build_command(*TRANSLATE), **options) as process, ThreadPoolExecutor(1) as reader:
        try:
            for line, expected in [("", ""), (SOURCE, EXPECTED), (SOURCE, EXPECTED)]:
                process.stdin.write(f"{line}\n".encode())
                assert reader.submit(process.stdout.readline).result(TIMEOUT_SECONDS) == f"{expected}\n".encode()
        finally:
            process.stdin.close()


def test_translate_keeps_line_order_and_old_output_after_error(tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text("\n".join(TOY_SOURCES))
    run_cli(*TRANSLATE, source, "--output", output)
    assert output.read_text().splitlines() == load_stored_model().translate(TOY_SOURCES)
    source.write_bytes(b"the cat\ncaf\xe9\n")
    message = run_cli_expecting_error(*TRANSLATE, source, "--output", output)
    assert "in.txt, line 2" in message and "--encoding" in message
    assert output.read_text().splitlines() == load_stored_model().translate(TOY_SOURCES)
    assert sorted(tmp_path.iterdir()) == [tmp_path / ".reordernat.lock", source, output]


def test_translate_prints_explanations():
    assert run_cli(*TRANSLATE, "--explain", stdin=f"{SOURCE}\n\n".encode()) == (
        f"{EXPECTED}\tcat small dog sees .\tmiro←cat@10 eta←small@4 bavu←dog@23 vidas←sees@14 .←.@27\n\n"
    )
    record = json.loads(run_cli(*TRANSLATE, "--jsonl", stdin=SOURCE.encode()))
    assert record["text"] == EXPECTED
    assert record["links"][0]["source"] == {"text": "cat", "start": 10, "end": 13}


def test_translate_selects_format_by_suffix_and_keeps_encoding(tmp_path):
    (page := tmp_path / "page.HTML").write_bytes("<p id=é>the cat sees <b>the green dog</b> .</p>\r\n".encode("cp1252"))
    assert "page.HTML, line 1" in run_cli_expecting_error(*TRANSLATE, page, "--output", page)
    run_cli(*TRANSLATE, page, "--encoding", "cp1252", "--output", page)
    assert page.read_bytes() == "<p id=é>miro <b>bavu verda</b> vidas .</p>\r\n".encode("cp1252")


def test_translate_applies_format_and_glossary_to_standard_input(tmp_path):
    (glossary := tmp_path / "terms.csv").write_text("source,target\ngreen dog,A&B\n")
    output = run_cli(*TRANSLATE, "--format", "html", "--glossary", glossary, stdin=b"the cat sees the green dog .")
    assert output == "miro A&amp;B vidas ."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--model", "./builtin"), "no model at builtin"),
        (("--output", "no/such/file"), "no/such/file: No such"),
        (("--format", "pdf"), "format='pdf' must be one of"),
        (("--format", "html", "--jsonl"), "apply to plain text"),
        (("--beam", 4), "beam=4 requires"),
    ],
)
def test_translate_reports_invalid_option(arguments, message):
    assert message in run_cli_expecting_error("translate", *arguments)


def test_translate_rejects_explain_for_plain_nat(tmp_path):
    model = copy_stored_model(tmp_path / "plain", "nat", reorderer="none")
    assert "explain requires" in run_cli_expecting_error("translate", "--model", model, "--explain")
