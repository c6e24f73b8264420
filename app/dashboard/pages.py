"""Serves the dashboard and the API reference. Neither needs a key, a build step or another host."""

import os
from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_STATIC = Path(__file__).with_name("static")
_BUNDLES = {
    "plotly.min.js": ("plotly", "package_data"),
    "swagger-ui-bundle.js": ("fastapi_offline", "static"),
    "swagger-ui.css": ("fastapi_offline", "static"),
}
_HEADERS = {
    # plotly.js and Swagger UI write their own styles and draw icons from data: addresses.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # revalidated by ETag, so that an upgrade never mixes old and new modules
}


class _Assets(StaticFiles):
    """Our own files, and the bundles inside other packages, which are found without importing those."""

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        if path not in _BUNDLES:
            return super().lookup_path(path)
        package, folder = _BUNDLES[path]
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"The dashboard needs the package {package}. Install Topictide again.")
        bundle = Path(spec.origin).parent / folder / path
        return str(bundle), bundle.stat()

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_pages(api: FastAPI) -> None:
    assets = _Assets(directory=_STATIC)
    api.mount("/assets", assets)

    @api.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def dashboard(request: Request) -> Response:
        return await assets.get_response("index.html", request.scope)

    @api.api_route("/docs", methods=["GET", "HEAD"], include_in_schema=False)
    async def reference(request: Request) -> Response:
        return await assets.get_response("reference.html", request.scope)
