"""Which settings are secret, which are addresses, and which only the file may set.

Most plugins do not say, so these rules go by a setting's type, its words and its value, and lean to
the safe side. A plugin overrules them with `Field(json_schema_extra={"file_only": True})`, or
`False`.
"""

import datetime
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import AnyUrl, BaseModel, FileUrl, ImportString, JsonValue, SecretBytes, SecretStr

ACCESS = "It decides who has access"
PATH = "It names a file or a folder"
PROGRAM = "It can run a program"
HOLDS_SECRETS = "It holds secrets"
UNKNOWN_TYPE = "The studio cannot tell what its type does"

_WORDS = {
    PROGRAM: "command commands cmd cmdline args argv arguments program programs executable exe exec"
    " execute run shell script scripts binary bin interpreter python env environ environment module"
    " modules import imports entrypoint factory callable eval hook hooks player editor launcher",
    PATH: "path paths filepath dir dirs directory directories folder folders file files filename"
    " logfile cwd workdir root home library socket database db cert certificate",
    ACCESS: "allow allowed allowlist whitelist deny denylist blocklist blacklist admin admins owner"
    " owners origins cors trusted trust permissions access auth public unsafe insecure verify bind",
}
_REASONS = {word: reason for reason, words in _WORDS.items() for word in words.split()}
_DESCRIBED = {
    PROGRAM: re.compile(r"\b(command|program|executable|shell|script)s?\b", re.I),
    PATH: re.compile(r"\b(path|folder|directory|a file|file name)\b", re.I),
}
_SECRET_NAME = re.compile(
    r"(^|_)(key|keys|apikey|token|secret|password|passwd|pass|passphrase|credentials?|cookies?"
    r"|authorization|headers|dsn|webhook|webhook_url|oauth)$"
)
_ADDRESS_WORDS = {"url", "urls", "uri", "host", "hosts", "hostname", "server", "servers", "port"}
_ADDRESS_WORDS |= {"homeserver", "endpoint", "address", "addr", "domain", "proxy", "base", "broker"}
_ADDRESS_WORDS |= {"instance", "region", "provider", "scheme", "tls", "ssl", "webhook", "dsn"}
_LOOKS_LIKE_ADDRESS = re.compile(
    r"[\w+.-]+://\S+$|([\w.-]+:\d{2,5}|[\d.]{7,15}|([a-z\d-]+\.)+(?!gguf|onnx)[a-z]{2,})(/\S*)?$",
    re.I,
)
_LOOKS_LIKE_PATH = re.compile(
    r"\s*(/[^/\s]+/|~[/\\]|\.\.?[/\\]|[a-z]:[/\\]|\\\\|file:|\S*[/\\]\.\.[/\\])", re.I
)
_HARMLESS = (str, int, float, NoneType, Decimal, Enum, AnyUrl, list, dict, tuple, set, frozenset)
_HARMLESS_TIMES = (datetime.date, datetime.time, datetime.timedelta)
SECRET_TYPES = (SecretStr, SecretBytes)


def words(name: str) -> list[str]:
    """`apiKey`, `api-key` and `API_KEY` are all "api" and "key"."""
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def has_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search("_".join(words(name))))


def is_address(name: str, *values: object) -> bool:
    """Whether changing this setting could send the plugin's secrets somewhere else."""
    parts = [((name,), None), *(part for value in values for part in _parts((name,), value))]
    return any(
        _ADDRESS_WORDS.intersection(words(" ".join(keys)))
        or (isinstance(value, str | AnyUrl) and _LOOKS_LIKE_ADDRESS.match(str(value).strip()))
        for keys, value in parts
    )


def by_words(name: str, description: str = "") -> str | None:
    """Why a setting that is so named and described is file-only, if it is."""
    named = (_REASONS[word] for word in words(name) if word in _REASONS)
    described = (reason for reason, pattern in _DESCRIBED.items() if pattern.search(description))
    return next(named, None) or next(described, None)


def by_type(annotation: Any, seen: frozenset[object] = frozenset()) -> Iterator[str]:
    """Each reason why a setting of this type is file-only. A type not known to be safe is."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in (Any, JsonValue, object, ...) or origin is Literal:
        return
    if origin is Annotated:
        imports = any(type(each) is ImportString for each in arguments[1:])
        yield from [PROGRAM] if imports else by_type(arguments[0], seen)
    elif origin is not None and (origin is type or origin.__name__ == "Callable"):
        yield PROGRAM
    elif origin is not None:
        for each in arguments:
            yield from by_type(each, seen)
    elif not isinstance(annotation, type):
        aliased = getattr(annotation, "__value__", None)
        unknown = aliased is None or annotation in seen
        yield from [UNKNOWN_TYPE] if unknown else by_type(aliased, seen | {annotation})
    elif issubclass(annotation, BaseModel):
        if annotation not in seen:
            yield from _by_fields(annotation, seen | {annotation})
    elif issubclass(annotation, SECRET_TYPES):
        yield HOLDS_SECRETS
    elif hasattr(annotation, "__fspath__") or issubclass(annotation, FileUrl):
        yield PATH
    elif not issubclass(annotation, _HARMLESS + _HARMLESS_TIMES):
        yield UNKNOWN_TYPE


def by_value(value: object) -> Iterator[str]:
    """Each reason why a setting that holds this is file-only. It covers tables with no model."""
    for keys, part in _parts((), value):
        if isinstance(part, str):
            if any(map(has_secret_name, keys)):
                yield HOLDS_SECRETS
            if _LOOKS_LIKE_PATH.match(part):
                yield PATH
            yield from filter(None, map(by_words, keys))


def _by_fields(model: type[BaseModel], seen: frozenset[object]) -> Iterator[str]:
    """A list of tables is edited as a whole, so one file-only field decides for all of it."""
    for name, info in model.model_fields.items():
        declared = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
        if has_secret_name(name):
            yield HOLDS_SECRETS
        yield from by_type(info.rebuild_annotation(), seen)
        if declared.get("file_only"):
            yield "Its plugin says so"
        elif "file_only" not in declared and info.annotation not in (int, float):
            yield from filter(None, [by_words(name, info.description or "")])


def _parts(keys: tuple[str, ...], value: object) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each plain value within `value`, with the keys that lead to it."""
    if isinstance(value, Mapping):
        for name, each in value.items():
            yield from _parts((*keys, str(name)), each)
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from _parts(keys, each)
    else:
        yield keys, value
