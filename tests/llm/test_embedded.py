import pytest
import torch
import transformers

from socium.errors import SociumError
from socium.llm import embedded
from socium.llm.embedded import Embedded
from socium.llm.requests import Request

REQUESTS = [
    Request("Is snow cold?\nA. Yes\nB. No\nAnswer with the letter of one option.", 2),
    Request(
        "Which of these is a kind of fruit that grows on trees?\nA. Iron\nB. Sand\nC. Apple", 3
    ),
]


def downloaded(name):
    backend = Embedded(name)
    try:
        backend.fingerprint()
    except SociumError:
        pytest.skip(f"{name} cannot be downloaded")
    return backend


@pytest.mark.parametrize(
    ("name", "family"),
    [("google/flan-t5-small", "Seq2SeqLM"), ("HuggingFaceTB/SmolLM2-135M-Instruct", "CausalLM")],
)
def test_a_padded_batch_gives_what_plain_generation_gives(name, family):
    answers = downloaded(name).score(REQUESTS)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = getattr(transformers, f"AutoModelFor{family}").from_pretrained(
        name, dtype=torch.float32
    )
    for request, answer in zip(REQUESTS, answers, strict=True):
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
        assert answer.coverage == pytest.approx(sum(masses), abs=1e-4)
        assert answer.chances == pytest.approx([mass / sum(masses) for mass in masses], abs=1e-4)


def test_a_prompt_past_the_context_is_refused_not_cut():
    with pytest.raises(SociumError, match="reads at most 512"):
        downloaded("google/flan-t5-small").score([Request("word " * 600, 2)])


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(SociumError, match="Cannot load"):
        Embedded(str(tmp_path)).score(REQUESTS)


def test_weights_are_loaded_once_whether_or_not_they_were_fingerprinted_first():
    name = "google/flan-t5-small"
    downloaded(name).score(REQUESTS)
    loads = embedded._load.cache_info().misses
    Embedded(name).score(REQUESTS)
    assert embedded._load.cache_info().misses == loads


def test_a_folder_answers_as_the_model_that_was_saved_in_it(tmp_path):
    name = "google/flan-t5-small"
    expected = downloaded(name).score(REQUESTS)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path)
    transformers.AutoModelForSeq2SeqLM.from_pretrained(name).save_pretrained(tmp_path)
    for saved, original in zip(Embedded(str(tmp_path)).score(REQUESTS), expected, strict=True):
        assert saved.chances == pytest.approx(original.chances, abs=1e-5)
