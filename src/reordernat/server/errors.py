"""Error responses in the format of LibreTranslate: a status and `{"error": ...}`."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from reordernat.errors import ReorderNATError
from reordernat.server.scheduler import QueueFullError

HANDLED_ERRORS = (HTTPException, ReorderNATError, QueueFullError, ClientDisconnect)


async def handle_error(_: Request, error: Exception) -> JSONResponse:
    status, message = 400, str(error)
    headers: Mapping[str, str] | None = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, QueueFullError):
        status, message, headers = 429, "Slowdown: the server is busy", {"Retry-After": "1"}
    elif isinstance(error, ClientDisconnect):
        status, message = 499, "The client has disconnected"
    return JSONResponse({"error": message}, status, headers)
