import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from reordernat.cli.options import create_model_option
from reordernat.storage.registry import list_builtin_models
from reordernat.translation.translator import Translator


def _configure_process() -> None:
    logger = logging.getLogger("reordernat")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    # A thread that returns from the graph must reacquire the GIL far sooner than the default 5 ms.
    sys.setswitchinterval(0.00005)
    # uvicorn raises the signal again once it has shut down. A thread may still be translating for a client that has
    # disconnected, and would abort the process if the interpreter were finalized.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: os._exit(0))


def serve(
    model: Annotated[
        list[Path] | None, create_model_option("A model or a run, one for each pair. Default: all built-in models.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.", metavar="H")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 selects any free port.", metavar="N", min=0, max=65535)] = 5000,
    api_keys: Annotated[Path | None, Option(help="Require one of these keys, one per line.", metavar="FILE")] = None,
    threads: Annotated[int, Option(help="Batches to translate at once.", metavar="N", min=1)] = 2,
) -> None:
    """Serve LibreTranslate's API, and a page that translates as you type."""
    from reordernat.server.app import create_app
    from reordernat.server.main import read_api_keys, run_server

    keys = read_api_keys(api_keys)
    app = create_app(map(Translator.load, model or list_builtin_models().values()), keys, threads)
    _configure_process()
    run_server(app, host, port)
