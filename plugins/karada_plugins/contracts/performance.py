"""The released path of what is now in `karada_plugins.kit`."""

from karada_plugins.kit.performance import Performance

__all__ = ["Performance"]
