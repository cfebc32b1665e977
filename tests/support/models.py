"""Backends for tests, made as the product makes them."""

import pytest

from socium.errors import SociumError
from socium.home.config import ModelEntry
from socium.llm.models import connect

SMALL, T5 = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"


def backend(kind, model, url=(), **settings):
    return connect("test", ModelEntry(backend=kind, model=model, url=url or [], **settings))[0]


def downloaded(name):
    found = backend("embedded", name)
    try:
        found.describe()
    except SociumError:
        pytest.skip(f"{name} cannot be downloaded")
    return found


def send(to, *requests, seed=0):
    """In as many batches as the backend needs."""
    size = to.batch_size(requests[0])
    batches = [requests[start : start + size] for start in range(0, len(requests), size)]
    return [reply for batch in batches for reply in to.send(batch, [seed] * len(batch))]
