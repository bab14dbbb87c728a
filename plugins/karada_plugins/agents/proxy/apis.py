"""How the APIs differ: where a request has its system prompt, and where an answer has its text."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from karada_plugins.kit.stream_events import Event

Json = dict[str, Any]

ONLY_STREAM = "0"


class Slot(NamedTuple):
    """A place in an event that holds text of the reply, as `holder[key]`."""

    holder: Json
    key: str
    stream: str | None = None
    """Which streamed text it continues. `None` if it is a whole text."""


class Api:
    """One route whose answers the avatar acts out."""

    def teach(self, request: Json, lesson: str) -> None:
        """Add the lesson to the request. A plain completion has no place for one."""

    def slots(self, payload: Json) -> Iterator[Slot]:
        """Where this event has text."""
        raise NotImplementedError

    def ended_streams(self, payload: Json) -> list[str]:
        """The streamed texts of which no more follows this event."""
        raise NotImplementedError

    def text_event(self, like: Event, stream: str, text: str) -> bytes:
        """An event that adds `text` to a stream, modelled on the last one that did."""
        payload = dict(like.payload or {})
        self._put_text(payload, stream, text)
        if not like.is_sse:
            return encode(payload) + b"\n"
        name = f"event: {like.name}\n".encode() if like.name else b""
        return b"%sdata: %s\n\n" % (name, encode(payload))

    def _put_text(self, payload: Json, stream: str, text: str) -> None:
        raise NotImplementedError


class OpenAiText(Api):
    """`/v1/completions`. Each choice is a stream."""

    def _choices(self, payload: Json) -> Iterator[tuple[str, Json]]:
        for choice in _objects(payload.get("choices")):
            index = choice.get("index")
            yield str(index if isinstance(index, int) else 0), choice

    def slots(self, payload: Json) -> Iterator[Slot]:
        for stream, choice in self._choices(payload):
            yield from _slots(choice, "text", stream)
            yield from _slots(choice.get("delta"), "content", stream)
            yield from _slots(choice.get("message"), "content")

    def ended_streams(self, payload: Json) -> list[str]:
        return [stream for stream, choice in self._choices(payload) if choice.get("finish_reason")]

    def _put_text(self, payload: Json, stream: str, text: str) -> None:
        payload["choices"] = [{"index": int(stream), "finish_reason": None, **self._adding(text)}]

    def _adding(self, text: str) -> Json:
        return {"text": text}


class OpenAiChat(OpenAiText):
    """`/v1/chat/completions`."""

    def teach(self, request: Json, lesson: str) -> None:
        messages = request.get("messages")
        if not isinstance(messages, list) or _is_json_format(request.get("response_format")):
            return
        if system := _system_message(messages):
            _append(system, "content", lesson)
        else:
            messages.insert(0, {"role": "system", "content": lesson})

    def _adding(self, text: str) -> Json:
        return {"delta": {"content": text}}


class OpenAiResponses(Api):
    """`/v1/responses`, whose last events repeat the whole text."""

    def teach(self, request: Json, lesson: str) -> None:
        if not _is_json_format(_object(request.get("text")).get("format")):
            _append(request, "instructions", lesson)

    def slots(self, payload: Json) -> Iterator[Slot]:
        if payload.get("type") == "response.output_text.delta":
            yield from _slots(payload, "delta", ONLY_STREAM)
        if payload.get("type") == "response.output_text.done":
            yield from _slots(payload, "text")
        yield from _part_slots([payload.get("part")])
        response = _object(payload.get("response")) or payload
        for item in _objects(response.get("output") or [payload.get("item")]):
            yield from _part_slots(item.get("content"))

    def ended_streams(self, payload: Json) -> list[str]:
        ends = str(payload.get("type")).endswith((".done", "response.completed", ".incomplete"))
        return [ONLY_STREAM] if ends else []

    def _put_text(self, payload: Json, stream: str, text: str) -> None:
        payload["delta"] = text


class AnthropicMessages(Api):
    """`/v1/messages`."""

    def teach(self, request: Json, lesson: str) -> None:
        if not (
            request.get("output_format") or _object(request.get("output_config")).get("format")
        ):
            _append(request, "system", lesson)

    def slots(self, payload: Json) -> Iterator[Slot]:
        yield from _slots(payload.get("delta"), "text", ONLY_STREAM)
        yield from _part_slots([payload.get("content_block")], ONLY_STREAM)
        yield from _part_slots(payload.get("content"))

    def ended_streams(self, payload: Json) -> list[str]:
        ends = payload.get("type") in ("content_block_stop", "message_delta", "message_stop")
        return [ONLY_STREAM] if ends else []

    def _put_text(self, payload: Json, stream: str, text: str) -> None:
        payload["delta"] = {"type": "text_delta", "text": text}


class Ollama(Api):
    """`/api/chat` and `/api/generate`."""

    def teach(self, request: Json, lesson: str) -> None:
        """A new system prompt would replace the model's own, so then the user's text gets it."""
        if request.get("format") or request.get("raw") or request.get("suffix"):
            return
        messages = _objects(request.get("messages"))
        first_from_user = next((each for each in messages if each.get("role") == "user"), None)
        if system := _system_message(messages):
            _append(system, "content", lesson)
        elif request.get("system"):
            _append(request, "system", lesson)
        elif first_from_user:
            first_from_user["content"] = f"{lesson}\n\n{first_from_user.get('content') or ''}"
        elif request.get("prompt"):
            request["prompt"] = f"{lesson}\n\n{request['prompt']}"

    def slots(self, payload: Json) -> Iterator[Slot]:
        yield from _slots(payload.get("message"), "content", ONLY_STREAM)
        yield from _slots(payload, "response", ONLY_STREAM)

    def ended_streams(self, payload: Json) -> list[str]:
        return [ONLY_STREAM] if payload.get("done") else []

    def _put_text(self, payload: Json, stream: str, text: str) -> None:
        if "message" in payload:
            payload["message"] = {"role": "assistant", "content": text}
        else:
            payload["response"] = text


def api_at(path: str) -> Api | None:
    """The API of a route that generates text. Other routes have none."""
    return {
        "/v1/chat/completions": OpenAiChat(),
        "/v1/completions": OpenAiText(),
        "/v1/responses": OpenAiResponses(),
        "/v1/messages": AnthropicMessages(),
        "/api/chat": Ollama(),
        "/api/generate": Ollama(),
    }.get(path.rstrip("/"))


def encode(payload: Json) -> bytes:
    """JSON in ASCII, which can hold half a surrogate pair too."""
    return json.dumps(payload, separators=(",", ":")).encode()


def _system_message(messages: object) -> Json | None:
    first = next(iter(_objects(messages)), {})
    return first if first.get("role") in ("system", "developer") else None


def _append(holder: Json, key: str, lesson: str) -> None:
    """The agent's own text stays first, with any mark that has it cached."""
    if isinstance(content := holder.get(key), list):
        content.append({"type": "text", "text": lesson})
    else:
        holder[key] = f"{content}\n\n{lesson}" if content else lesson


def _is_json_format(format_: object) -> bool:
    return _object(format_).get("type") not in (None, "text")


def _slots(holder: object, key: str, stream: str | None = None) -> Iterator[Slot]:
    content = _object(holder).get(key)
    if isinstance(content, str):
        yield Slot(_object(holder), key, stream)
    else:
        yield from _part_slots(content, stream)


def _part_slots(parts: object, stream: str | None = None) -> Iterator[Slot]:
    for part in _objects(parts):
        if part.get("type") in ("text", "output_text") and isinstance(part.get("text"), str):
            yield Slot(part, "text", stream)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
