"""The `reordernat` command. Each subcommand imports what it needs only when it runs."""

import io
import sys
from typing import Annotated, NoReturn

import typer

from reordernat import __version__
from reordernat.cli import align, bench, evaluate, experiment, models, serve, train, translate
from reordernat.errors import ReorderNATError, describe_error

app = typer.Typer(
    help="Machine translation in milliseconds on one CPU core, with the source of every output word.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (translate, serve, train, evaluate, align, experiment, bench):
    app.command()(getattr(module, module.__name__.rpartition(".")[2]))
app.add_typer(models.app, name="models")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"reordernat {__version__}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


BASE_MODULES = frozenset(
    {
        "babel",
        "fluent",
        "langcodes",
        "lxml",
        "numpy",
        "onnxruntime",
        "platformdirs",
        "pyromark",
        "regex",
        "sentencepiece",
        "sentencex",
        "tabulate",
        "text_to_num",
        "tqdm",
        "typer",
        "webencodings",
        "yaml",
    }
)
"""The top-level modules of the dependencies that every installation has."""


def _describe_missing_module(module_name: str, command: str) -> str:
    if command == "translate" or module_name.partition(".")[0] in BASE_MODULES:
        return f"the installation is incomplete: {module_name} is missing; reinstall reordernat, as in pip install ."
    extra = {"serve": "serve", "models": "hub"}.get(command, "train")
    return f"this command needs {module_name}: install the {extra} extra, as in pip install '.[{extra}]'"


def _exit_with_error(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        app(prog_name="reordernat")
    except (ReorderNATError, OSError) as error:
        _exit_with_error(describe_error(error))
    except ModuleNotFoundError as error:
        _exit_with_error(_describe_missing_module(error.name or str(error), "".join(sys.argv[1:2])))
