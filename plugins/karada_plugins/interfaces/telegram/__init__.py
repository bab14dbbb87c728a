"""Answers Telegram messages, in private chats, groups and their topics."""

from karada_plugins.interfaces.telegram.bot import Telegram

__all__ = ["Telegram"]
