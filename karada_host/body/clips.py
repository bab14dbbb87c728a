"""Clips, their sections, and the table that says whether a play loops."""

from dataclasses import dataclass, field
from typing import Any, Literal

Span = tuple[float, float]
Kind = Literal["loop", "post", "other"]
Phase = Literal["intro", "loop", "outro"]

UNMEASURED_S = 3.0


@dataclass(frozen=True, slots=True)
class Sections:
    """Where each section starts and ends in its clip, in seconds."""

    intro: Span | None = None
    loop: Span | None = None
    outro: Span | None = None

    def in_order(self) -> list[tuple[Phase, Span]]:
        """The sections that are set, each under its name."""
        named: list[tuple[Phase, Span | None]]
        named = [("intro", self.intro), ("loop", self.loop), ("outro", self.outro)]
        return [(phase, span) for phase, span in named if span]


@dataclass(frozen=True, slots=True)
class Clip:
    """One animation file, with what its descriptor says. `version` changes when either does."""

    name: str
    url: str
    version: str = ""
    duration: float | None = None
    fps: float = 30
    sections: Sections = Sections()
    play_once: bool | None = None
    descriptor: dict[str, Any] | None = field(default=None, compare=False)
    variation_of: str | None = None
    """For `X_var2.glb`, the name `x`."""
    listed_as: Kind | None = None
    """The list that an override put it in."""

    @property
    def spans(self) -> list[tuple[Phase, Span]]:
        """The sections that it has, in order, each with its start and end in seconds."""
        whole = UNMEASURED_S if self.duration is None else self.duration
        return self.sections.in_order() or [("loop", (0.0, whole))]

    @property
    def length(self) -> float:
        """How long it takes to play once."""
        return sum(end - start for _, (start, end) in self.spans)

    @property
    def kind(self) -> Kind:
        """Whether it loops, plays once (`post`), or leaves that to its state (`other`)."""
        if self.listed_as:
            return self.listed_as
        match self._loops_by_descriptor():
            case True:
                return "loop"
            case False:
                return "post"
            case None:
                return "loop" if self.play_once is False else "other"

    def loops(self, asked: bool | None, default: bool) -> bool:
        """The descriptor decides, else the request, else the clip's kind, else the state."""
        if (described := self._loops_by_descriptor()) is not None:
            return described
        if asked is not None:
            return asked
        return {"loop": True, "post": False, "other": default}[self.kind]

    def _loops_by_descriptor(self) -> bool | None:
        sections = self.sections
        if sections.intro or sections.outro:
            return sections.loop is not None
        if self.play_once:
            return False
        return True if sections.loop else None
