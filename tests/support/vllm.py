"""A stand-in for a vLLM server on loopback, with the replies that a real one gives.

A token is a character. The "model" has a known mind: it leans to the option Yes by the persona
and the news in the prompt, likes the letter A, and jitters every reply.
"""

import json
import math
import random
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "made-up/model"


def lean(prompt):
    return 0.2 + 0.3 * ("Town: North" in prompt) + 0.3 * ("You have heard" in prompt)


class FakeVllm:
    def __init__(self):
        self.prompts = []
        self.jitter = 0.03
        self.first_letter_bonus = 0.1
        self.coverage = 0.9
        self.delay = 0
        self.root = MODEL
        self.key = None
        self.faults = []  # (status, body) for the next completion requests.
        self._random = random.Random(0)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler(), False)
        self._server.request_queue_size = 64
        self._server.server_bind()
        self._server.server_activate()
        self._server.handle_error = lambda *_: None  # Tests kill clients on purpose.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def reply(self, path, body, authorization):
        if self.key and authorization != f"Bearer {self.key}":
            return 401, {"error": f"Unauthorized: {authorization}"}
        if path == "/v1/models":
            return 200, {"data": [{"id": MODEL, "root": self.root}]}
        if path == "/tokenize":
            text = body["prompt"] if "prompt" in body else body["messages"][0]["content"]
            return 200, {"tokens": [ord(character) for character in text]}
        if self.faults:
            return self.faults.pop(0)
        prompts = ["".join(map(chr, tokens)) for tokens in body["prompt"]]
        self.prompts += prompts
        time.sleep(self.delay)
        choices = [
            {"index": index, "logprobs": {"top_logprobs": [self._logprobs(prompt, body)]}}
            for index, prompt in enumerate(prompts)
        ]
        return 200, {"choices": choices[::-1]}

    def _logprobs(self, prompt, body):
        options = dict(re.findall(r"^([A-Z])\. (.*)$", prompt, re.MULTILINE))
        yes = lean(prompt) if "Yes" in options.values() else 1 / len(options)
        rest = (1 - yes) / (len(options) - 1)
        chances = {letter: yes if text == "Yes" else rest for letter, text in options.items()}
        shift = self.first_letter_bonus + self._random.uniform(-self.jitter, self.jitter)
        chances["A"] += shift
        chances["B"] -= shift
        return {
            f"token_id:{token}": math.log(max(self.coverage * chances.get(chr(token), 0), 1e-12))
            for token in body["logprob_token_ids"]
        }

    def _handler(fake):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                status, reply = fake.reply(self.path, body, self.headers["Authorization"])
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        return Handler
