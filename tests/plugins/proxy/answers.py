"""Answers with given chunks of text, in the shapes of the APIs other than chat completions."""

import json

from tests.support.upstream import Answer, Stream, event


def named(*payloads):
    return Stream(*(f"event: {each['type']}\n".encode() + event(each) for each in payloads))


def anthropic_message(content, stop_reason=None):
    usage = {"input_tokens": 1, "output_tokens": 1}
    about = {"type": "message", "id": "m1", "role": "assistant", "model": "small", "usage": usage}
    return about | {"content": content, "stop_reason": stop_reason}


def anthropic_stream(*texts, tool=None):
    blocks = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            "thinking_delta",
            "thinking",
            ["Hm."],
        ),
        ({"type": "text", "text": ""}, "text_delta", "text", texts),
    ]
    if tool:
        use = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": {}}
        blocks.append((use, "input_json_delta", "partial_json", ['{"city":', '"Oslo"}']))
    events = [{"type": "message_start", "message": anthropic_message([])}, {"type": "ping"}]
    for index, (block, kind, key, pieces) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        for piece in pieces:
            delta = {"type": kind, key: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    end = {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 2}}
    return named(*events, end, {"type": "message_stop"})


def anthropic_whole(text):
    return Answer(anthropic_message([{"type": "text", "text": text}], "end_turn"))


def ollama_line(done=False, **message):
    return {
        "model": "small",
        "message": {"role": "assistant", "content": ""} | message,
        "done": done,
    }


def json_lines(*payloads):
    lines = (json.dumps(each).encode() + b"\n" for each in payloads)
    return Stream(*lines, headers={"Content-Type": "application/x-ndjson"})


def ollama_stream(*texts, tool=None):
    calls = [{"function": {"name": tool, "arguments": {"city": "Oslo"}}}]
    return json_lines(
        ollama_line(thinking="Hm."),
        *(ollama_line(content=text) for text in texts),
        *([ollama_line(tool_calls=calls)] if tool else []),
        ollama_line(done=True) | {"done_reason": "stop"},
    )


def ollama_generated(*texts):
    return json_lines(*({"response": text, "done": not text} for text in (*texts, "")))


def response(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": "i1", "role": "assistant", "content": [part]}
    return {"object": "response", "id": "r1", "output": [item]}


def response_stream(*texts):
    text, at = "".join(texts), {"item_id": "i1", "output_index": 0, "content_index": 0}
    [item], [empty] = response(text)["output"], response("")["output"]
    return named(
        {"type": "response.created", "response": response("") | {"output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": empty | {"content": []}},
        {"type": "response.content_part.added", **at, "part": empty["content"][0]},
        *({"type": "response.output_text.delta", **at, "delta": each} for each in texts),
        {"type": "response.output_text.done", **at, "text": text},
        {"type": "response.content_part.done", **at, "part": item["content"][0]},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response(text)},
    )
