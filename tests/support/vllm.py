"""A stand-in for a vLLM server, with the replies that a real one gives. A token is a character."""

import math
import time

from support.loopback import Loopback
from support.mind import Mind

MODEL = "made-up/model"


class FakeVllm(Mind, Loopback):
    def __init__(self, port=0):
        Mind.__init__(self)
        self.delay = 0
        self.root = MODEL
        self.key = None
        self.context = 100_000
        self.adapters = {}
        self.bodies = []
        self.faults = []  # Replies for the next completion requests, apart from the canary.
        Loopback.__init__(self, port)

    def reply(self, path, body, headers):
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return 401, {"error": f"Unauthorized: {headers['Authorization']}"}
        if path == "/v1/models":
            base = {"id": MODEL, "root": self.root, "parent": None, "max_model_len": self.context}
            more = [{"id": n, "root": p, "parent": MODEL} for n, p in self.adapters.items()]
            return 200, {"data": [base, *more]}
        if path == "/tokenize":
            text = body["prompt"] if "prompt" in body else f"«{body['messages'][0]['content']}»"
            return 200, {"tokens": [ord(character) for character in text]}
        if path == "/detokenize":
            return 200, {"prompt": "".join(map(chr, body["tokens"]))}
        if path != "/v1/completions":
            return 404, {"detail": "Not Found"}
        texts = [p if isinstance(p, str) else "".join(map(chr, p)) for p in body["prompt"]]
        prompts = [text.removeprefix("«").removesuffix("»") for text in texts]
        if "at random" not in prompts[0]:
            if self.faults:
                return self.faults.pop(0)
            self.bodies.append(body)
        choices = [self._choice(prompt, body) | {"index": n} for n, prompt in enumerate(prompts)]
        time.sleep(self.delay * ("at random" not in prompts[0]))
        usage = {"prompt_tokens": len(texts[0]), "completion_tokens": len(choices[0]["text"]) // 3}
        return 200, {"model": body["model"], "choices": choices[::-1], "usage": usage}

    def _choice(self, prompt, body):
        if "logprob_token_ids" in body:
            chances = self.letters(prompt)
            top = {
                f"token_id:{token}": math.log(max(chances.get(chr(token), 0), 1e-12))
                for token in body["logprob_token_ids"]
            }
            tokens = [0] * (len(prompt) + 2)
            return {"text": "A", "logprobs": {"top_logprobs": [top]}, "prompt_token_ids": tokens}
        text = self.write(prompt, body["seed"], body.get("structured_outputs", {}).get("json"))
        room = 3 * body["max_tokens"]
        return {"text": text[:room], "finish_reason": "length" if len(text) > room else "stop"}
