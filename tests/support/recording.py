"""Exchanges with a real server: recorded through a proxy, and replayed where it is absent."""

import json

import httpx2

from support.loopback import Loopback


def _key(path, body):
    return json.dumps([path, body], sort_keys=True)


class Recorder(Loopback):
    def __init__(self, upstream):
        self._upstream, self._exchanges = upstream, {}
        super().__init__()

    def reply(self, path, body, headers):
        found = httpx2.request(
            "POST" if body else "GET", self._upstream + path, json=body or None, timeout=300
        )
        self._exchanges[_key(path, body)] = [path, body, found.status_code, found.json()]
        return found.status_code, found.json()

    def save(self, file):
        lines = (json.dumps(self._exchanges[key]) for key in sorted(self._exchanges))
        file.write_text("\n".join(lines) + "\n")


class Replayer(Loopback):
    """Answers only the very requests that were recorded, so a changed request is noticed."""

    def __init__(self, file):
        exchanges = map(json.loads, file.read_text().splitlines())
        self._replies = {_key(path, body): (code, reply) for path, body, code, reply in exchanges}
        super().__init__()

    def reply(self, path, body, headers):
        unknown = 418, {"error": "This request was never recorded. Record the exchanges again."}
        return self._replies.get(_key(path, body), unknown)
