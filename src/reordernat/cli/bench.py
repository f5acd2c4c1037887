from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reordernat.cli.options import Device, Encoding, Json, Threads, create_model_option
from reordernat.errors import InputError
from reordernat.fileio.atomic import write_bytes
from reordernat.fileio.lines import read_parallel
from reordernat.storage.registry import DEFAULT_MODEL


def bench(
    source: Annotated[Path, Argument(help="Real sentences, one a line.")],
    model: Annotated[Path, create_model_option("The model to time. Default: en-de.")] = DEFAULT_MODEL,
    peer: Annotated[
        list[Path] | None, Option(help="One of our Transformers, or a CTranslate2 directory.", metavar="DIR")
    ] = None,
    teacher: Annotated[
        str | None, Option(help="A Hugging Face translator to time too, as train runs it.", metavar="NAME|DIR")
    ] = None,
    reference: Annotated[Path | None, Option(help="Translations, to give BLEU too.", metavar="FILE")] = None,
    threads: Threads = 1,
    device: Device = "cpu",
    plot: Annotated[Path | None, Option(help="Draw latency against length, as SVG.", metavar="FILE")] = None,
    as_json: Json = False,
    encoding: Encoding = None,
) -> None:
    """Time a model beside CTranslate2."""
    from reordernat.benchmark.runner import run_benchmark
    from reordernat.evaluation.plots import plot_latency
    from reordernat.evaluation.tables import format_markdown

    rows = [row for row in read_parallel(source, *filter(None, [reference]), encoding=encoding) if row[0].strip()]
    if not rows:
        raise InputError(f"{source} has no sentences")
    sentences, references = [row[0] for row in rows], [row[1] for row in rows] if reference else None
    result = run_benchmark(model, sentences, references, peer or [], teacher, threads, device)
    print(result.format_json() if as_json else format_markdown(result.systems, result.signatures))
    if plot:
        write_bytes(plot, plot_latency({system.name: system.by_length for system in result.systems}))
