"""What keeps other sites, and other programs on this computer, out of a page on loopback."""

import hmac
import secrets
import socket
import time

from starlette.requests import Request

from socium.errors import SociumError

LOADS_WITHIN = 120
"""Seconds. Other programs can read a browser's command line, so what is put there soon lapses."""
FOREIGN = "This request did not come from Socium's own page."


def headers(*allowed: str) -> dict[str, str]:
    """`allowed` are directives of the content security policy, which otherwise allows nothing."""
    policy = ["default-src 'none'", "base-uri 'none'", "frame-ancestors 'none'", *allowed]
    return {
        "Content-Security-Policy": "; ".join(policy),
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }


def listen(port: int = 0) -> tuple[socket.socket, str]:
    """With its address, as a Host header gives it."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SociumError(
            f"Cannot listen on 127.0.0.1:{port}: {error.strerror}. Give another --port, or none."
        ) from None
    # Or a page's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"127.0.0.1:{listener.getsockname()[1]}"


def is_ours(request: Request, address: str) -> bool:
    """A site can reach loopback under a name of its own, which Host shows, or else Origin does."""
    own, reads = f"http://{address}", request.method in ("GET", "HEAD")
    origin = request.headers.get("origin", own if reads else None)
    return request.headers.get("host") == address and origin == own


class Secret:
    """It lives in this process's memory and in the person's browser, and ends with the process.

    The browser sends it in a header, from storage that belongs to this one port. A cookie would
    also go to every other server on 127.0.0.1.
    """

    def __init__(self) -> None:
        self.text = secrets.token_urlsafe(32)
        self._tickets: dict[str, float] = {}

    def ticket(self) -> str:
        """It can be exchanged for the secret once, and soon."""
        self._tickets[made := secrets.token_urlsafe(32)] = time.monotonic() + LOADS_WITHIN
        return made

    def admits(self, request: Request) -> bool:
        return hmac.compare_digest(_offered(request).encode(), self.text.encode())

    def redeems(self, request: Request) -> bool:
        return self.admits(request) or time.monotonic() < self._tickets.pop(_offered(request), 0)


def _offered(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")
