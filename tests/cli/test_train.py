"""What the train command adds to `reordernat.train`: its output, its signal handling and its error messages."""

import resource
import signal
import subprocess

from commands import build_command, run_cli, run_cli_expecting_error
from toy_models import FORMAT_1_DIRECTORY, format_set_options

TEACHER = FORMAT_1_DIRECTORY / "autoregressive"


def test_train_reports_failed_write_then_resumes_and_prints_table_with_warning(small_corpus, tmp_path):
    settings = {"student": {"decoder": "gru", "steps": 3}, "corpus": {"held_out": 5}}
    arguments = ["train", *small_corpus, "--teacher", TEACHER, "--out", tmp_path, *format_set_options(settings)]
    result = subprocess.run(
        build_command(*arguments),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and result.stderr.endswith("File too large\n"), result.stderr

    table = run_cli(*arguments)
    for expected in ("teacher, beam 4", "BLEU", "chrF", "Agreement", "ms", "MB", "tok:13a", "far below its teacher"):
        assert expected in table
    assert run_cli(*arguments) == table
    assert "student.steps was 3, now 4" in (message := run_cli_expecting_error(*arguments, "--set", "student.steps=4"))
    assert message.endswith("(see --out)\n")


def test_signal_saves_checkpoint_and_command_resumes_from_it(small_corpus, tmp_path):
    command = build_command("train", *small_corpus, "--out", tmp_path, *format_set_options({"teacher": {"steps": 300}}))
    saved_step = 0
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            expected = f"teacher: resuming from step {saved_step}\n" if saved_step else "teacher: step"
            assert any(line.startswith(expected) for line in process.stderr)
            process.send_signal(signal_number)
            stderr = process.stderr.read()
        assert process.returncode == 130 and stderr.endswith("the same command resumes the run\n"), stderr
        saved_step = int(stderr.partition("teacher: saved at step ")[2].partition(";")[0])
    assert "has not finished" in run_cli_expecting_error("translate", "--model", tmp_path)
