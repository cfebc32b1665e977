"""Placing a free-text answer on a scale, by how near it is to a statement for each point."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from socium.errors import require
from socium.llm.backends.embedded.loading import device, loading, quiet_transformers, source
from socium.llm.requests import Rate, Reply


@lru_cache(maxsize=1)
def load_encoder(name: str, revision: str) -> Any:
    library = require("sentence_transformers", "similarity")
    quiet_transformers()
    with loading(name):
        return library.SentenceTransformer(name, device=device(), **source(name, revision))


def rate(encoder: Any, requests: Sequence[Rate]) -> list[Reply]:
    texts = list(dict.fromkeys(text for r in requests for text in (r.prompt, *r.anchors)))
    found = encoder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    vectors = dict(zip(texts, found.astype(float), strict=True))
    replies = []
    for request in requests:
        near = np.array([vectors[anchor] for anchor in request.anchors]) @ vectors[request.prompt]
        tokens = len(encoder.tokenizer.encode(request.prompt))
        reply = Reply(text=" ".join(f"{n:.4f}" for n in near), tokens_in=tokens, tokens_out=0)
        # All statements about one topic are near, so only the lead over the farthest counts.
        if (lead := near - near.min()).sum() > 1e-6:
            reply.value = (lead / lead.sum()).tolist()
        else:
            reply.status, reply.problem = "invalid", "It is equally near to every anchor."
        replies.append(reply)
    return replies
