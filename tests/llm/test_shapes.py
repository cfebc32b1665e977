import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socium.llm.requests import Generate, Rate, Score
from socium.llm.shapes import Fields, Invalid, Letter, Letters, Percentages, Quantity, Words, label

UNIT, OPTIONS = Quantity(0, 1), ("Yes", "No", "Not sure")
FORM = Fields((("vote", Letter(OPTIONS)), ("sure", UNIT)))
SHAPES = [UNIT, Letter(OPTIONS), Letters(OPTIONS, 1, 2), Percentages.of(3), Words(5), FORM]


@pytest.mark.parametrize(
    ("shape", "reply", "value"),
    [
        (UNIT, " 0.8\n", 0.8),
        (UNIT, "**.5**.", 0.5),
        (UNIT, '{"answer": 1}', 1),
        (Quantity(-1, 1), "-0.8", -0.8),
        (Quantity(-1, 1), "\N{MINUS SIGN}0.8", -0.8),
        (Quantity(whole=True), "\N{FULLWIDTH DIGIT SEVEN}0。", 70),
        (Letter(OPTIONS), "B", 1),
        (Letter(OPTIONS), "(C)", 2),
        (Letter(OPTIONS), "C. Not sure", 2),
        (Letter(OPTIONS), "no.", 1),
        (Letter(OPTIONS), '<think>A or B? A.</think>\n```json\n{"answer": "B"}\n```', 1),
        (Letters(OPTIONS, 1, 2), '["C", "A"]', [2, 0]),
        (Letters(OPTIONS, 1, 2), "A, C", [0, 2]),
        (Percentages.of(2), '{"B": 33, "A": 66}', [66, 33]),
        (Words(5), "The user wants an opinion.</think>Fine.", "Fine."),
        (Words(5), '{"not": "json"} ', '{"not": "json"}'),
        (FORM, '{"sure": 0, "vote": "A"}', {"vote": 0, "sure": 0}),
    ],
)
def test_a_reply_that_says_one_thing_is_read(shape, reply, value):
    assert shape.read(reply) == value


@pytest.mark.parametrize(
    ("shape", "reply"),
    [
        (UNIT, "I cannot rate this on a 0 to 1 scale"),
        (UNIT, "-0.8"),
        (UNIT, "70"),
        (UNIT, "0.2 or 0.3"),
        (UNIT, "0.5%"),
        (UNIT, "1/2"),
        (UNIT, ""),
        (UNIT, '{"answer": true}'),
        (UNIT, '{"answer": "0.5"}'),
        (UNIT, '{"answer": NaN}'),
        (Quantity(), "1,000"),
        (Quantity(), "1e999"),
        (Quantity(), "10\N{SUPERSCRIPT TWO}"),
        (Quantity(whole=True), "2.5"),
        (Letter(OPTIONS), "D"),
        (Letter(OPTIONS), "Maybe"),
        (Letter(OPTIONS), "A. No"),
        (Letter(OPTIONS), "A good question, but I cannot say."),
        (Letter(OPTIONS), "A or B"),
        (Letter(OPTIONS), "<think>It is A"),
        (Letter(OPTIONS), '{"answer": "A", "answer": "B"}'),
        (Letters(OPTIONS, 1, 2), "[]"),
        (Letters(OPTIONS, 1, 2), '["A", "B", "C"]'),
        (Letters(OPTIONS, 1, 2), '["A", "A"]'),
        (Percentages.of(2), '{"A": 70, "B": 70}'),
        (Percentages.of(2), '{"A": 0.7, "B": 0.3}'),
        (Percentages.of(2), '{"A": 120, "B": -20}'),
        (Percentages.of(2), '{"A": 100}'),
        (Words(5), " \n"),
        (FORM, 'Sure! {"vote": "A", "sure": 1}'),
        (FORM, '{"vote": "A", "sure": 1, "why": "x"}'),
        (FORM, "[" * 100_000),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else type(value).__name__,
)
def test_any_other_is_invalid_and_never_coerced(shape, reply):
    with pytest.raises(Invalid):
        shape.read(reply)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from("ABCD"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["A", "B", "C", "answer", "vote", "sure"]), inner)
    ),
    max_leaves=5,
)


@given(st.text() | JSON.map(json.dumps))
def test_reading_gives_a_value_in_range_or_invalid(reply):
    for shape in SHAPES:
        try:
            value = shape.read(reply)
        except Invalid:
            continue
        assert shape is not UNIT or 0 <= value <= 1
        assert not isinstance(shape, Letter) or value in range(3)


@pytest.mark.parametrize("shape", SHAPES)
def test_schemas_hold_no_bound_that_a_decoder_would_force(shape):
    assert not any(
        word in json.dumps(shape.object_schema()) for word in ("minim", "maxim", "Items")
    )


def test_labels_skip_i_and_go_on_past_z():
    assert [label(n) for n in (0, 8, 24, 25, 50, 399)] == ["A", "J", "Z", "AA", "BA", "PZ"]


def test_the_keys_that_stored_replies_are_found_by_never_change():
    requests = [
        Score("Q", 2),
        Rate("Q", ("a", "b")),
        *(Generate("Q", s, "d", 1, 9) for s in SHAPES),
    ]
    assert " ".join(request.key[4:10] for request in requests) == (
        "a7d8b9 c2745d a9a1e9 6f0a97 a2ca7c 680b2b 4cebcb bf5a67"
    )
    assert [requests[2].seed(bad) for bad in (0, 1)] == [2043468514, 2084710494]
