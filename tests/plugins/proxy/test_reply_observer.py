"""What the avatar makes of each kind of request."""

import asyncio
import json
import logging
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from karada_host import KaradaError, hookimpl
from karada_host.testing import settle
from karada_plugins.agents.proxy.apis import api_at
from karada_plugins.agents.proxy.tag_stripper import TagStripper
from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.reasoning_models import ReasoningModels
from karada_plugins.kit.tags import tag_instructions
from tests.plugins.chat.cast import Turns, pass_time_until, showing
from tests.support.serving import free_port
from tests.support.upstream import (
    DONE,
    Answer,
    Stream,
    calling,
    delta,
    event,
    running,
    saying,
    whole,
)

CHAT = "/v1/chat/completions"
SPOKEN = ["accepted", "generating", "speaking", "finished"]
AWAITED = ["accepted", "generating", "accepted", "finished"]
WRITTEN = ["accepted", "generating", "finished"]
OUTPUT = [
    {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "hmm"}]},
    {"type": "message", "content": [{"type": "output_text", "text": "Hi."}]},
]


@pytest.fixture
def upstream():
    with running() as upstream:
        yield upstream


@pytest.fixture
def turns():
    return Turns()


@pytest.fixture
def start(karada, upstream, turns):
    def start(config=None, **settings):
        tables = {"proxy": {"base_url": upstream.url} | settings}
        return karada("proxy", "speech", turns, plugins=tables, **config or {})

    return start


CASES = {
    "a stream": (CHAT, saying("<think>hmm</think>", "H", "i."), SPOKEN),
    "a whole answer": (CHAT, whole("Hi."), SPOKEN),
    "two choices": (CHAT, Stream(delta("No.", "stop", index=1), delta("Hi."), DONE), SPOKEN),
    "no end mark": (CHAT, Stream(delta("Hi.")), SPOKEN),
    "a text completion": ("/v1/completions", Answer({"choices": [{"text": "Hi."}]}), SPOKEN),
    "a response": ("/v1/responses", Answer({"object": "response", "output": OUTPUT}), SPOKEN),
    "a streamed response": (
        "/v1/responses",
        Stream(
            event({"type": "response.reasoning_text.delta", "delta": "hmm"}),
            event({"type": "response.output_text.delta", "delta": "Hi."}),
            event({"type": "response.completed", "response": {"output": OUTPUT}}),
        ),
        SPOKEN,
    ),
    "a tool call": (CHAT, Stream(delta(tool_calls=[{"index": 0}]), DONE), AWAITED),
    "JSON": (CHAT, saying("\n", '{"mood":', ' "fine"}'), WRITTEN),
    "JSON after reasoning": (CHAT, saying("<think>hmm</think>", '{"mood": "fine"}'), WRITTEN),
    "a JSON list": (CHAT, saying("[", "\n  ", '{"mood": "fine"}]'), WRITTEN),
    "a tool call as text": (CHAT, saying("<tool", '_call>{"name": "f"}</tool_call>'), AWAITED),
    "a tag first": (CHAT, saying("[", "em_grin]", "Hi."), SPOKEN),
    "reasoning with no opening mark": (CHAT, whole("A plan.\n</think>\n\nHi."), SPOKEN),
    "an index that counts the chunks": (
        CHAT,
        Stream(*(delta(text, index=at) for at, text in enumerate("Hi.")), DONE),
        SPOKEN,
    ),
    "a finish reason before the reply": (
        CHAT,
        Stream(delta(None, "stop", reasoning_content="hmm"), delta("Hi."), DONE),
        SPOKEN,
    ),
    "a stream labelled as JSON": (CHAT, Answer(delta("Hi.") + DONE), SPOKEN),
    "a thought": (CHAT, saying("<thought>hmm</thought>", "Hi."), SPOKEN),
    "an error": (CHAT, Answer({"error": {"message": "No."}}, 400), ["accepted", "failed"]),
    "an error in a stream": (CHAT, Stream(event({"error": "No."}), DONE), ["accepted", "failed"]),
}


@pytest.mark.parametrize("case", CASES)
async def test_the_turn_follows_the_answer(start, upstream, turns, case):
    host = await start(tool_wait_s=2)
    viewer = host.viewer()
    path, upstream.answer, phases = CASES[case]
    await host.http.post(path, json={})  # on a clock that stands still, so before any is spoken
    await pass_time_until(host, lambda: {"finished", "failed"} & {*turns.last})
    assert turns.last == phases
    assert [line["text"] for line in viewer.of("tts-play")] == ["Hi."] * (phases == SPOKEN)


async def test_reasoning_that_the_template_opened_is_unspoken_but_reaches_the_agent(
    start, upstream, turns
):
    host = await start(starts_in_reasoning=True)
    viewer = host.viewer()
    upstream.answer = saying("A plan. ", "And more. ", "</think>", "Hi.")
    assert "A plan." in (await host.http.post(CHAT, json={})).text
    await pass_time_until(host, lambda: "finished" in turns.last)
    assert [line["text"] for line in viewer.of("tts-play")] == ["Hi."]


@pytest.mark.parametrize(
    "how",
    [{"headers": {"X-Karada-Silent": "1"}}, {"params": {"silent": "true"}}, {"params": "silent"}],
)
async def test_a_silent_call_passes_untaught_and_leaves_the_body_alone(start, upstream, turns, how):
    host = await start(teach_tags=True)
    assert "Hello." in (await host.http.post(CHAT, json={"messages": []}, **how)).text
    await settle()
    [request] = upstream.requests
    assert (request.target, request.json, turns.phases) == (CHAT, {"messages": []}, {})
    assert "x-karada-silent" not in request.headers
    await host.http.post(f"{CHAT}?silent=0")
    await settle()
    assert turns.phases


async def test_the_avatar_thinks_between_a_tool_call_and_its_result(start, upstream, turns):
    host = await start(speak=False)
    viewer = host.viewer()
    upstream.answer = calling(("weather", {}))
    for _ in range(2):
        await host.http.post(CHAT)
        await host.clock.advance(59)
        assert showing(host) == "think"
    upstream.answer = saying("Rain.")
    await host.http.post(CHAT)
    await host.clock.advance(10)
    assert (len(turns.phases), turns.last[-1]) == (1, "finished")
    assert [viewer.states[0], viewer.states[-1]] == ["idle", "idle"]
    assert "idle" not in viewer.states[1:-1]


SYSTEM, USER = {"role": "system", "content": "Be kind."}, {"role": "user", "content": "hi"}
CACHED = {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}
TAUGHT = [
    (CHAT, {"messages": [USER]}, {"messages": [SYSTEM | {"content": "TAGS"}, USER]}),
    (CHAT, {"messages": [SYSTEM]}, {"messages": [SYSTEM | {"content": "Be kind.\n\nTAGS"}]}),
    (CHAT, {"messages": [USER], "response_format": {"type": "json_object"}}, None),
    (CHAT, {"messages": "odd"}, None),
    (CHAT, ["odd"], None),
    ("/v1/completions", {"prompt": "Once"}, None),
    ("/v1/responses", {"instructions": "Be kind."}, {"instructions": "Be kind.\n\nTAGS"}),
    ("/v1/messages", {"system": [CACHED]}, {"system": [CACHED, {"type": "text", "text": "TAGS"}]}),
    ("/v1/messages/count_tokens", {"system": "Be kind."}, None),
    ("/api/chat", {"messages": [USER]}, {"messages": [USER | {"content": "TAGS\n\nhi"}]}),
    ("/api/chat", {"messages": []}, None),
    ("/api/generate", {"prompt": "Once", "raw": True}, None),
]


async def test_the_tags_are_taught_where_each_api_has_room(start, upstream):
    host = await start(teach_tags=True, speak=False)
    lesson = json.dumps(tag_instructions(host.server))[1:-1].encode()
    for path, sent, expected in TAUGHT:
        await host.http.post(path, json=sent)
        assert json.loads(upstream.requests[-1].body.replace(lesson, b"TAGS")) == (expected or sent)


async def test_stripping_keeps_reasoning_code_choices_and_untouched_bytes(start, upstream):
    host = await start(strip_tags=True, speak=False)
    kept = [b": ping\r\n\r\n", delta("<think>[em_grin]</think>`[em]`é"), b"data: {oops\n\n"]
    split = [delta("[em_", index=1), delta("[do_"), delta("grin]B", index=1), delta("nod]A")]
    upstream.answer = Stream(*kept, *split, DONE)
    body = (await host.http.post(CHAT, json={"n": 2})).content
    assert body.startswith(b"".join(kept))
    *events, done, _ = body.removeprefix(b"".join(kept)).split(b"\n\n")
    texts = [json.loads(each[6:])["choices"][0]["delta"]["content"] for each in events]
    assert (texts, done) == (["", "", "B", "A"], DONE.strip())


@pytest.mark.parametrize(
    ("ending", "target"),
    [("", "/api/chat"), ("/api", "/api/chat"), ("/o/v1?a=1", "/o/api/chat?a=1")],
)
async def test_ollamas_api_is_beside_the_base_urls_v1(start, upstream, ending, target):
    host = await start(base_url=upstream.url.removesuffix("/v1") + ending)
    await host.http.post("/api/chat")
    assert upstream.requests[0].target == target


async def test_karadas_own_errors_are_in_each_apis_shape(start):
    host = await start(base_url=f"http://127.0.0.1:{free_port()}")
    assert (await host.http.post("/api/chat")).json()["error"].startswith("Karada cannot reach")
    assert (await host.http.post("/v1/messages")).json()["type"] == "error"


async def test_speech_starts_over_when_what_it_said_turns_out_to_be_reasoning(
    start, upstream, turns
):
    host, go_on = await start(), threading.Event()
    viewer = host.viewer()
    upstream.answer = Stream(delta("A plan. And more. So"), go_on, delta("</think>Hi."), DONE)
    asking = asyncio.create_task(host.http.post(CHAT))
    await pass_time_until(host, lambda: viewer.of("tts-play"))
    go_on.set()
    await asking
    await pass_time_until(host, lambda: "finished" in turns.last)
    said = [line["text"] for line in viewer.of("tts-play")]
    assert (said[-1], "So" in "".join(said), len(turns.phases)) == ("Hi.", False, 1)


async def test_words_before_a_tool_call_are_filtered_and_spoken_while_it_runs(karada, upstream):
    class Polite:
        @hookimpl
        def karada_filter_sentence(self, text):
            return text.replace("Wait", "One moment")

    host = await karada(
        "proxy",
        "speech",
        Polite(),
        plugins={"proxy": {"base_url": upstream.url, "tool_wait_s": 3600}},
    )
    viewer = host.viewer()
    upstream.answer = calling(("weather", {}), text="Wait.")
    await host.http.post(CHAT)
    await pass_time_until(host, lambda: viewer.of("tts-play"))
    await host.clock.advance(10)
    assert (viewer.of("tts-play")[0]["text"], showing(host)) == ("One moment.", "think")


async def test_other_requests_leave_the_body_alone(start, turns):
    host = await start()
    for answer in (await host.http.get("/v1/models"), await host.http.post("/v1/embeddings")):
        assert answer.status_code == 200
    await settle()
    assert not turns.phases


async def test_the_setting_or_the_query_picks_the_avatar(start):
    host = await start({"avatars": {"mika": {}, "rei": {}}}, avatar="rei", speak=False)
    mika, rei = host.viewer(avatar="mika"), host.viewer(avatar="rei")
    await host.http.post(CHAT)
    await host.clock.advance(10)
    assert (mika.states, rei.states) == (["idle"], ["idle", "think", "write", "idle"])
    await host.http.post(f"{CHAT}?avatar=mika")
    await host.clock.advance(10)
    assert mika.states == rei.states


async def test_an_upstream_that_is_down_is_an_error_in_openais_shape(start, turns):
    url = f"http://127.0.0.1:{free_port()}/v1"
    answer = await (await start(base_url=url)).http.post(CHAT)
    await settle()
    assert (answer.status_code, turns.last) == (502, ["accepted", "failed"])
    assert answer.json()["error"]["message"].startswith(f"Karada cannot reach {url}: ")


async def test_a_body_over_the_limit_and_a_path_out_of_v1_are_refused(start, upstream):
    host = await start({"limits": {"upload_bytes": 10}})
    large = await host.http.post(CHAT, content=b"x" * 11)
    astray = await host.http.get("/v1/%2e%2e/api/tags")
    assert (large.status_code, astray.status_code, upstream.requests) == (413, 400, [])
    assert "limits.upload_bytes" in large.json()["error"]["message"]


async def test_it_works_under_a_sub_path_with_a_token_that_karada_made_up(start, upstream):
    host = await start({"server": {"root_path": "/v1", "public_view": True}})
    token = host._policy.token
    await host.http.get("/v1/v1/models/a%2Fb", headers={"Authorization": f"bearer {token}"})
    [request] = upstream.requests
    assert (request.target, request.headers["authorization"]) == ("/v1/models/a%2Fb", None)


async def test_start_up_names_a_missing_url_or_an_unknown_avatar(karada, start):
    with pytest.raises(KaradaError, match=r"plugins\.proxy\.base_url"):
        await karada("proxy")
    with pytest.raises(KaradaError, match="unknown avatar 'nobody'"):
        await start(avatar="nobody")


WORDS = st.sampled_from(
    [
        *("choices", "delta", "message", "content", "text", "type", "object", "output", "item"),
        *("error", "response", "index", "tool_calls", "finish_reason", "output_text"),
        *("response.output_text.delta", "response.failed", "done", "content_block", "function"),
    ]
)
SHAPES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda x: st.lists(x, max_size=2) | st.dictionaries(WORDS, x, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(WORDS, SHAPES, max_size=4))
def test_no_shape_of_event_keeps_the_next_from_being_read(shape):
    completion = Completion(ReasoningModels(False, logging.getLogger()))
    text = completion.feed(event(shape) + delta("Hi."))
    assert text.endswith("Hi.") or completion.ended  # by an error, or an end mark


@pytest.fixture
async def server(karada):
    return (await karada()).server


@given(
    st.dictionaries(WORDS, SHAPES, max_size=4),
    st.sampled_from([CHAT, "/v1/responses", "/v1/messages", "/api/chat"]),
)
def test_no_shape_of_event_without_tags_is_changed_by_stripping(server, shape, path):
    stripper = TagStripper(api_at(path), server, 2)
    assert stripper.feed(event(shape)) + stripper.finish() == event(shape)
