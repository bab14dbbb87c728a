"""The released path of what is now in `karada_plugins.kit`."""

from karada_plugins.kit.tags import Cue, TagParser, known_cues, reading_speed

__all__ = ["Cue", "TagParser", "known_cues", "reading_speed"]
