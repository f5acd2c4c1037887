from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reordernat.cli.options import Beam, Device, Encoding, Json, Lpd, Threads, create_model_option
from reordernat.errors import SettingsError
from reordernat.fileio.atomic import write_text
from reordernat.fileio.lines import read_lines
from reordernat.storage.model_directory import RUN_FILE
from reordernat.storage.registry import get_display_name
from reordernat.translation.translator import Translator


def evaluate(
    source: Annotated[Path, Argument(help="Source sentences, one a line.")],
    reference: Annotated[Path, Argument(help="Their reference translations.")],
    model: Annotated[list[Path] | None, create_model_option("A model to run and score.")] = None,
    hypothesis: Annotated[list[Path] | None, Option(help="Translations to score.", metavar="FILE")] = None,
    baseline: Annotated[
        Path | None, Option(help="Default: the first run's teacher, or else the first system.", metavar="DIR|FILE")
    ] = None,
    target_lang: Annotated[str | None, Option(help="Chooses BLEU's tokenizer.", metavar="L")] = None,
    train_target: Annotated[
        Path | None, Option(help="The training targets, to count invented words.", metavar="FILE")
    ] = None,
    as_json: Json = False,
    report: Annotated[Path | None, Option(help="Also write an HTML report.", metavar="FILE")] = None,
    threads: Threads = 1,
    device: Device = "cpu",
    beam: Beam = None,
    lpd: Lpd = None,
    encoding: Encoding = None,
) -> None:
    """Score models or their output: BLEU, chrF, RIBES, Dup and Mis, with paired bootstrap."""
    from reordernat.evaluation.comparison import SystemComparison, SystemOutput, read_test_set, translate_test_set
    from reordernat.evaluation.tables import format_markdown

    models, files = model or [], hypothesis or []
    if not models and not files:
        raise SettingsError("give at least one --model or --hypothesis")
    if not models and (beam is not None or lpd is not None):
        raise SettingsError("--beam and --lpd need a --model")
    translators = {path: Translator.load(path, threads=threads, device=device, beam=beam, lpd=lpd) for path in models}
    baseline = baseline or next(
        (path / "teacher" for path in models if (path / RUN_FILE).exists() and (path / "teacher").exists()), None
    )
    if baseline and baseline.is_dir():
        translators[baseline] = translators.get(baseline) or Translator.load(baseline, threads=threads, device=device)
    paths = list(dict.fromkeys([*filter(None, [baseline]), *models, *files]))

    files = [path for path in paths if path not in translators]
    sources, references, *outputs = read_test_set(source, reference, *files, encoding=encoding)
    systems = [
        translate_test_set(get_display_name(path), translators[path], sources)
        if path in translators
        else SystemOutput(str(path), outputs[files.index(path)])
        for path in paths
    ]
    targets = read_lines(train_target, encoding) if train_target else None
    comparison = SystemComparison(sources, references, systems, target_lang, targets)
    result = comparison.get_result()
    print(result.format_json() if as_json else format_markdown(result.systems, result.signatures))
    if report:
        from reordernat.evaluation.html_report import render_html_report

        write_text(report, render_html_report(comparison, result))
