import copy
import itertools
import logging

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from socium.errors import SociumError
from socium.llm.backends.embedded import kernels, loading, scoring
from socium.llm.requests import Generate, Rate, Score
from socium.llm.shapes import Letter, Quantity, Words
from socium.llm.tokens import fewest_tokens, most_tokens

from support.models import SMALL, T5, backend, downloaded, send

REQUESTS = [
    Score("Is snow cold?\nA. Yes\nB. No\nAnswer with the letter of one option.", 2),
    Score("Which of these is a kind of fruit that grows on trees?\nA. Iron\nB. Sand\nC. Apple", 3),
]
TINY = {"vocab_size": 64, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
WIDE = {**TINY, "intermediate_size": 32, "num_key_value_heads": 1, "initializer_range": 0.5}


def tiny(config):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    model.stock = [copy.deepcopy(model)]
    kernels.quicken(model)
    return model


def one_by_one(model, prompts):
    return torch.stack([model.stock[0](torch.tensor([prompt])).logits[0, -1] for prompt in prompts])


@pytest.mark.parametrize(("name", "family"), [(T5, "Seq2SeqLM"), (SMALL, "CausalLM")])
@pytest.mark.slow
def test_a_batch_gives_what_plain_generation_gives(name, family):
    replies = send(downloaded(name), *REQUESTS)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    loader = getattr(transformers, f"AutoModelFor{family}")
    model = loader.from_pretrained(name, dtype=torch.float32)
    for request, reply in zip(REQUESTS, replies, strict=True):
        chat = [{"role": "user", "content": request.prompt}]
        inputs = (
            tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
            if family == "CausalLM"
            else tokenizer(request.prompt, return_tensors="pt")
        )
        step = model.generate(
            **inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        chances = step.logits[0][0].softmax(-1)
        masses = [
            sum(
                chances[t].item()
                for t in {tokenizer.encode(s, add_special_tokens=False)[0] for s in (c, f" {c}")}
            )
            for c in "ABC"[: request.options]
        ]
        assert reply.coverage == pytest.approx(sum(masses), abs=1e-4)
        assert reply.value == pytest.approx([mass / sum(masses) for mass in masses], abs=1e-4)


LLAMA = tiny(transformers.LlamaConfig(**WIDE))


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=9), min_size=1, max_size=12),
    st.integers(1, 30),
)
def test_any_prefix_tree_in_packs_of_any_size_gives_each_prompts_own_logits(prompts, pack):
    with pytest.MonkeyPatch.context() as patch, torch.inference_mode():
        assert scoring.reads_trees(LLAMA)
        patch.setattr(scoring, "PACK", pack)
        patch.setattr(kernels, "BLOCK", 4)
        found = scoring.next_token_logits(LLAMA, prompts)
        assert torch.allclose(found, one_by_one(LLAMA, prompts), atol=1e-4)


def test_a_shared_opening_is_computed_once():
    prompts = sorted([*range(100), n, n] for n in range(10))
    assert [len(pack.tokens) for pack in scoring.packs(prompts)] == [100 + 10 * 2]


@pytest.mark.parametrize(
    ("config", "warns"),
    [
        (transformers.BloomConfig(**TINY, initializer_range=0.5), True),
        (transformers.MambaConfig(**TINY, initializer_range=0.5), True),
        (transformers.MistralConfig(**WIDE, sliding_window=4), False),
        (transformers.GPT2Config(**TINY, initializer_range=0.5), False),
    ],
    ids=["alibi", "recurrent", "sliding window", "learned positions"],
)
def test_other_architectures_are_scored_rightly_too(config, warns, caplog):
    model, prompts = tiny(config), [[1, 2, 3, 4, 5, 6, 7], [1, 2, 3, 9, 9, 8], [4, 5]]
    with torch.inference_mode(), caplog.at_level(logging.WARNING):
        found = scoring.next_token_logits(model, prompts)
        assert torch.allclose(found, one_by_one(model, prompts), atol=1e-3)
    assert ("more slowly" in caplog.text) == warns


@pytest.mark.parametrize("name", [T5, SMALL])
def test_what_is_written_does_not_depend_on_the_rest_of_the_batch(name):
    model = downloaded(name)
    requests = [
        Generate("Name a colour.", Words(5), "", 1, 6),
        Generate(REQUESTS[1].prompt, Letter(("Iron", "Sand", "Apple")), "", 1, 9),
        Generate("How many legs has a dog? Answer with a number.", Quantity(), "", 0, 12),
    ]
    together = model.send(requests, [1, 2, 3])
    assert together == [model.send([r], [seed])[0] for seed, r in enumerate(requests, 1)]
    assert requests[1].shape.read(together[1].text) in range(3)
    assert requests[2].shape.read(together[2].text) >= 0


@pytest.mark.slow
def test_constrained_samples_follow_the_models_probabilities():
    model, request = downloaded(T5), Generate(REQUESTS[0].prompt, Letter(("Yes", "No")), "", 1, 9)
    replies = model.send([request] * 300, range(300))
    share = sum(request.shape.read(reply.text) == 0 for reply in replies) / 300
    assert share == pytest.approx(send(model, REQUESTS[0])[0].value[0], abs=0.08)


def test_a_text_is_placed_nearest_to_the_anchor_that_says_the_same():
    encoder = downloaded("sentence-transformers/all-MiniLM-L6-v2")
    anchors = ("I would never buy it.", "I am unsure.", "I will certainly buy it.")
    texts = ("No way would I ever purchase that.", "Hard to say, I can't decide.")
    replies = send(encoder, *(Rate(text, anchors) for text in texts))
    assert [reply.value.index(max(reply.value)) for reply in replies] == [0, 1]
    assert all(min(r.value) == 0 and sum(r.value) == pytest.approx(1) for r in replies)


def test_the_token_estimate_brackets_real_tokenizers():
    texts = [
        "Party: Strong Democrat.\nEducation: Some college.\nAge: 47.\nIncome: $40,000-$49,999.",
        "The largest factory in your area is closing, and its jobs are moving abroad.",
        "Latest US unemployment rate: 4.7% (May 2016), 4.9% (June 2016).",
        "Die größte Fabrik in Ihrer Gegend schließt, und die Stellen gehen ins Ausland.",
        "你所在地区最大的工厂即将关闭。工作岗位将转移到国外。",
    ]
    for name, text in itertools.product((SMALL, T5), texts):
        tokenizer = loading.load(name, downloaded(name)._revision).tokenizer
        if tokenizer.unk_token_id not in (tokens := tokenizer.encode(text)):
            assert fewest_tokens(text) <= len(tokens) <= most_tokens(text) * 1.15, (name, text)


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(SociumError, match="Cannot load"):
        send(backend("embedded", str(tmp_path)), *REQUESTS)


def test_weights_are_loaded_once_whether_or_not_they_were_described_first():
    send(downloaded(T5), *REQUESTS)
    loads = loading.load.cache_info().misses
    send(backend("embedded", T5), *REQUESTS)
    assert loading.load.cache_info().misses == loads


def test_a_folder_answers_as_the_model_that_was_saved_in_it(tmp_path):
    expected = send(downloaded(T5), *REQUESTS)
    transformers.AutoTokenizer.from_pretrained(T5).save_pretrained(tmp_path)
    transformers.AutoModelForSeq2SeqLM.from_pretrained(T5).save_pretrained(tmp_path)
    found = send(backend("embedded", str(tmp_path)), *REQUESTS)
    for saved, original in zip(found, expected, strict=True):
        assert saved.value == pytest.approx(original.value, abs=1e-5)
