"""The official `openai` client, through the installed product."""

import gzip
import json
import threading
from contextlib import contextmanager

import httpx
import openai
import pytest
from websockets.sync.client import connect

from tests.support.serving import free_port, serving, wait_for
from tests.support.upstream import BREAK, DONE, Answer, Stream, delta, event, running, saying, whole

pytestmark = pytest.mark.slow

TOKEN, VIEW_TOKEN = "karada-control", "karada-watch"
ASK = {"model": "small", "messages": [{"role": "user", "content": "hi"}]}


@pytest.fixture(scope="module")
def product():
    with running() as upstream:
        config = f"""
            server = {{ token = "{TOKEN}", view_token = "{VIEW_TOKEN}" }}
            plugins.enable = ["proxy"]
            [plugins.proxy]
            base_url = "{upstream.url}"
            api_key = "sk-configured"
            tool_wait_s = 0
        """
        with serving(config=config) as served:
            served.http.headers["x-karada-token"] = TOKEN
            yield served, upstream


@pytest.fixture
def upstream(product):
    product[1].requests.clear()
    product[1].hung_up.clear()
    product[1].answer = whole("Hi.")
    return product[1]


@pytest.fixture
def served(product):
    yield product[0]
    product[0].http.delete("/api/karada/audio")
    wait_for(lambda: not claims(product[0]), "the body to be free")


@pytest.fixture
def client(served):
    with client_of(served, default_headers={"X-Karada-Token": TOKEN}) as client:
        yield client


def client_of(served, api_key="sk-mine", **options):
    return openai.OpenAI(base_url=f"{served.url}/v1", api_key=api_key, max_retries=0, **options)


def claims(served):
    return [each["state"] for each in served.http.get("/api/karada/contexts").json()["contexts"]]


@contextmanager
def watching(served):
    """Gives a function that waits for a message with these fields."""
    with connect(f"{served.ws_url}?token={VIEW_TOKEN}", proxy=None) as socket:

        def sees(**fields):
            while not fields.items() <= json.loads(socket.recv(60)).items():
                pass

        sees(type="state_full")
        yield sees


def test_a_stream_arrives_as_it_is_made_while_the_avatar_thinks_writes_and_speaks(
    served, upstream, client
):
    begin, go_on = threading.Event(), threading.Event()
    upstream.answer = Stream(
        delta(reasoning_content="hmm"), begin, delta("Hel"), go_on, delta("lo [em_grin]you."), DONE
    )
    with watching(served) as sees:
        stream = client.chat.completions.create(**ASK, stream=True)
        assert next(stream).choices[0].delta.reasoning_content == "hmm"
        sees(state="think")
        begin.set()
        assert next(stream).choices[0].delta.content == "Hel"
        sees(state="write")
        go_on.set()
        assert [chunk.choices[0].delta.content for chunk in stream] == ["lo [em_grin]you."]
        sees(type="tts-play", text="Hello you.")
        sees(type="vrm_expression_set", name="grin")
        sees(state="idle")


def test_tool_calls_pass_both_ways(upstream, client):
    tool = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
    call = {"index": 0, "id": "c1", "type": "function", "function": {"name": "weather"}}
    pieces = ({"index": 0, "function": {"arguments": part}} for part in ('{"city":', '"東京"}'))
    upstream.answer = Stream(
        delta(role="assistant", tool_calls=[call]),
        *(delta(tool_calls=[piece]) for piece in pieces),
        delta(finish_reason="tool_calls"),
        DONE,
    )
    with client.chat.completions.stream(**ASK, tools=[tool]) as stream:
        [made] = stream.get_final_completion().choices[0].message.tool_calls
    assert (made.id, made.function.arguments) == ("c1", '{"city":"東京"}')
    assert upstream.requests[0].json["tools"] == [tool]


def test_bytes_pass_unchanged_both_ways(served, upstream):
    steps = [b": ping\r\n\r\n", b"data: not json\n\n", event({"choices": 3}), b"\xff\xfe", DONE]
    upstream.answer, body = Stream(*steps), b'{ "model" : "m", "vendor": 1.50 }'
    answer = served.http.post("/v1/chat/completions?a=b%20c&d", content=body)
    assert answer.content == b"".join(steps)
    assert upstream.requests[0].body == body
    assert upstream.requests[0].target == "/v1/chat/completions?a=b%20c&d"


def test_a_request_with_a_large_image_passes(upstream, client):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 8_000_000}}
    messages = [{"role": "user", "content": [image]}]
    answer = client.chat.completions.create(model="small", messages=messages)
    assert answer.choices[0].message.content == "Hi."
    assert upstream.requests[0].json["messages"] == messages


def test_model_lists_and_other_routes_pass(upstream, client):
    listed = json.dumps({"object": "list", "data": [{"id": "org/small"}]}).encode()
    upstream.answer = Answer(gzip.compress(listed), headers={"Content-Encoding": "gzip"})
    assert [model.id for model in client.models.list()] == ["org/small"]
    client.get("/models/org%2Fsmall", cast_to=httpx.Response)
    client.models.delete("old")
    assert [(request.method, request.target) for request in upstream.requests] == [
        ("GET", "/v1/models"),
        ("GET", "/v1/models/org%2Fsmall"),
        ("DELETE", "/v1/models/old"),
    ]


def test_an_error_keeps_its_status_body_and_headers(upstream, client):
    error = {"message": "Slow down", "type": "tokens", "code": "rate_limit_exceeded"}
    upstream.answer = Answer({"error": error}, 429, {"Retry-After": "7", "X-Request-Id": "r1"})
    with pytest.raises(openai.RateLimitError) as raised:
        client.chat.completions.create(**ASK, stream=True)
    assert (raised.value.body, raised.value.request_id) == (error, "r1")
    assert raised.value.response.headers["retry-after"] == "7"


def test_a_stream_that_breaks_off_does_so_for_the_caller(served, upstream):
    upstream.answer = Stream(delta("Half"), BREAK)
    with pytest.raises(httpx.RemoteProtocolError):
        served.http.post("/v1/chat/completions", json=ASK)
    assert "broke off" in served.log
    assert "Traceback" not in served.log


def test_hanging_up_ends_the_upstream_request_and_the_turn(served, upstream, client):
    upstream.answer = Stream(delta("A first sentence. And"), threading.Event())
    with client.chat.completions.create(**ASK, stream=True) as stream:
        next(stream)
        wait_for(lambda: "talk" in claims(served))
    assert upstream.hung_up.wait(60)
    wait_for(lambda: not claims(served))


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"default_headers": {"X-Karada-Token": TOKEN}}, "sk-mine"),
        ({"default_query": {"token": TOKEN, "avatar": "default"}}, "sk-mine"),
        ({"api_key": TOKEN}, "sk-configured"),
        ({"api_key": TOKEN, "default_headers": {"X-Karada-Token": "stale"}}, "sk-configured"),
        ({"api_key": VIEW_TOKEN, "default_query": {"token": TOKEN}}, "sk-configured"),
        (
            {
                "api_key": TOKEN,
                "default_headers": {"api-key": TOKEN, "Referer": f"/?token={TOKEN}"},
            },
            "sk-configured",
        ),
    ],
)
def test_the_upstream_gets_its_key_and_never_karadas_token(served, upstream, options, key):
    with client_of(served, **options) as client:
        client.chat.completions.create(**ASK)
    [request] = upstream.requests
    assert request.headers.get_all("authorization") == [f"Bearer {key}"]
    assert request.target == "/v1/chat/completions"
    assert TOKEN not in str(request.headers)
    assert VIEW_TOKEN not in str(request.headers)


@pytest.mark.parametrize(("key", "status"), [("sk-mine", 401), (VIEW_TOKEN, 403)])
def test_without_the_control_token_nothing_is_passed_on(served, upstream, key, status):
    with client_of(served, key) as client, pytest.raises(openai.APIStatusError) as raised:
        client.models.list()
    assert (raised.value.status_code, upstream.requests) == (status, [])


def test_a_redirect_is_followed_here_so_that_the_caller_takes_no_token_there(upstream, client):
    moved = Answer(b"", 307, {"Location": "/v2/chat", "Set-Cookie": "session=one"})
    upstream.answer = lambda request: whole("Hi.") if request.target == "/v2/chat" else moved
    answer = client.chat.completions.with_raw_response.create(**ASK)
    assert (answer.parse().choices[0].message.content, answer.http_response.history) == ("Hi.", [])
    assert [request.headers["cookie"] for request in upstream.requests] == [None, None]


def test_only_the_base_url_changes_on_a_host_without_a_token():
    with running() as upstream:
        upstream.answer = saying("Hello.")
        env = {
            "KARADA_PLUGINS__ENABLE": '["proxy"]',
            "KARADA_PLUGINS__PROXY__BASE_URL": upstream.url,
        }
        with serving(env=env) as served, client_of(served) as client:
            chunks = client.chat.completions.create(**ASK, stream=True)
            assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Hello."
    assert upstream.requests[0].headers["authorization"] == "Bearer sk-mine"


def test_a_proxy_that_points_at_itself_says_so():
    port = free_port()
    config = f'plugins = {{ enable = ["proxy"], proxy.base_url = "http://127.0.0.1:{port}" }}'
    with (
        serving("--port", port, config=config) as served,
        client_of(served) as client,
        pytest.raises(openai.APIStatusError, match="leads back to this Karada"),
    ):
        client.chat.completions.create(**ASK)
