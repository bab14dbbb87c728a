"""What a check finds. `--json` prints a `Report` as it is."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, computed_field


class Finding(BaseModel):
    """An error keeps something from showing as meant; a warning may; a note only informs."""

    level: Literal["error", "warning", "note"]
    file: str
    problem: str
    mend: str | None = None


class ModelFacts(BaseModel):
    file: str
    format: str
    bones: int
    missing_bones: list[str]
    expressions: list[str]
    missing_expressions: list[str]
    licence: dict[str, str]


class ClipFacts(BaseModel):
    name: str
    seconds: float | None
    sections: dict[str, tuple[float, float]]
    format: str | None = None
    bones: int | None = None
    take: str | None = None


class StateFacts(BaseModel):
    name: str
    priority: int
    aliases: list[str]
    source: str
    loops: bool
    clips: list[ClipFacts]


class SkinFacts(BaseModel):
    name: str
    folder: str
    model: ModelFacts | None
    states: list[StateFacts]


class ConfigFacts(BaseModel):
    file: str | None
    skins_dir: str
    avatars: dict[str, str]


class Report(BaseModel):
    version: Literal[1] = 1
    config: ConfigFacts | None = None
    skins: list[SkinFacts] = []
    model: ModelFacts | None = None
    clip: ClipFacts | None = None
    findings: list[Finding] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return all(finding.level != "error" for finding in self.findings)

    def error(self, file: Path | str, problem: str, mend: str | None = None) -> None:
        self.findings.append(
            Finding(level="error", file=text(file), problem=text(problem), mend=mend)
        )

    def warn(self, file: Path | str, problem: str, mend: str | None = None) -> None:
        self.findings.append(
            Finding(level="warning", file=text(file), problem=text(problem), mend=mend)
        )

    def note(self, file: Path | str, problem: str, mend: str | None = None) -> None:
        self.findings.append(
            Finding(level="note", file=text(file), problem=text(problem), mend=mend)
        )


def text(value: object) -> str:
    """Files' names and contents may hold anything, such as a terminal's escape codes."""
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in str(value))
