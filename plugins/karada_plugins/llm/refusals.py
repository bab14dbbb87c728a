"""Why a model's server refused a request, as told by its status and its words."""

import re

FAILED = "The model failed to answer. Try again."

_TOO_LONG = re.compile(
    r"context.(size|length|window|overflow)|prompt is too long|too many tokens"
    r"|maximum model length|exceeds the maximum number of tokens|input is too long",
    re.I,
)
_NO_SYSTEM_ROLE = re.compile(
    r"(system|developer).{0,40}(not (supported|enabled)|unsupported)|not support '?system"
    r"|only user and assistant roles|roles must alternate",
    re.I,
)
_ABOUT_TOOLS = re.compile(r"tool|function", re.I)
_UNSUPPORTED = re.compile(r"support|requires --|not enabled|not permitted|unrecognized", re.I)
_NO_CREDIT = re.compile(
    r"insufficient.(quota|credit|balance|funds)|exceeded your current quota|credit balance"
    r"|quota (is |has been )?(exceeded|exhausted)|billing",
    re.I,
)
_BY_STATUS = {
    401: "The model's server refused Karada's key.",
    403: "The model's server refused Karada's key.",
    404: "The model was not found.",
    429: "The model is busy. Try again soon.",
    503: "The model is not ready. Try again soon.",
}


class RefusedError(Exception):
    """An error status, or an error event that came before any text."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(f"status {status}: {cause}")
        self.status, self.cause = status, cause

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(self.cause))

    @property
    def refuses_system_role(self) -> bool:
        return bool(_NO_SYSTEM_ROLE.search(self.cause))

    @property
    def may_refuse_tools(self) -> bool:
        """Some servers only say that the request is bad."""
        if self.status in (401, 402, 403, 429):
            return False
        return self.status in (400, 422) or bool(_ABOUT_TOOLS.search(self.cause))

    @property
    def never_takes_tools(self) -> bool:
        return bool(_ABOUT_TOOLS.search(self.cause) and _UNSUPPORTED.search(self.cause))

    @property
    def for_the_sender(self) -> str:
        """A few words that give nothing of the server away."""
        if self.is_too_long:
            return "The message is too long for the model."
        if self.status == 402 or _NO_CREDIT.search(self.cause):
            return "The model's quota or credit is used up."
        return _BY_STATUS.get(self.status, FAILED)
