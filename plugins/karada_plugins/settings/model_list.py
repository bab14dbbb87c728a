"""The first run's Test button: ask a model server which models it has."""

import json

import httpx
from pydantic import BaseModel, Field, SecretStr

from karada_host import Clock, KaradaError
from karada_plugins.kit.model_servers import ApiKey, BaseUrl, connect, locate, printable, read_start

TIMEOUT_S = 10
LARGEST_ANSWER = 16 * 1024 * 1024
MOST_MODELS = 2000


class ModelServer(BaseModel):
    base_url: BaseUrl | None = Field(None, description="By default, that of `[plugins.llm]`")
    api_key: ApiKey | None = Field(None, description="The stored one goes only to its own address")


class Models(BaseModel):
    models: list[str]


async def list_models(base_url: str, api_key: SecretStr | None, clock: Clock) -> Models:
    """The server's own words are not passed on, since they may quote the key."""
    where = printable(base_url)
    try:
        async with (
            clock.timeout(TIMEOUT_S),
            connect(base_url, api_key) as client,
            client.stream("GET", locate(base_url, "/models")) as response,
        ):
            if response.status_code in (401, 403):
                fault = "refused the key" if api_key else "needs a key"
                raise KaradaError(f"{where} {fault}.", 502)
            body = await read_start(response, LARGEST_ANSWER + 1)
    except TimeoutError:
        raise KaradaError(f"{where} did not answer within {TIMEOUT_S} s.", 504) from None
    except httpx.HTTPError:
        raise KaradaError(f"Nothing answers at {where}. Is the server running?", 502) from None
    if len(body) > LARGEST_ANSWER:
        raise KaradaError(f"{where} sent more than a list of models could be.", 502)
    if not response.is_success or (names := _names(body)) is None:
        cause = f"It answered {response.status_code}, with no list of models."
        raise KaradaError(f"{where} is not an OpenAI-compatible API. {cause}", 502)
    return Models(models=sorted(set(names), key=str.casefold)[:MOST_MODELS])


def _names(body: bytes) -> list[str] | None:
    try:
        answer = json.loads(body)
        listed = answer if isinstance(answer, list) else answer["data"] or []
        return [each["id"][:200] for each in listed if isinstance(each["id"], str)]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
