"""Answers Matrix messages, in rooms and threads, encrypted or not."""

from karada_plugins.interfaces.matrix.bot import Matrix

__all__ = ["Matrix"]
