"""A lone `</think>`, with each event read by itself as a slow model's would be."""

import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.reasoning_models import ReasoningModels
from tests.support.upstream import DONE, delta, event

LOG = logging.getLogger("test")


def passed(reasoning_models, *steps, model="plain", end=DONE):
    """The text that each step lets through, and last what the end does."""
    completion = Completion(reasoning_models)
    completion.feed(event({"model": model, "choices": []}))
    events = [step if isinstance(step, bytes) else delta(step) for step in steps]
    return [*map(completion.feed, events), completion.feed(end) + completion.flush()]


def is_held(reasoning_models, model="plain"):
    texts = passed(reasoning_models, "Hi", model=model)
    assert texts in (["Hi", ""], ["", "Hi"])
    return not texts[0]


@pytest.mark.parametrize("model", ["deepseek-r1:8b", "QwQ-32B.gguf", "Qwen3-4B-Thinking-2507"])
def test_a_model_named_for_it_is_held_from_its_first_reply(model):
    assert passed(ReasoningModels(None, LOG), "hmm", "</think>", "Hi", model=model) == [
        "",
        "",
        "Hi",
        "",
    ]


def test_a_wrong_guess_holds_one_reply_and_loses_none_of_it():
    reasoning_models = ReasoningModels(None, LOG)
    assert [is_held(reasoning_models, "a-thinking-model") for _ in range(2)] == [True, False]


@given(st.integers(1, 12))
def test_the_mark_is_learnt_however_it_is_cut_and_for_that_model_alone(size):
    reasoning_models, text = ReasoningModels(None, LOG), "So it is.</think>Hi"
    chunks = [text[at : at + size] for at in range(0, len(text), size)]
    passed(reasoning_models, *chunks)
    assert "".join(passed(reasoning_models, *chunks)) == "Hi"
    assert not is_held(reasoning_models, "another")
    assert [is_held(reasoning_models) for _ in range(4)] == [True, True, True, False]


@pytest.mark.parametrize(
    "text", ["<think>a</think>b", "end with </think> then", "`</think>`", 'split("</think>")']
)
def test_a_pair_or_a_mention_teaches_nothing(text):
    reply = text.removeprefix("<think>a</think>")
    reasoning_models = ReasoningModels(None, LOG)
    assert (
        "".join(passed(reasoning_models, text)) == "".join(passed(reasoning_models, *text)) == reply
    )
    assert not is_held(reasoning_models)


@pytest.mark.parametrize("first", [delta(reasoning="a"), delta(reasoning_content="a")])
def test_a_reply_whose_reasoning_is_marked_is_not_held(first):
    assert passed(ReasoningModels(True, LOG), first, "Hi")[1] == "Hi"


@pytest.mark.parametrize("end", [delta(finish_reason="length"), event({"error": "OOM"}) + DONE])
def test_reasoning_that_is_cut_short_is_not_taken_for_the_reply(end):
    assert passed(ReasoningModels(True, LOG), "hmm", end=end) == ["", ""]


def test_a_model_that_opens_its_reasoning_itself_never_has_it_taken_for_the_reply():
    assert passed(ReasoningModels(True, LOG), "\n<think>", "hmm") == ["", "", ""]


def test_reasoning_ends_at_its_mark_whatever_code_it_left_open():
    assert passed(ReasoningModels(True, LOG), "```py\nhmm", "</think>Hi")[1] == "Hi"


@pytest.mark.parametrize("text", ["Hello.</think>", "Hello.</think>\n", "Hello. </think>"])
def test_a_lone_mark_at_the_end_takes_nothing_back(text):
    for chunks in ([text], text):
        assert "".join(passed(ReasoningModels(None, LOG), *chunks)).strip() == "Hello."


def test_false_turns_it_off():
    assert not is_held(ReasoningModels(False, LOG), "deepseek-r1")
