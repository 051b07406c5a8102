"""The web console: the other files in this folder, served as they are.

The page is a client like any other. It sends Cypher to the Query API with the user's own login, so nothing
here needs one.
"""

from pathlib import Path

from aiohttp import web

PATH = "/console/"

_FOLDER = Path(__file__).parent
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses any string given as markup, so stored text cannot become any.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Referrer-Policy": "no-referrer"}


def routes() -> list[web.RouteDef]:
    files = [path for path in _FOLDER.iterdir() if path.suffix in _MEDIA_TYPES]
    return [
        web.get(PATH.rstrip("/"), redirect),
        _file(PATH, _FOLDER / "index.html"),
        *(_file(PATH + path.name, path) for path in files),
    ]


async def redirect(request: web.Request) -> web.Response:
    # Relative, as are all the page's addresses, so that a proxy may serve it under a prefix.
    return web.Response(status=303, headers={"Location": "." + PATH})


def _file(route: str, path: Path) -> web.RouteDef:
    body, media_type = path.read_bytes(), _MEDIA_TYPES[path.suffix]

    async def send(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=media_type, charset="utf-8", headers=_HEADERS)

    return web.get(route, send)
