"""The application: its routes, their OpenAPI description, and the page."""

from collections.abc import Iterable, Sequence
from importlib import resources
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest
from pydantic import BaseModel
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response

from reordernat.formats.registry import list_suffixes
from reordernat.languages import get_english_name
from reordernat.server import errors, schemas
from reordernat.server.handlers import RequestHandlers
from reordernat.server.middleware import MetricsMiddleware
from reordernat.server.model_registry import ModelRegistry
from reordernat.translation.translator import Translator

_PAGE_FILES = {"/": "index.html", "/page.js": "page.js", "/drawing.js": "drawing.js", "/page.css": "page.css"}
_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_REQUEST_MEDIA_TYPES = ("application/json", "application/x-www-form-urlencoded", "multipart/form-data")


def _describe_route(
    request: type[BaseModel], response: Any, media_types: tuple[str, ...] = _REQUEST_MEDIA_TYPES
) -> dict[str, Any]:
    """Return the OpenAPI options of a route that parses its own body: FastAPI accepts JSON or a form, not both."""
    content = {media_type: {"schema": request.model_json_schema()} for media_type in media_types}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": {200: {"model": response}}
        | {code: {"model": schemas.ErrorResponse} for code in (400, 403, 413, 429)},
    }


def _add_page_route(app: FastAPI, path: str, name: str) -> None:
    data = (resources.files(__package__) / "page" / name).read_bytes()

    @app.get(path, include_in_schema=False)
    async def get_page_file() -> Response:
        return Response(data, headers=_PAGE_HEADERS, media_type=_MEDIA_TYPES[name.partition(".")[2]])


def create_app(translators: Iterable[Translator], api_keys: Sequence[str], thread_count: int) -> FastAPI:
    models = ModelRegistry(translators)
    handlers = RequestHandlers(models, api_keys, thread_count)
    # FastAPI's documentation pages would load scripts from another site.
    app = FastAPI(
        title="reordernat",
        version=version("reordernat"),
        docs_url=None,
        redoc_url=None,
        # OpenTelemetry's spans would export the query string, which can contain the text and the API key.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    Gauge("reordernat_waiting_requests", "Requests in the queues", registry=registry).set_function(
        handlers.scheduler.count_queued_jobs
    )
    app.add_middleware(MetricsMiddleware, registry=registry)
    app.add_middleware(
        CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["Authorization"]
    )
    for error_type in errors.HANDLED_ERRORS:
        app.add_exception_handler(error_type, errors.handle_error)

    # Starlette's route handles the requests, without FastAPI's overhead. FastAPI's route only documents it.
    app.add_route("/translate", handlers.translate, ["POST"], include_in_schema=False)
    app.post("/translate", **_describe_route(schemas.TranslateRequest, schemas.TranslateResponse))(handlers.translate)
    app.post("/detect", **_describe_route(schemas.DetectRequest, list[schemas.DetectedLanguage]))(handlers.detect)
    file_route_options = _describe_route(
        schemas.TranslateFileRequest, schemas.TranslateFileResponse, _REQUEST_MEDIA_TYPES[-1:]
    )
    app.post("/translate_file", **file_route_options)(handlers.translate_file)
    app.get("/download_file/{filename}")(handlers.download_file)

    @app.get("/languages")
    async def list_languages() -> list[schemas.LanguageInfo]:
        """The served languages, and what each can be translated into."""
        return models.list_languages()

    @app.get("/frontend/settings")
    async def get_frontend_settings() -> dict[str, Any]:
        """What a page needs to know about this server."""
        first_pair = zip(("source", "target"), next(iter(models.translators)), strict=True)
        return {
            "charLimit": schemas.MAX_BODY_SIZE,
            "frontendTimeout": 0,
            "apiKeys": bool(api_keys),
            "keyRequired": bool(api_keys),
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": list_suffixes(),
            "pairsWithoutLinks": [
                pair
                for pair, translator in models.translators.items()
                if not translator.directory.manifest.has_alignment
            ],
            "language": {side: {"code": code, "name": get_english_name(code)} for side, code in first_pair},
        }

    @app.get("/health")
    async def get_health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics")
    async def get_metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/spec", include_in_schema=False)
    async def get_spec() -> dict[str, Any]:
        return app.openapi()

    for path, name in _PAGE_FILES.items():
        _add_page_route(app, path, name)
    return app
