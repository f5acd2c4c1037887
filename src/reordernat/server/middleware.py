"""Prometheus metrics and the log, neither of which contains anything that a user sent."""

import logging
import time
import traceback

from prometheus_client import CollectorRegistry, Histogram
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKET_SECONDS = (0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30, 120)
_logger = logging.getLogger(__name__)


class MetricsMiddleware:
    """Times each request, and responds with status 500 to an unhandled exception."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._histogram = Histogram(
            "reordernat_request_seconds",
            "Request duration",
            ("endpoint", "status"),
            registry=registry,
            buckets=_BUCKET_SECONDS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start_time, status = time.perf_counter(), 0

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record_status)
        except Exception as error:
            # An exception's message could quote the text, so only its type and traceback are logged.
            _logger.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error).__name__)
            if not status:
                await JSONResponse({"error": "Cannot translate text: internal error"}, 500)(
                    scope, receive, send_and_record_status
                )
        # Even in a path that matched a route, anything after the first component is user input.
        endpoint = "/" + scope["path"].split("/")[1] if "endpoint" in scope else "other"
        self._histogram.labels(endpoint, status).observe(time.perf_counter() - start_time)
