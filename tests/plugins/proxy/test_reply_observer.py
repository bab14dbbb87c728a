"""What the avatar makes of each kind of request."""

import logging

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from karada_host import KaradaError
from karada_host.testing import settle
from karada_plugins.kit.model_streams import Completion
from karada_plugins.kit.reasoning import ReasoningModels
from tests.plugins.chat.cast import Turns, pass_time_until
from tests.support.serving import free_port
from tests.support.upstream import DONE, Answer, Stream, delta, event, running, saying, whole

CHAT = "/v1/chat/completions"
SPOKEN = ["accepted", "generating", "speaking", "finished"]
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
    "a tool call": (CHAT, Stream(delta(tool_calls=[{"index": 0}]), DONE), WRITTEN),
    "JSON": (CHAT, saying("\n", '{"mood":', ' "fine"}'), WRITTEN),
    "JSON after reasoning": (CHAT, saying("<think>hmm</think>", '{"mood": "fine"}'), WRITTEN),
    "a JSON list": (CHAT, saying("[", "\n  ", '{"mood": "fine"}]'), WRITTEN),
    "a tool call as text": (CHAT, saying("<tool", '_call>{"name": "f"}</tool_call>'), WRITTEN),
    "a tag first": (CHAT, saying("[", "em_grin]", "Hi."), SPOKEN),
    "reasoning with no opening mark": (CHAT, whole("A plan.\n</think>\n\nHi."), SPOKEN),
    "an error": (CHAT, Answer({"error": {"message": "No."}}, 400), ["accepted", "failed"]),
    "an error in a stream": (CHAT, Stream(event({"error": "No."}), DONE), ["accepted", "failed"]),
}


@pytest.mark.parametrize("case", CASES)
async def test_the_turn_follows_the_answer(start, upstream, turns, case):
    host = await start()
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
        *("response.output_text.delta", "response.failed"),
    ]
)
SHAPES = st.recursive(
    st.none() | st.integers() | WORDS, lambda x: st.lists(x) | st.dictionaries(WORDS, x)
)


@given(st.dictionaries(WORDS, SHAPES))
def test_no_shape_of_event_keeps_the_next_from_being_read(shape):
    completion = Completion(httpx.Response(200), ReasoningModels(False, logging.getLogger()))
    assert completion.feed(event(shape) + delta("Hi.")).endswith("Hi.")
