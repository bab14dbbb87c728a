"""The `anthropic`, `ollama` and `openai` clients, through an installed product that strips tags."""

import json
import re
import time
from contextlib import contextmanager
from types import SimpleNamespace

import anthropic
import ollama
import openai
import pytest
from websockets.sync.client import connect

from tests.plugins.proxy import answers
from tests.support.serving import serving, wait_for
from tests.support.upstream import DONE, Answer, Stream, calling, delta, running, saying, whole

pytestmark = pytest.mark.slow

TOKEN = "karada-control"
MESSAGES = [{"role": "user", "content": "hi"}]
ASK = {"model": "small", "messages": MESSAGES}
CHUNKS = ("[em_gr", "in] Hi é", " [do_", "nod]you [e")
"""Its end could begin a tag, so the last of it is held until the answer ends."""
TAGGED, STRIPPED = "".join(CHUNKS), "Hi é you [e"


@pytest.fixture(scope="module")
def product():
    with running() as upstream:
        config = f"""
            server.token = "{TOKEN}"
            plugins.enable = ["proxy"]
            [plugins.proxy]
            base_url = "{upstream.url}"
            api_key = "sk-configured"
            teach_tags = true
            strip_tags = true
        """
        with serving(config=config) as served:
            served.http.headers["x-karada-token"] = TOKEN
            clients = SimpleNamespace(
                anthropic=anthropic.Anthropic(base_url=served.url, auth_token=TOKEN, max_retries=0),
                ollama=ollama.Client(served.url, headers={"X-Karada-Token": TOKEN}),
                openai=openai.OpenAI(base_url=f"{served.url}/v1", api_key=TOKEN, max_retries=0),
            )
            with clients.anthropic, clients.ollama, clients.openai:
                yield served, upstream, clients


@pytest.fixture
def served(product):
    def is_free():
        served.http.delete("/api/karada/audio")
        return not claims(served)

    served = product[0]
    yield served
    wait_for(is_free, "the body to be free")


@pytest.fixture
def upstream(product):
    product[1].requests.clear()
    return product[1]


@pytest.fixture
def clients(product, served):
    return product[2]


def claims(served):
    return {each["context_id"]: each["state"] for each in contexts(served)}


def contexts(served):
    return served.http.get("/api/karada/contexts").json()["contexts"]


@contextmanager
def watching(served):
    """Gives a function that waits until a message with these fields has come."""
    with connect(f"{served.ws_url}?token={TOKEN}", proxy=None) as socket:
        seen = []

        def sees(**fields):
            deadline = time.monotonic() + 30
            while not any(fields.items() <= message.items() for message in seen):
                seen.append(json.loads(socket.recv(deadline - time.monotonic())))

        sees(type="state_full")
        yield sees


def anthropic_streamed(clients, **fields):
    with clients.anthropic.messages.stream(**ASK, max_tokens=9, **fields) as stream:
        return stream.get_final_text()


def openai_streamed(clients, **fields):
    with clients.openai.chat.completions.stream(**ASK, **fields) as stream:
        return stream.get_final_completion().choices[0].message.content


def ollama_streamed(clients):
    return "".join(part.message.content for part in clients.ollama.chat(**ASK, stream=True))


def response_streamed(clients):
    with clients.openai.responses.stream(model="small", input="hi") as stream:
        events = list(stream)
    assert "[em_" not in str(events)
    assert events[-1].response.output_text == STRIPPED
    return "".join(each.delta for each in events if each.type == "response.output_text.delta")


WAYS = {
    "anthropic, streamed": ("/v1/messages", answers.anthropic_stream(*CHUNKS), anthropic_streamed),
    "anthropic, whole": (
        "/v1/messages",
        answers.anthropic_whole(TAGGED),
        lambda clients: clients.anthropic.messages.create(**ASK, max_tokens=9).content[0].text,
    ),
    "ollama, streamed": ("/api/chat", answers.ollama_stream(*CHUNKS), ollama_streamed),
    "ollama, whole": (
        "/api/chat",
        Answer(answers.ollama_line(done=True, content=TAGGED)),
        lambda clients: clients.ollama.chat(**ASK).message.content,
    ),
    "ollama, generate": (
        "/api/generate",
        answers.ollama_generated(*CHUNKS),
        lambda c: "".join(part.response for part in c.ollama.generate("m", "hi", stream=True)),
    ),
    "openai, streamed": ("/v1/chat/completions", saying(*CHUNKS), openai_streamed),
    "openai, no finish reason": (
        "/v1/chat/completions",
        Stream(delta(role="assistant"), *map(delta, CHUNKS), DONE),
        openai_streamed,
    ),
    "openai, whole": (
        "/v1/chat/completions",
        whole(TAGGED),
        lambda clients: clients.openai.chat.completions.create(**ASK).choices[0].message.content,
    ),
    "responses, streamed": ("/v1/responses", answers.response_stream(*CHUNKS), response_streamed),
    "responses, whole": (
        "/v1/responses",
        Answer(answers.response(TAGGED)),
        lambda clients: clients.openai.responses.create(model="small", input="hi").output_text,
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_model_is_taught_the_avatar_acts_and_the_agent_gets_no_tags(
    served, upstream, clients, way
):
    target, upstream.answer, ask = WAYS[way]
    with watching(served) as sees:
        assert ask(clients) == STRIPPED
        sees(type="tts-play", text=STRIPPED)
        sees(type="vrm_expression_set", name="grin")
    [request] = upstream.requests
    assert (request.target, request.body.count(b"[do_greet]")) == (target, 1)
    assert TOKEN not in str(request.headers)
    keys = [request.headers[name] for name in ("x-api-key", "authorization")]
    assert keys == ["sk-configured" if "anthropic" in way else None, "Bearer sk-configured"]


@pytest.mark.parametrize(
    ("call", "result", "ask"),
    [
        (
            answers.anthropic_stream("So.", tool="f"),
            answers.anthropic_stream("Rain."),
            anthropic_streamed,
        ),
        (answers.ollama_stream("So.", tool="f"), answers.ollama_stream("Rain."), ollama_streamed),
        (calling(("f", {}), text="So."), saying("Rain."), openai_streamed),
    ],
    ids=["anthropic", "ollama", "openai"],
)
def test_one_turn_lasts_from_a_tool_call_to_the_answer(
    served, upstream, clients, call, result, ask
):
    with watching(served) as sees:
        upstream.answer = call
        assert ask(clients) == "So."
        sees(type="tts-play", text="So.")
        [turn] = wait_for(lambda: [id_ for id_, now in claims(served).items() if now == "think"])
        upstream.answer = lambda _: during.append(claims(served)) or result
        during = []
        assert ask(clients) == "Rain."
        assert [id_ for id_ in during[0] if id_.startswith("turn")] == [turn]
        sees(type="tts-play", text="Rain.")


def test_a_callers_own_anthropic_key_and_its_errors_pass(served, upstream):
    error = {"type": "error", "error": {"type": "rate_limit_error", "message": "[em_grin] Slow"}}
    upstream.answer = Answer(error, 429)
    options = {"api_key": "sk-mine", "default_headers": {"X-Karada-Token": TOKEN}, "max_retries": 0}
    with (
        anthropic.Anthropic(base_url=served.url, **options) as client,
        pytest.raises(anthropic.RateLimitError) as raised,
    ):
        client.messages.create(**ASK, max_tokens=9)
    assert raised.value.body == error
    assert re.findall("sk-[a-z]+", str(upstream.requests[0].headers)) == ["sk-mine"]


def test_ollamas_other_routes_pass_and_leave_the_body_alone(served, upstream, clients):
    upstream.answer = Answer({"models": [{"model": "small"}], "embeddings": [[1.0]]})
    assert [model.model for model in clients.ollama.list().models] == ["small"]
    assert clients.ollama.embed("small", "hi").embeddings == [[1.0]]
    assert [request.target for request in upstream.requests] == ["/api/tags", "/api/embed"]
    assert not claims(served)


def test_ollamas_routes_need_the_token_too(served, upstream):
    with ollama.Client(served.url) as client, pytest.raises(ollama.ResponseError, match="token"):
        client.chat(**ASK)
    assert not upstream.requests
