"""Answers Discord messages, in direct messages, channels and threads."""

from karada_plugins.interfaces.discord.bot import Discord

__all__ = ["Discord"]
