"""Generated streams, read by Karada and by the official `openai` client."""

import json
import logging

import httpx2
import openai
from hypothesis import given, settings
from hypothesis import strategies as st

from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.reasoning_models import ReasoningModels
from karada_plugins.kit.stream_events import EventSplitter

WORDS = st.lists(st.sampled_from([*'aé語🙂 \n\r\u2028\x85"\\{}:', "data: ", "[DONE]"])).map("".join)
LABELS = ["text/event-stream", "application/json", "text/plain", "application/x-ndjson"]


@st.composite
def chunks(draw, number, counts):
    delta = draw(
        st.fixed_dictionaries(
            {},
            optional={
                "content": WORDS | st.none(),
                "role": st.just("assistant"),
                "reasoning_content": WORDS | st.none(),
                "tool_calls": st.sampled_from([None, []]),
            },
        )
    )
    choice = {"delta": delta, "finish_reason": draw(st.sampled_from([None, None, "", "stop"]))}
    choice |= {"index": number} if counts else draw(st.sampled_from([{}, {"index": 0}]))
    extra = draw(st.sampled_from([{}, {"error": None}, {"object": ""}, {"usage": {"tokens": 1}}]))
    return {"choices": draw(st.sampled_from([[choice]] * 6 + [[], None])), **extra}


@st.composite
def streams(draw):
    """The bytes of a stream, in the pieces in which they arrive."""
    newline, space = draw(st.sampled_from(["\n", "\r\n", "\r"])), draw(st.sampled_from(["", " "]))
    counts, first = draw(st.booleans()), draw(st.integers(0, 1))
    lines = []
    for number in range(first, first + draw(st.integers(0, 6))):
        text = json.dumps(
            draw(chunks(number, counts)),
            ensure_ascii=draw(st.booleans()),
            indent=draw(st.sampled_from([None, None, 1])),
        )
        lines += draw(st.sampled_from([[], [": ping", ""], ["event: message"], [""], ["x: y"]]))
        lines += [f"data:{space}{line}" for line in text.split("\n")]
        lines += [*draw(st.sampled_from([[], [": a comment"], ["retry: 5"]])), ""]
    lines += [f"data:{space}[DONE]{draw(st.sampled_from(['', ' ', '.']))}", "", ""]
    data = newline.join(lines).encode()
    size = draw(st.sampled_from([1, 2, 7, 100, len(data)]))
    return [data[at : at + size] for at in range(0, len(data), size)]


class Official:
    def __init__(self):
        http = httpx2.Client(transport=httpx2.MockTransport(lambda _: self._response))
        self._client = openai.OpenAI(api_key="a", base_url="http://127.0.0.1/v1", http_client=http)

    def read(self, pieces, label):
        self._response = httpx2.Response(200, headers={"content-type": label}, content=iter(pieces))
        stream = self._client.chat.completions.create(model="m", messages=[], stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


OFFICIAL = Official()


def read(pieces):
    completion = Completion(ReasoningModels(None, logging.getLogger("test")))
    return "".join(map(completion.feed, pieces)) + completion.flush(), completion


@settings(max_examples=300, derandomize=True, deadline=None)
@given(streams(), st.sampled_from(LABELS))
def test_karada_reads_what_the_official_client_reads(pieces, label):
    text, completion = read(pieces)
    assert (text, completion.cut_short) == (OFFICIAL.read(pieces, label), None)


@settings(derandomize=True, deadline=None)
@given(streams(), st.floats(0, 1))
def test_a_stream_that_loses_words_is_never_taken_for_whole(pieces, share):
    data = b"".join(pieces).replace(b'"stop"', b"null")
    text, completion = read([data[: int(share * len(data))]])
    assert completion.cut_short or text == read([data])[0]


@settings(derandomize=True, deadline=None)
@given(streams() | st.lists(st.sampled_from([b"data:", b"{", b"}", b"\r", b"\n", b"event:", b"a"])))
def test_the_events_make_up_the_bytes(pieces):
    splitter = EventSplitter()
    events = [event for piece in pieces for event in splitter.feed(piece)] + splitter.finish()
    assert b"".join(event.raw for event in events) == b"".join(pieces)


def test_the_halves_of_an_emoji_are_joined():
    halves = (
        b'data: {"choices":[{"delta":{"content":"\\u%s"}}]}\n\n' % h for h in (b"d83d", b"de42")
    )
    assert read(halves)[0] == "🙂"
