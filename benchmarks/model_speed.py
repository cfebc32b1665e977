"""Answers per second: Socium's option logprobs against generating each answer.

Both sides get the same model in 32-bit floats, ten questions for each distinct persona, and one
order of the options. Socium is timed over a whole run; the others only while they generate. Their
replies have 30 tokens, as a letter and a one-sentence reason in JSON do: left alone, a model this
small often stops sooner, with no such JSON.
SOCIUM_TEST_VLLM names a vLLM server with the same model, and without it that part is left out.
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import httpx2
import torch
import transformers
from workload import MODEL, Workload, as_json_request

from socium.home.folder import Home
from socium.llm.backends.embedded import loading
from socium.llm.checks import register

REPLY_TOKENS = 30
PERSONAS = 24


def generate(prompts: list[str], batch: int) -> float:
    """Answers per second from transformers as it comes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    model.to(loading.device())

    def write(some: list[str]) -> None:
        chats = [[{"role": "user", "content": as_json_request(prompt)}] for prompt in some]
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        lengths = {"min_new_tokens": REPLY_TOKENS, "max_new_tokens": REPLY_TOKENS}
        model.generate(**inputs.to(model.device), do_sample=False, **lengths)

    write(["Warming up is not timed."])
    started = time.perf_counter()
    for start in range(0, len(prompts), batch):
        write(prompts[start : start + batch])
    return len(prompts) / (time.perf_counter() - started)


async def generate_concurrently(url: str, prompts: list[str]) -> float:
    """In the same order as Socium's, so that the server's prefix cache helps both alike."""
    limit = asyncio.Semaphore(64)

    async def ask(client: httpx2.AsyncClient, prompt: str) -> None:
        messages = [{"role": "user", "content": as_json_request(prompt)}]
        body = {"model": MODEL, "messages": messages, "temperature": 0, "ignore_eos": True}
        async with limit:
            reply = await client.post(
                f"{url}/v1/chat/completions", json=body | {"max_tokens": REPLY_TOKENS}
            )
        assert reply.json()["usage"]["completion_tokens"] == REPLY_TOKENS

    async with httpx2.AsyncClient(timeout=600, trust_env=False) as client:
        started = time.perf_counter()
        await asyncio.gather(*(ask(client, prompt) for prompt in prompts))
    return len(prompts) / (time.perf_counter() - started)


def row(where: str, ours: float, rival: str, theirs: float, target: int) -> None:
    figures = f"{ours:.1f} | {rival} | {theirs:.2f} | {ours / theirs:.1f} | {target}"
    print(f"| {where} | {figures} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(home := Home(Path(folder)))
        register(home, "here", None, {}, backend="embedded", model=MODEL)
        print("| Backend | Answers per second | Against | Its rate | Ratio | Target |")
        print("|---|---|---|---|---|---|")
        work.run("here", 1)  # Loading is not timed.
        ours, prompts = work.run("here", PERSONAS)
        row("embedded", ours, "generating one at a time", generate(prompts[::24], 1), 20)
        batched = max(generate(prompts[:64], size) for size in (16, 64))
        row("embedded", ours, "generating in batches", batched, 6)
        if not (url := os.environ.get("SOCIUM_TEST_VLLM")):
            print("vLLM was not measured: SOCIUM_TEST_VLLM names no server.")
            return
        register(home, "served", None, {}, backend="vllm", model=MODEL, url=url)
        # The rival gets the prompts that only the embedded backend has seen, so both start cold.
        work.run("served", 1)
        theirs = asyncio.run(generate_concurrently(url, prompts))
        row("vllm", work.run("served", PERSONAS)[0], "generating concurrently", theirs, 3)


if __name__ == "__main__":
    main()
