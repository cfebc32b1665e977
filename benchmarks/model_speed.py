"""Answers per second: Socium's option logprobs against generating each answer.

Both sides get the same model in 32-bit floats, ten questions for each distinct persona, and one
order of the options. Socium is timed over a whole run; the others only while they generate.
SOCIUM_TEST_VLLM names a vLLM server with the same model, and without it that part is left out.
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import httpx2
import torch
from workload import MODEL, Workload, as_json_request

from socium.home.folder import Home
from socium.llm.backends.embedded import loading
from socium.llm.checks import register

REPLY_TOKENS = 30
PERSONAS = 24


def generate(prompts: list[str], batch: int) -> tuple[float, float]:
    """Answers per second, and tokens per answer."""
    loaded, written = loading.load(MODEL, loading.revision(MODEL)), 0
    tokenizer, started = loaded.tokenizer, time.perf_counter()
    for start in range(0, len(prompts), batch):
        ids = loaded.encode([as_json_request(prompt) for prompt in prompts[start : start + batch]])
        inputs = tokenizer.pad({"input_ids": ids}, padding_side="left", return_tensors="pt")
        with torch.inference_mode():
            out = loaded.model.generate(
                **inputs.to(loaded.model.device), max_new_tokens=REPLY_TOKENS, do_sample=False
            )
        written += int((out[:, inputs["input_ids"].shape[1] :] != tokenizer.pad_token_id).sum())
    return len(prompts) / (time.perf_counter() - started), written / len(prompts)


async def generate_concurrently(url: str, prompts: list[str]) -> tuple[float, float]:
    limit = asyncio.Semaphore(64)

    async def ask(client: httpx2.AsyncClient, prompt: str) -> int:
        messages = [{"role": "user", "content": as_json_request(prompt)}]
        body = {"model": MODEL, "messages": messages, "max_tokens": REPLY_TOKENS, "temperature": 0}
        async with limit:
            reply = await client.post(f"{url}/v1/chat/completions", json=body)
        return int(reply.json()["usage"]["completion_tokens"])

    async with httpx2.AsyncClient(timeout=600, trust_env=False) as client:
        started = time.perf_counter()
        written = await asyncio.gather(*(ask(client, prompt) for prompt in prompts))
    return len(prompts) / (time.perf_counter() - started), sum(written) / len(prompts)


def row(where: str, ours: float, rival: str, theirs: tuple[float, float], target: int) -> None:
    rate, tokens = theirs
    figures = f"{ours:.1f} | {rival} | {tokens:.0f} | {rate:.2f} | {ours / rate:.1f} | {target}"
    print(f"| {where} | {figures} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(home := Home(Path(folder)))
        register(home, "here", None, {}, backend="embedded", model=MODEL)
        print("| Backend | Answers per second | Against | Its tokens | Its rate | Ratio | Target |")
        print("|---|---|---|---|---|---|---|")
        generate(work.run("here", 1)[1][:1], 1)  # Loading and warming up are not timed.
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
