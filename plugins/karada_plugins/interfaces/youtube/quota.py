"""The units of the API that have been used today. They are kept, since a restart returns none."""

import asyncio
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from karada_host import Context
from karada_plugins.interfaces.youtube.settings import Settings

_GOOGLES_DAY = "America/Los_Angeles"


class _Used(BaseModel):
    version: Literal[1] = 1
    day: date = date.min
    units: int = 0


class Quota:
    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx = ctx
        self._used: _Used | None = None

    async def spend(self, units: int) -> bool:
        """Count a call, unless today's quota has no room for it."""
        used = self._used or await asyncio.to_thread(self._load)
        self._used = used = (
            used if used.day == self._now().date() else _Used(day=self._now().date())
        )
        if used.units + units > self._ctx.settings.daily_quota:
            return False
        used.units += units
        await asyncio.to_thread(self._save, used.model_dump_json())
        return True

    def seconds_until_reset(self) -> float:
        now = self._now()
        midnight = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
        return midnight.timestamp() - now.timestamp()

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._ctx.clock.now(), ZoneInfo(_GOOGLES_DAY))

    def _load(self) -> _Used:
        with suppress(OSError, ValueError):  # Google's own count is what holds in the end
            return _Used.model_validate_json((self._ctx.data_dir / "quota.json").read_bytes())
        return _Used()

    def _save(self, text: str) -> None:
        with suppress(OSError):
            draft = self._ctx.data_dir / "quota.draft"
            draft.write_text(text, "utf-8")
            draft.replace(draft.with_suffix(".json"))
