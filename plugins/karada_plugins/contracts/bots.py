"""The released path of what is now in `karada_plugins.kit`."""

from karada_plugins.kit.bots import Bot, BotSettings, Incoming

__all__ = ["Bot", "BotSettings", "Incoming"]
