"""Starting a vLLM server on this computer, with the settings that studies need."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from socium.errors import SociumError
from socium.home.folder import Home
from socium.llm.backends.base import Fault
from socium.llm.backends.http import Http
from socium.llm.checks import Registered, register
from socium.schema import checked_name

HOST = "127.0.0.1"
_KEY = "VLLM_API_KEY"
_FLAGS = [
    *("--generation-config", "vllm"),  # Sampling is the study's to set, not the model's.
    *("--logprobs-mode", "raw_logprobs"),
    *("--block-size", "32"),  # Only whole blocks are cached, and a persona is short.
    "--enable-prefix-caching",
    "--enable-prompt-tokens-details",
]
_PRIVATE = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
_FINDS_VLLM = "import importlib.util as u, sys; sys.exit(not u.find_spec('vllm'))"


@dataclass(frozen=True)
class Launch:
    alias: str
    model: str
    port: int
    adapters: Sequence[str]
    """Each as NAME=FOLDER."""
    flags: Sequence[str]
    """They follow ours, and so override them."""
    log: Path
    python: Path | None = None


def serve(
    home: Home, launch: Launch, announce: Callable[[list[Registered]], None]
) -> list[Registered]:
    """Until the keyboard interrupts it."""
    names = {checked_name(launch.alias, "model"): launch.model}
    for adapter in launch.adapters:
        name, _, folder = adapter.partition("=")
        if not folder or name in names:
            raise SociumError(f"Write an adapter as NAME=FOLDER, with a new name; got {adapter!r}.")
        names[checked_name(name, "model")] = name
    with _served(launch) as process:
        server = {"backend": "vllm", "url": f"http://{HOST}:{launch.port}"}
        server |= {"key_env": _KEY} if os.environ.get(_KEY) else {}
        added = [register(home, alias, None, {}, model=m, **server) for alias, m in names.items()]
        try:
            announce(added)
            process.wait()
        except KeyboardInterrupt:
            return added
        raise _stopped(process, launch.log)


@contextmanager
def _served(launch: Launch) -> Iterator[subprocess.Popen[bytes]]:
    """A server that answers, for the length of the block."""
    port, flags, log = launch.port, launch.flags, launch.log
    interpreter = str(launch.python or sys.executable)
    if subprocess.run([interpreter, "-P", "-c", _FINDS_VLLM], check=False).returncode:
        raise SociumError(
            f"{interpreter} has no vLLM. Install Socium again with the extra 'vllm', or name an "
            "environment that has it with --python."
        )
    if any(flag.partition("=")[0] in ("--host", "--port", "--served-model-name") for flag in flags):
        raise SociumError("To choose vLLM's host or names, start it yourself and use `model add`.")
    _check_free(port)
    command = [
        interpreter,
        "-P",
        "-m",
        "vllm.entrypoints.openai.api_server",
        "--model",
        launch.model,
    ]
    command += ["--host", HOST, "--port", str(port), *_FLAGS]
    if launch.adapters:
        command += ["--enable-lora", "--lora-modules", *launch.adapters]
    log.parent.mkdir(parents=True, exist_ok=True)
    environment = {"VLLM_HOST_IP": HOST, **os.environ, **_PRIVATE}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, *flags],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
        )
    try:
        _wait_until_up(process, port, log)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


def _stopped(process: subprocess.Popen[bytes], log: Path) -> SociumError:
    lines = log.read_text("utf-8", errors="replace").strip().splitlines()
    errors = [line for line in lines if "error" in line.lower()] or lines or ["It said nothing."]
    return SociumError(
        f"vLLM stopped with code {process.returncode}: {errors[-1][-300:]} "
        f"All its output is in {log}."
    )


def _check_free(port: int) -> None:
    """Or another server's answers would be taken for this one's."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise SociumError(f"Port {port} is in use. Choose another with --port.") from None


def _wait_until_up(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    with closing(Http(f"http://{HOST}:{port}", os.environ.get(_KEY, ""), 5)) as http:
        while process.poll() is None:
            try:
                http.call("/v1/models")
            except Fault:
                time.sleep(0.5)
            else:
                return
    raise _stopped(process, log)
