"""A tag in a reply, such as `[em_grin:0.9]`, `[em]` or `[do_greet]`."""

from dataclasses import dataclass
from typing import Literal

from karada_host import KaradaStateServer


@dataclass(frozen=True)
class Cue:
    """One tag. An expression with no name clears the face."""

    kind: Literal["expression", "gesture"]
    name: str | None
    intensity: float = 1.0

    def __str__(self) -> str:
        if self.name is None:
            return "[em]"
        strength = "" if self.intensity == 1 else f":{self.intensity:g}"
        return f"[{'em' if self.kind == 'expression' else 'do'}_{self.name}{strength}]"

    async def fire(self, server: KaradaStateServer) -> None:
        """Show it on the avatar now."""
        if self.name is None:
            await server.clear_expression()
        elif self.kind == "expression":
            await server.set_expression(self.name, self.intensity)
        else:
            await server.play_animation(self.name, gesture=True, source="tag")
