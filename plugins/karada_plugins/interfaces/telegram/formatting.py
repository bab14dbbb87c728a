"""Markdown as Telegram's text and entities.

Telegram's own Markdown refuses a message over one stray `_`. Entities need no escaping.
"""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from telegram import MessageEntity

_STYLES = {
    "strong": MessageEntity.BOLD,
    "em": MessageEntity.ITALIC,
    "s": MessageEntity.STRIKETHROUGH,
}
_BULLET = re.compile(r"^( *)[*+-] ", re.MULTILINE)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Any other link stays as it was written: `tg://user?id=` would ping somebody."""
        return url.lower().startswith(("http://", "https://"))


# Lists, quotes and tables have no rule here, so they keep the lines that they were written in.
_MARKDOWN = _Markdown("zero").enable(
    ["fence", "heading", "emphasis", "strikethrough", "backticks", "link", "escape"]
)


def formatted(markdown: str) -> tuple[str, Sequence[MessageEntity]]:
    """The text, which is never longer than its source, and its entities in UTF-16 offsets."""
    page, line = _Page(), None
    for block in _MARKDOWN.parse(markdown):
        if block.map and block.type != "inline":
            if line is not None:
                page.write("\n\n" if block.map[0] > line else "\n")
            line = block.map[1]
        if block.type == "fence":
            language = next(iter(block.info.split()), None)
            page.code(block.content.rstrip("\n"), MessageEntity.PRE, language)
        elif block.type == "inline":
            page.inline(block.children or [])
        elif block.type == "heading_open":
            page.open(MessageEntity.BOLD)
        elif block.type == "heading_close":
            page.close()
    text = "".join(page.parts)
    if not text.strip():
        return markdown, []
    entities = sorted(page.entities, key=lambda entity: (entity.offset, -entity.length))
    return text, MessageEntity.adjust_message_entities_to_utf_16(text, entities)


class _Page:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._length = 0
        self.entities: list[MessageEntity] = []
        self._open: list[tuple[str, int, str | None]] = []

    def write(self, text: str) -> None:
        if text:
            self.parts.append(text)
            self._length += len(text)

    def inline(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            if token.type == "code_inline":
                self.code(token.content, MessageEntity.CODE)
            elif token.type == "link_open":
                self.open(MessageEntity.TEXT_LINK, str(token.attrs["href"]))
            elif token.nesting > 0:
                self.open(_STYLES[token.tag])
            elif token.nesting < 0:
                self.close()
            else:
                # With the character before it, only a line's true start is taken for one.
                before = self.parts[-1][-1].replace(" ", "_") if self.parts else ""
                self.write(_BULLET.sub(r"\1• ", before + token.content)[len(before) :])

    def open(self, kind: str, url: str | None = None) -> None:
        self._open.append((kind, self._length, url))

    def close(self) -> None:
        kind, start, url = self._open.pop()
        if url and self._length == start:
            self.write(url)
        if length := self._length - start:
            self.entities.append(MessageEntity(kind, start, length, url=url))

    def code(self, text: str, kind: str, language: str | None = None) -> None:
        if text and not self._open:  # Telegram lets no other entity hold code
            self.entities.append(MessageEntity(kind, self._length, len(text), language=language))
        self.write(text)
