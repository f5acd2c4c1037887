"""Running the application on a socket, and reading its API keys."""

import logging
import os
import socket
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from reordernat.errors import SettingsError
from reordernat.fileio.lines import read_lines

API_KEYS_VARIABLE = "REORDERNAT_API_KEYS"
_logger = logging.getLogger(__name__)


def read_api_keys(path: Path | None) -> list[str]:
    """Return the keys in the environment and in `path`. An empty source is an error, not a server without keys."""
    sources = {API_KEYS_VARIABLE: os.environ[API_KEYS_VARIABLE].split(",")} if API_KEYS_VARIABLE in os.environ else {}
    if path:
        sources[str(path)] = [line for line in read_lines(path) if not line.lstrip().startswith("#")]
    for name, lines in sources.items():
        if not any(map(str.strip, lines)):
            raise SettingsError(f"{name} contains no API keys")
    return [line.strip() for lines in sources.values() for line in lines if line.strip()]


def run_server(app: ASGIApp, host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT, and then finish the accepted requests."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise SettingsError(f"cannot listen on host={host!r}, port={port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Its warnings quote the body, as uvicorn's access log would quote the query.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    _logger.info("Serving on http://%s:%d", f"[{host}]" if is_ipv6 else host, listener.getsockname()[1])
    config = uvicorn.Config(app, log_level="error", access_log=False, lifespan="off", ws="none", server_header=False)
    uvicorn.Server(config).run([listener])
