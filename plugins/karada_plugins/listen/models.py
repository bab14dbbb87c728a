"""The models that listening needs: loading them in the background, and saying how far they are."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from karada_host import Context, KaradaError
from karada_plugins.contracts import PreparedRecogniser, Recogniser
from karada_plugins.listen.settings import Settings
from karada_plugins.listen.turn_end import TurnEndModel, load_turn_model
from karada_plugins.listen.voice_activity import load_silero

T = TypeVar("T")
Progress = Callable[[float], None]


class ModelStatus(BaseModel):
    status: Literal["loading", "downloading", "ready", "failed"] = "loading"
    progress: float | None = Field(None, description="From 0 to 1, while it is downloading")
    error: str | None = Field(None, description="Why it failed")


class ListenStatus(ModelStatus):
    recogniser: str | None
    turn_model: ModelStatus = Field(description="Until it is ready, a pause ends a turn")


class Loader(Generic[T]):
    """Loads one model. After a failure, the next caller who needs it tries again."""

    def __init__(self, ctx: Context, what: str, load: Callable[[Progress], Awaitable[T]]) -> None:
        self.status = ModelStatus()
        self.model: T | None = None
        self._ctx, self._what, self._load = ctx, what, load
        self._task: asyncio.Task[None] | None = None

    def start(self) -> asyncio.Task[None]:
        if not self._task or self.status.status == "failed":
            self.status, self._task = ModelStatus(), self._ctx.spawn(self._run)
        return self._task

    async def get(self) -> T:
        if self.model is None:
            await asyncio.wait([self.start()])
        if self.model is None:
            raise KaradaError(self.status.error or "Karada is stopping", 503)
        return self.model

    async def _run(self) -> None:
        try:
            self.model = await self._load(self._report)
        except KaradaError as error:
            self._ctx.log.warning("%s is not available: %s", self._what, error)
            self.status = ModelStatus(status="failed", error=str(error))
        except Exception:
            self._ctx.log.exception("%s failed to load", self._what)
            cause = f"{self._what} failed to load: the log says why"
            self.status = ModelStatus(status="failed", error=cause)
        else:
            self.status = ModelStatus(status="ready")

    def _report(self, progress: float) -> None:
        if progress >= 1:
            self.status = ModelStatus()
            return
        if self.status.progress is None or int(progress * 4) > int(self.status.progress * 4):
            self._ctx.log.info("downloading %s: %d%%", self._what, progress * 100)
        self.status = ModelStatus(status="downloading", progress=round(progress, 3))


class Models:
    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx = ctx
        self._chosen: Recogniser | None = None
        self.silero: Loader[Any] = Loader(
            ctx, "the voice detector", lambda _: asyncio.to_thread(load_silero)
        )
        self.recogniser = Loader(ctx, "the recogniser", self._prepare_recogniser)
        self.turn_end = Loader(ctx, "the turn model", self._load_turn_model)

    def choose_recogniser(self) -> None:
        """A name that no plugin offers stops start-up."""
        offered = {each.name.casefold(): each for each in self._ctx.services(Recogniser)}
        wanted = self._ctx.settings.recogniser
        if wanted and wanted.casefold() not in offered:
            raise KaradaError(
                f"plugins.listen.recogniser: no enabled plugin offers {wanted!r}. "
                f"Known: {', '.join(offered) or 'none'}"
            )
        self._chosen = offered.get((wanted or next(reversed(offered), "")).casefold())

    def start(self) -> None:
        """Load all that is not loaded or loading."""
        self.silero.start()
        self.recogniser.start()
        if self._ctx.settings.turn_model:
            self.turn_end.start()

    def status(self) -> ListenStatus:
        needed = (self.recogniser.status, self.silero.status)
        slowest = next((each for each in needed if each.status != "ready"), needed[0])
        off = ModelStatus(status="failed", error="plugins.listen.turn_model is empty")
        return ListenStatus(
            **slowest.model_dump(),
            recogniser=self._chosen.name if self._chosen else None,
            turn_model=self.turn_end.status if self._ctx.settings.turn_model else off,
        )

    async def _prepare_recogniser(self, progress: Progress) -> Recogniser:
        if not self._chosen:
            raise KaradaError("no recogniser is on: enable the plugin whisper or transcribe")
        if isinstance(self._chosen, PreparedRecogniser):
            await self._chosen.prepare(progress)
        return self._chosen

    async def _load_turn_model(self, progress: Progress) -> TurnEndModel:
        downloads = await asyncio.to_thread(lambda: self._ctx.data_dir)
        return await load_turn_model(self._ctx.settings.turn_model, downloads, progress)
