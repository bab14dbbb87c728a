"""The plugin that ships the built-in skin, which every other skin falls back on."""

from pathlib import Path

from karada_host import hookimpl

BUILT_IN = Path(__file__).parent / "Kara"


@hookimpl
def karada_skins() -> list[Path]:
    return [BUILT_IN]
