"""Stand-ins for an OpenAI-compatible server and for Anthropic's API."""

import json
import math
import random
import time

from support.loopback import Loopback
from support.mind import Mind
from support.vllm import MODEL


class FakeOpenAi(Mind, Loopback):
    def __init__(self):
        Mind.__init__(self)
        self.formats = {"json_schema", "json_object"}
        self.ignores = set()  # Settings that it accepts and does not follow.
        self.refuses = set()
        self.hidden_tokens = 0
        self.snapshot = f"{MODEL}-0101"
        self.counts = True
        self.delay = 0
        self.bodies, self.billed = [], []
        Loopback.__init__(self)

    def reply(self, path, body, headers):
        if path == "/v1/models":
            return 200, {"data": [{"id": MODEL}]}
        if path != "/v1/chat/completions":
            return 404, {"error": "no such page"}
        if "max_tokens" in self.refuses & set(body):
            return 400, {"error": "'max_tokens' is unsupported. Use 'max_completion_tokens'."}
        if refused := self.refuses & set(body):
            return 400, {"error": f"Unsupported parameter: {min(refused)}"}
        self.bodies.append(body)
        body = {key: value for key, value in body.items() if key not in self.ignores}
        if (form := body.get("response_format", {})) and form["type"] not in self.formats:
            return 400, {"error": "This response_format is unavailable"}
        prompt = body["messages"][0]["content"]
        choice = self._choice(prompt, body, form.get("json_schema", {}).get("schema"))
        room = body.get("max_tokens") or body["max_completion_tokens"]
        read, written = len(prompt) // 4 + 9, len(choice["message"]["content"]) // 3 + 1
        if written + self.hidden_tokens > room:
            choice = {"message": {"content": None}, "finish_reason": "length"}
        # As some providers do, it leaves reasoning out of completion_tokens.
        spent = min(room, written + self.hidden_tokens)
        usage = {"prompt_tokens": read, "completion_tokens": 1, "total_tokens": read + spent}
        self.billed.append((read, spent))
        time.sleep(self.delay)
        return 200, {"model": self.snapshot, "choices": [choice], "usage": self.counts and usage}

    def _choice(self, prompt, body, schema):
        if body.get("logprobs"):
            top = [{"token": k, "logprob": math.log(p)} for k, p in self.letters(prompt).items()]
            logprobs = {"content": [{"top_logprobs": top}]}
            return {"message": {"content": "A"}, "logprobs": logprobs, "finish_reason": "length"}
        text = '{"n": 2}' if "1 + 1" in prompt else self.write(prompt, body.get("seed"), schema)
        if "1 + 1" in prompt and "response_format" not in body:
            text = f"Sure! {text}"
        return {"message": {"content": text}, "finish_reason": "stop"}


class FakeAnthropic(Mind, Loopback):
    def __init__(self):
        Mind.__init__(self)
        self.key = "made-up-key"
        self.snapshot = "made-up-claude-0101"
        self.can_stop_thinking = True
        self.ends = lambda prompt: "end_turn"
        self.bodies, self.usages, self.batches = [], [], {}
        self.batches_end = True
        self.expires = lambda params: False
        self._cached = set()
        Loopback.__init__(self)

    def reply(self, path, body, headers):
        given = headers["x-api-key"] or headers.get("Authorization", "").removeprefix("Bearer ")
        if given != self.key:
            error = {"type": "authentication_error", "message": f"bad key {given}"}
            return 401, {"type": "error", "error": error}
        if path.startswith("/v1/models/"):
            thinking = {"types": {"disabled": {"supported": self.can_stop_thinking}}}
            card = {"id": self.snapshot, "max_input_tokens": 200_000}
            return 200, card | {"capabilities": {"thinking": thinking}}
        if path == "/v1/messages":
            if {"temperature", "top_p", "seed"} & set(body):
                return 400, {"type": "error", "error": {"message": "unexpected setting"}}
            return 200, self._message(body)
        if path == "/v1/messages/batches":
            self.batches[name := f"msgbatch_{len(self.batches)}"] = self._results(body["requests"])
            return 200, {"id": name, "processing_status": "in_progress"}
        name, _, results = path.removeprefix("/v1/messages/batches/").partition("/")
        if name not in self.batches:
            return 404, {"type": "error", "error": {"type": "not_found_error", "message": name}}
        if results:
            return 200, self.batches[name], {"Content-Type": "application/binary"}
        status = "ended" if self.batches_end else "in_progress"
        return 200, {"id": name, "processing_status": status, "results_url": f"{path}/results"}

    def _results(self, requests):
        lines = [
            {
                "custom_id": request["custom_id"],
                "result": {"type": "expired"}
                if self.expires(request["params"])
                else {"type": "succeeded", "message": self._message(request["params"])},
            }
            for request in requests
        ]
        random.Random(0).shuffle(lines)
        return "\n".join(map(json.dumps, lines)).encode()

    def _message(self, body):
        self.bodies.append(body)
        content = body["messages"][0]["content"]
        blocks = [{"text": content}] if isinstance(content, str) else content
        prompt = "".join(block["text"] for block in blocks)
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        text = self.write(prompt, len(self.bodies), schema)
        opening = blocks[0]["text"] if "cache_control" in blocks[0] else ""
        kind = "read" if (opening, str(schema)) in self._cached else "creation"
        time.sleep(0.05 * bool(opening))
        self._cached.add((opening, str(schema)))
        usage = {
            "input_tokens": len(prompt) // 4 - len(opening) // 4,
            f"cache_{kind}_input_tokens": len(opening) // 4,
            "output_tokens": len(text) // 3,
        }
        self.usages.append(usage)
        return {
            "id": "msg",
            "type": "message",
            "role": "assistant",
            "model": self.snapshot,
            "content": [{"type": "text", "text": text}],
            "stop_reason": self.ends(prompt),
            "usage": usage,
        }
