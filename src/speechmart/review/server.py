"""The app's routes. `speechmart review` serves them behind the gate."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from speechmart.problems import InputError
from speechmart.report.page import plotly_script
from speechmart.review.api import Api
from speechmart.warehouse.layout import Layout

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def build_app(layout: Layout) -> Starlette:
    api = Api(layout)

    async def answer(request: Request) -> Response:
        handle = getattr(api, f"{request.method.lower()}_{request.path_params['name']}", None)
        if handle is None:
            return PlainTextResponse("Not found.", 404)
        try:
            query = await request.json() if request.method == "POST" else request.query_params
            found = await run_in_threadpool(handle, _Fields(query))
        except InputError as error:
            return PlainTextResponse(str(error), 404 if error.code == "not_found" else 400)
        return found if isinstance(found, Response) else JSONResponse(found)

    async def protect(
        request: Request, go_on: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await go_on(request)
        response.headers.update(HEADERS)
        return response

    def plotly(request: Request) -> Response:
        return Response(plotly_script(), media_type="text/javascript")

    routes = [
        Route("/api/{name}", answer, methods=["GET", "POST"]),
        Route("/plotly.js", plotly),
        Mount("/report", StaticFiles(packages=[("speechmart.report", "static")])),
        Mount("/", StaticFiles(packages=[("speechmart.review", "static")], html=True)),
    ]
    middleware = [Middleware(BaseHTTPMiddleware, dispatch=protect)]
    return Starlette(routes=routes, middleware=middleware, lifespan=api.lifespan)


class _Fields(dict[str, Any]):
    def __missing__(self, name: str) -> None:
        raise InputError(f"The request has no `{name}`.")
