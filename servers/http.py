"""Serving over streamable HTTP, to holders of a token, and to no web page."""

import hmac
import os
import re
import secrets
import socket
from collections.abc import Callable

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from socium.errors import SociumError
from socium.home.folder import Home
from socium.home.hosts import is_loopback
from socium.servers.base import Server

VARIABLE = "SOCIUM_MCP_TOKEN"
MOST_BODY = 32 * 2**20
"""Room for the longest argument, with every character escaped."""
IDLE_SECONDS = 300
"""Longer than clients keep an idle connection, or a call could be sent on one as it is closed."""
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def serve(server: Server, home: Home, host: str, port: int, say: Callable[[str], None]) -> None:
    if host in ("", "0", "0.0.0.0", "::"):
        raise SociumError(
            f"--host {host} would answer under any name. Give the one address or name that clients "
            "will use."
        )
    secret, place = token(home)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SociumError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or answers wait 40 ms.
    name, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    say(f"Serving http://{name}:{port}/mcp")
    say(f"Clients must send `Authorization: Bearer TOKEN`, with the token in {place}.")
    if not is_loopback(host):
        say("This is plain HTTP, so the network can read the token. Prefer an SSH tunnel.")
    app = _guarded(application(server, name, port), secret)
    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=2, timeout_keep_alive=IDLE_SECONDS
    )
    uvicorn.Server(config).run([listener])


def application(server: Server, name: str, port: int) -> ASGIApp:
    """A web page can reach a local server under a name of its own, which Host and Origin show."""
    names = [*_LOOPBACK, name] if is_loopback(name.strip("[]")) else [name]
    checks = TransportSecuritySettings(
        allowed_hosts=[f"{own}:*" for own in names] + names,  # A tunnel may use another port.
        allowed_origins=[f"http://{own}:{port}" for own in names],
    )
    return server.streamable_http_app(transport_security=checks, max_request_body_size=MOST_BODY)


def token(home: Home) -> tuple[str, str]:
    """The token, made if there is none, and where it is."""
    if VARIABLE in os.environ:
        found, place = os.environ[VARIABLE].strip(), f"the variable {VARIABLE}"
    else:
        if not home.token.exists():
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(os.open(home.token, flags, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(32))
        found, place = home.token.read_text("utf-8-sig", "replace").strip(), str(home.token)
    if not re.fullmatch(r"[!-~]{16,}", found):
        raise SociumError(
            f"The token in {place} must be 16 or more letters, digits or signs. Remove it to have "
            "one made."
        )
    return found, place


def _guarded(app: ASGIApp, secret: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.strip().encode(), secret.encode())
            if scheme.lower() != "bearer" or not is_right:
                said = "Send the header Authorization: Bearer TOKEN. The server said where it is."
                answer = PlainTextResponse(said, 401, {"WWW-Authenticate": "Bearer"})
        await answer(scope, receive, send)

    return guarded
