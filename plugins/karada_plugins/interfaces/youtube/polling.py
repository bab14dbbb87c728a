"""Asking YouTube for new messages, no more often than it and the day's quota allow."""

import asyncio
import json
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from karada_host import Context, KaradaError, redact_logger
from karada_plugins.contracts import LiveFeed
from karada_plugins.interfaces.youtube import items
from karada_plugins.interfaces.youtube.quota import Quota
from karada_plugins.interfaces.youtube.settings import Settings
from karada_plugins.kit.model_servers import complaint, connect, locate, read_start

VIDEO_UNITS, MESSAGES_UNITS = 1, 5
NOT_YET_LIVE_S = 60.0
REQUEST_S = 30.0
LARGEST_ANSWER = 16 * 1024 * 1024
ENDED = "The stream has ended. For the next one, change plugins.youtube.stream."
_FINAL = {
    "liveChatEnded": ENDED,
    "liveChatNotFound": ENDED,
    "liveChatDisabled": "This stream's chat is turned off.",
}
_TEMPORARY = ("rateLimitExceeded", "userRateLimitExceeded", "pageTokenInvalid")


class YouTube:
    name = "youtube"

    def __init__(self, ctx: Context[Settings]) -> None:
        self._ctx, self._quota = ctx, Quota(ctx)
        self._chat_id = self._page = ""
        """Kept over a lost connection, so that what was written meanwhile is still read."""
        self._youtubes_time = 0.0
        redact_logger(logging.getLogger("httpx"))  # it logs each URL, and the key is in them

    async def read(self, feed: LiveFeed) -> None:
        settings = self._ctx.settings
        affordable_s = settings.hours_a_day * 3600 / (settings.daily_quota / MESSAGES_UNITS)
        async with await asyncio.to_thread(connect, settings.base_url) as http:
            self._chat_id = self._chat_id or await self._find_chat(http, feed)
            while True:
                query = {"liveChatId": self._chat_id, "part": "snippet,authorDetails"}
                query |= {"maxResults": "2000"} | ({"pageToken": self._page} if self._page else {})
                page = await self._get(http, feed, "/liveChat/messages", MESSAGES_UNITS, query)
                await self._take(page, feed)
                wait_s = max(float(page.get("pollingIntervalMillis", 0)) / 1000, affordable_s, 1)
                feed.report(f"Reading the chat every {math.ceil(max(affordable_s, 1))} s or so.")
                await self._ctx.clock.sleep(wait_s)

    async def _find_chat(self, http: httpx.AsyncClient, feed: LiveFeed) -> str:
        query = {"id": self._ctx.settings.stream, "part": "liveStreamingDetails"}
        while True:
            match (await self._get(http, feed, "/videos", VIDEO_UNITS, query)).get("items"):
                case [{"liveStreamingDetails": {"activeLiveChatId": str(chat_id)}}]:
                    return chat_id
                case [{"liveStreamingDetails": {"actualEndTime": _}}]:
                    raise KaradaError(ENDED)
                case [{"liveStreamingDetails": _}]:
                    feed.report("The stream has no chat yet. Waiting for it.", working=False)
                    await self._ctx.clock.sleep(NOT_YET_LIVE_S)
                case [_]:
                    raise KaradaError("plugins.youtube.stream is a video, not a live stream.")
                case _:
                    raise KaradaError("YouTube has no such stream, or it is private.")

    async def _take(self, page: dict[str, Any], feed: LiveFeed) -> None:
        """Moderators' decisions go first. The first page is of old messages, which are skipped."""
        listed = page.get("items", [])
        await _for_each(listed, lambda item: items.moderate(item, feed))
        if self._page:
            await _for_each(listed, lambda item: items.pass_on(item, self._youtubes_time, feed))
        self._page = page.get("nextPageToken") or self._page
        types = (item.get("snippet", {}).get("type") for item in listed if isinstance(item, dict))
        if page.get("offlineAt") or "chatEndedEvent" in types:
            raise KaradaError(ENDED)

    async def _get(
        self, http: httpx.AsyncClient, feed: LiveFeed, path: str, units: int, query: dict[str, str]
    ) -> dict[str, Any]:
        while True:
            if await self._quota.spend(units):
                status, answer = await self._request(http, path, query)
                if status == 200:
                    return answer
                self._raise_unless_quota(status, answer)
            wait_s = self._quota.seconds_until_reset()
            hours = math.ceil(wait_s / 3600)
            feed.report(f"Today's quota is used up. It returns within {hours} h.", working=False)
            await self._ctx.clock.sleep(wait_s + 60)

    async def _request(
        self, http: httpx.AsyncClient, path: str, query: dict[str, str]
    ) -> tuple[int, dict[str, Any]]:
        settings = self._ctx.settings
        query = query | {"key": settings.api_key.get_secret_value()}
        async with (
            self._ctx.clock.timeout(REQUEST_S),
            http.stream("GET", locate(settings.base_url, path), params=query) as response,
        ):
            content = await read_start(response, LARGEST_ANSWER + 1)
        if len(content) > LARGEST_ANSWER:
            raise OSError("YouTube's answer is too large")
        self._youtubes_time = self._ctx.clock.now()
        with suppress(ValueError):  # this machine's clock may be minutes off
            self._youtubes_time = parsedate_to_datetime(
                response.headers.get("date", "")
            ).timestamp()
        with suppress(ValueError):
            if isinstance(answer := await asyncio.to_thread(json.loads, content), dict):
                return response.status_code, answer
        raise OSError(f"YouTube answered {response.status_code}, without JSON")

    def _raise_unless_quota(self, status: int, answer: dict[str, Any]) -> None:
        match answer:
            case {"error": {"errors": [{"reason": str(reason)}, *_]}}:
                pass
            case _:
                reason = ""
        if reason in ("quotaExceeded", "dailyLimitExceeded"):
            return
        if reason == "pageTokenInvalid":
            self._page = ""
        if status >= 500 or status == 429 or reason in _TEMPORARY:
            raise OSError(f"YouTube answered {status}: {complaint(answer)}")
        refusal = f"YouTube refused plugins.youtube.api_key or the request: {complaint(answer)}"
        raise KaradaError(_FINAL.get(reason, refusal))


async def _for_each(listed: list[items.Item], handle: Callable[[items.Item], None]) -> None:
    for count, item in enumerate(listed, 1):
        with suppress(KeyError, TypeError, ValueError, AttributeError):  # a kind that has changed
            handle(item)
        if count % 100 == 0:
            await asyncio.sleep(0)
