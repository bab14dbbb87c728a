"""A plugin's pydantic model as a flat list of settings, each with its kind and its rules."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AnyUrl, BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from karada_plugins.settings import safety

Key = tuple[str, ...]
Kind = Literal["text", "secret", "boolean", "integer", "number", "choice", "list", "json"]

_URL_SECRETS = re.compile(r"(?<=://)[^/\s]+(?=@)")
_URL_QUERY = re.compile(r"(://[^\s?]+\?)\S+")


@dataclass(frozen=True)
class Setting:
    key: Key
    """Within the plugin's table."""
    info: FieldInfo

    @property
    def declared(self) -> Mapping[str, Any]:
        extra = self.info.json_schema_extra
        return extra if isinstance(extra, dict) else {}

    @cached_property
    def type(self) -> Any:
        return _bare(self.info.annotation)

    @cached_property
    def choices(self) -> list[Any]:
        if get_origin(self.type) is Literal:
            return list(to_jsonable_python(get_args(self.type)))
        return [each.value for each in self.type] if _is(self.type, Enum) else []

    @cached_property
    def kind(self) -> Kind:
        if self.choices:
            return "choice"
        if _is(self.type, safety.SECRET_TYPES):
            return "secret"
        if _is(self.type, (str, AnyUrl)):
            return "secret" if safety.has_secret_name(self.key[-1]) else "text"
        if get_origin(self.type) in (list, set) and _bare(get_args(self.type)[0]) is str:
            return "list"
        if _is(self.type, bool):
            return "boolean"
        return "integer" if _is(self.type, int) else "number" if _is(self.type, float) else "json"

    @cached_property
    def default(self) -> Any:
        if self.info.is_required() or self.info.default_factory_takes_validated_data:
            return None
        return self.info.get_default(call_default_factory=True)

    def value(self, table: object) -> Any:
        """What is in effect with this table."""
        given = value_at(table, self.key)
        return self.default if given is None else given

    def shown(self, value: object) -> Any:
        """As `displayed`, but a text that is declared to be no address is shown whole."""
        whole = isinstance(value, str) and self.declared.get("address") is False
        return value if whole else displayed(value)

    def is_address(self, *values: object) -> bool:
        """Whether changing it could send the plugin's secrets somewhere else."""
        said = self.declared.get("address")
        return safety.is_address(self.key[-1], *values) if said is None else bool(said)

    def holds_secret(self, table: object) -> bool:
        value = self.value(table)
        return bool(value) and (
            self.kind == "secret" or safety.HOLDS_SECRETS in self._reasons(value)
        )

    def file_only(self, *values: object) -> str | None:
        """Why only the file may set it, given the values that it has or would have."""
        if (said := self.declared.get("file_only")) is not None:
            if said:
                return "Its plugin says so"
            return safety.HOLDS_SECRETS if safety.HOLDS_SECRETS in self._reasons(*values) else None
        return next(iter(self._reasons(*values)), None)

    def _reasons(self, *values: object) -> list[str]:
        names = " ".join(self.key)
        named = safety.by_words(names)
        if self.kind in ("integer", "number"):  # `max_file_bytes` names no file
            return [named] if named == safety.ACCESS else []
        if self.kind == "secret":  # `access_token` is a key to somewhere else
            return [named] if named and (named != safety.ACCESS or "admin" in names) else []
        free_text = self.kind not in ("boolean", "choice")
        reasons = [
            *safety.by_type(self.info.rebuild_annotation()),
            safety.HOLDS_SECRETS if free_text and safety.has_secret_name(self.key[-1]) else None,
            safety.by_words(names, (self.info.description or "") * free_text),
            *safety.by_value([self.default, *values]),
        ]
        return [reason for reason in reasons if reason]


def settings_of(model: type[BaseModel] | None, *tables: object, at: Key = ()) -> Iterator[Setting]:
    """A nested model gives its own settings. `tables` supply the names of a model's extra keys."""
    if model is None:
        return
    infos = {info.alias or name: info for name, info in model.model_fields.items()}
    if (extra := extra_of(model)) is not None:
        infos |= {name: extra for name in _keys(tables) if name not in infos}
    for name, info in infos.items():
        setting = Setting((*at, name), info)
        if _is(setting.type, BaseModel) and len(at) < 3 and "file_only" not in setting.declared:
            inner = (value_at(table, (name,)) for table in tables)
            yield from settings_of(setting.type, *inner, at=setting.key)
        else:
            yield setting


def extra_of(model: type[BaseModel]) -> FieldInfo | None:
    """The type of the keys that a model takes beyond its fields, if it takes any."""
    if model.model_config.get("extra") != "allow":
        return None
    declared = get_args(model.__annotations__.get("__pydantic_extra__"))
    return FieldInfo.from_annotated_attribute(declared[1] if declared else Any, None)


def value_at(table: object, key: Key) -> Any:
    for name in key:
        table = table.get(name) if isinstance(table, Mapping) else None
    return table


def displayed(value: object) -> Any:
    """A value as JSON, less the password and the query of any address in it."""
    plain = to_jsonable_python(value, fallback=str, inf_nan_mode="strings")
    if isinstance(plain, dict):
        return {key: displayed(each) for key, each in plain.items()}
    if isinstance(plain, list):
        return [displayed(each) for each in plain]
    if isinstance(plain, str) and re.fullmatch(r"\s*[\w+.-]+://\S+\s*", plain):
        return _URL_QUERY.sub(r"\1***", _URL_SECRETS.sub("***", plain))
    return plain


def _keys(tables: Iterable[object]) -> list[str]:
    return [name for table in tables if isinstance(table, Mapping) for name in table]


def _is(annotation: Any, kind: type | tuple[type, ...]) -> bool:
    return (
        get_origin(annotation) is None
        and isinstance(annotation, type)
        and issubclass(annotation, kind)
    )


def _bare(annotation: Any) -> Any:
    """The type without its constraints, and without `| None`."""
    origin = get_origin(annotation)
    arguments = [each for each in get_args(annotation) if each is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(arguments) == 1):
        return _bare(arguments[0])
    return annotation
