"""Karada as the avatar of a Pipecat agent. This runs in the agent's process, and is no plugin."""

from karada_plugins.agents.pipecat.processor import KaradaAvatar

__all__ = ["KaradaAvatar"]
