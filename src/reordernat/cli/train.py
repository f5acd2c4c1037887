import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reordernat.cli.options import Encoding, create_model_option
from reordernat.errors import ReorderNATError

_TABLE_FIELDS = ("name", "bleu", "chrf", "agreement", "milliseconds", "speed_up", "megabytes")


def train(
    source: Annotated[Path, Argument(help="Source sentences, one a line, or pairs as TSV, CSV, JSONL, TMX or PO.")],
    out: Annotated[Path, Option(help="The run's directory. The same command resumes it.", metavar="DIR")],
    target: Annotated[Path | None, Argument(help="Their translations, line for line.")] = None,
    valid_source: Annotated[Path | None, Option(help="Without these two, pairs are held out.", metavar="F")] = None,
    valid_target: Annotated[Path | None, Option(metavar="F")] = None,
    source_lang: Annotated[str | None, Option(help="Default: the file's suffix.", metavar="L")] = None,
    target_lang: Annotated[str | None, Option(help="Default: the file's suffix.", metavar="L")] = None,
    teacher: Annotated[
        str | None, Option(help="Distil this hub model, directory or run, and train no teacher.", metavar="NAME|DIR")
    ] = None,
    mono: Annotated[Path | None, Option(help="More source text for the teacher.", metavar="FILE")] = None,
    init: Annotated[Path | None, create_model_option("Adapt this model, keeping its vocabulary.")] = None,
    minutes: Annotated[float | None, Option(help="A time budget for the whole run.", metavar="N")] = None,
    preset: Annotated[str | None, Option(help="tiny, paper-small, paper-iwslt or paper-wmt.", metavar="NAME")] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings.", metavar="FILE")] = None,
    assignments: Annotated[list[str] | None, Option("--set", help="One setting.", metavar="KEY=VALUE")] = None,
    columns: Annotated[str | None, Option(help="Source and target columns, by name or number.", metavar="A,B")] = None,
    encoding: Encoding = None,
) -> None:
    """Train a student, from parallel text or from a pretrained teacher, and export it."""
    from reordernat.cli import console
    from reordernat.config import merge_settings, parse_assignment
    from reordernat.evaluation.tables import format_markdown
    from reordernat.training import api

    is_worker = os.environ.get("WORLD_SIZE", "1") != "1" and os.environ.get("RANK", "0") != "0"
    console.configure_process(is_quiet=is_worker)
    try:
        with console.exit_on_stop(is_quiet=is_worker), closing(console.ProgressCallback()) as progress:
            report = api.train(
                source,
                target,
                output_directory=out,
                valid_source=valid_source,
                valid_target=valid_target,
                source_lang=source_lang,
                target_lang=target_lang,
                teacher=teacher,
                mono=mono,
                init=init,
                minutes=minutes,
                preset=preset,
                config=config,
                settings=merge_settings(map(parse_assignment, assignments or [])),
                columns=columns,
                encoding=encoding,
                callbacks=[console.SignalCallback(), *([] if is_worker else [progress])],
            )
    except ReorderNATError as error:
        if error.parameter == "output_directory":
            error.parameter = "out"  # The one flag that is not named after its parameter.
        raise
    if is_worker:
        # It has nothing left to write, and gloo's threads can abort an interpreter that exits right after a collective.
        os._exit(0)

    if progress.has_started:
        console.print_message(
            f"Finished in {console.format_duration(report.seconds)}. The model is in {out / 'model'}."
        )
    else:
        console.print_message(f"The run in {out} has already finished.")
    print(f"On {report.sentence_count} validation sentences; ms is the median for one sentence on one thread.\n")
    print(format_markdown(report.systems, report.signatures, _TABLE_FIELDS))
    for warning in report.warnings:
        print(f"- warning: {warning}")
