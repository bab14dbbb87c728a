"""The content of messages: what one says to the bot, and what a reply looks like."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

# An event holds 65,536 bytes, and encryption adds a third.
LONGEST_CONTENT = 46_000
UNREADABLE = ("m.image", "m.audio", "m.video", "m.file")

_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["image", "reference"])
)
_QUOTED_REPLY = re.compile(r"\A> (?:\* )?<@.*\n(?:>.*\n)*\n")


def field(value: object, *path: str) -> Any:
    """Any client may send any shape of content."""
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def thread_of(content: Mapping[str, Any]) -> str | None:
    root = field(content, "m.relates_to", "event_id")
    in_thread = field(content, "m.relates_to", "rel_type") == "m.thread"
    return root if in_thread and isinstance(root, str) else None


def text_of(content: Mapping[str, Any], names: list[str]) -> str | None:
    """The words, without the name that they open with. `None` for what no bot should answer."""
    kind, body = content.get("msgtype"), content.get("body")
    if not isinstance(body, str) or field(content, "m.relates_to", "rel_type") == "m.replace":
        return None
    if kind in UNREADABLE:
        body = "" if content.get("filename", body) == body else body  # else it is a caption
    elif kind not in ("m.text", "m.emote"):
        return None
    if field(content, "m.relates_to", "m.in_reply_to"):
        body = _QUOTED_REPLY.sub("", body)
    return re.sub(rf"\A(?:{_any_of(names)})[:,]\s*", "", body, flags=re.IGNORECASE) or body


def mentions(content: Mapping[str, Any], user_id: str, names: list[str]) -> bool:
    """By `m.mentions`, by a pill or the id as older clients do, or by opening with "Kara:"."""
    listed = field(content, "m.mentions", "user_ids")
    if isinstance(listed, list) and user_id in listed:
        return True
    body = str(content.get("body"))
    if "m.mentions" not in content:
        written = f"{body} {unquote(str(content.get('formatted_body')))}"
        if re.search(rf"{re.escape(user_id)}(?!\.?[\w-])", written):
            return True
    return bool(re.match(rf"(?:{_any_of(names)})[:,]", body, re.IGNORECASE))


def reply(markdown: str, thread: str | None, to: str, quoting: bool) -> dict[str, Any]:
    """A notice, which other bots leave alone. With `m.mentions` empty, `@room` pings nobody."""
    content: dict[str, Any] = {"msgtype": "m.notice", "body": markdown, "m.mentions": {}}
    answered = {"m.in_reply_to": {"event_id": to}}
    if thread:
        in_thread = {"rel_type": "m.thread", "event_id": thread, "is_falling_back": True}
        content["m.relates_to"] = in_thread | answered
    elif quoting:
        content["m.relates_to"] = answered
    html = {
        "format": "org.matrix.custom.html",
        "formatted_body": _MARKDOWN.render(markdown).strip(),
    }
    return content | html if len(json.dumps(content | html)) <= LONGEST_CONTENT else content


def _any_of(names: list[str]) -> str:
    return "|".join(map(re.escape, names))
