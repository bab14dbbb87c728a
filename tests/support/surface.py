"""All that users may rely on, a line each. Run it as a module to renew the snapshot."""

import ast
import dataclasses
import enum
import functools
import importlib
import inspect
import tempfile
from importlib.metadata import entry_points
from typing import get_args

from pydantic import BaseModel

from karada_host import Config, create_app, hookspecs, wire
from karada_host.hooks.discovery import installed
from karada_host.hooks.manager import PluginManager
from karada_host.library.assets import Assets
from tests.support.needs import ROOT

HOOKS = {name: spec for name, spec in vars(hookspecs).items() if name.startswith("karada_")}
SNAPSHOT = ROOT / "tests/public_api.txt"
MODULES = ["karada_host", "karada_plugins.contracts", "karada_plugins.kit.bots"]
MODULES += [f"karada_host.{name}" for name in ("client", "files", "link", "testing", "wire")]
MADE_BY_USERS = {"AsyncClient", "Client", "Host", "KaradaError", "ManualClock", "Performance"}


@functools.cache
def settings_models():
    plugins = PluginManager(
        {name: entries[0].load() for name, entries in installed().items()}, hookspecs
    )
    return {impl.plugin: impl() for impl in plugins.of("karada_settings")}


def settings_of(annotation, prefix=""):
    """The dotted key and the field of each setting. `*` stands for a table's name."""
    if not (inspect.isclass(annotation) and issubclass(annotation, BaseModel)):
        named = "*." if get_args(annotation)[:1] == (str,) else ""
        for inner in get_args(annotation):
            yield from settings_of(inner, prefix + named)
        return
    yield from settings_of(annotation.__annotations__.get("__pydantic_extra__"), prefix)
    for name, field in annotation.model_fields.items():
        yield from list(settings_of(field.annotation, f"{prefix}{name}.")) or [
            (prefix + name, field)
        ]


def call(name, function):
    signature = inspect.signature(function)
    arguments = [
        each.replace(
            annotation=each.empty, default=each.empty if each.default is each.empty else ...
        )
        for each in signature.parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    text = str(inspect.Signature(arguments)).replace("Ellipsis", "…")
    return f"{'async ' * inspect.iscoroutinefunction(function)}{name}{text}"


def attributes(owner):
    """The public ones that its methods assign."""
    for node in ast.walk(ast.parse(inspect.getsource(owner))):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()) if not name.startswith("_"):
                yield name


def members(name, value):
    if inspect.isfunction(value):
        yield call(name, value)
        return
    yield name
    if not inspect.isclass(value) or not value.__module__.startswith("karada_"):
        return
    if issubclass(value, BaseModel):
        yield from (f"{name}.{field}" for field in value.model_fields)
    elif issubclass(value, enum.Enum):
        yield from (f"{name}.{member.name}" for member in value)
    elif dataclasses.is_dataclass(value):
        fields = [each.name for each in dataclasses.fields(value) if not each.name.startswith("_")]
        yield f"{name} has {', '.join(fields)}"
    elif name.rpartition(".")[2] in MADE_BY_USERS:
        yield call(name, value.__init__)
    for owner in (each for each in value.__mro__ if each.__module__.startswith("karada_")):
        yield from (f"{name}.{each}" for each in attributes(owner))
        for attribute, member in vars(owner).items():
            if not attribute.startswith(("_", "model_post_init")):
                if inspect.isfunction(member):
                    yield call(f"{name}.{attribute}", member)
                elif isinstance(member, property | functools.cached_property):
                    yield f"{name}.{attribute}"


def shape(annotation, prefix="", seen=()):
    """The dotted name of each field, however deep."""
    if not (inspect.isclass(annotation) and issubclass(annotation, BaseModel)):
        for inner in get_args(annotation):
            yield from shape(inner, prefix, seen)
    elif annotation not in seen:
        for name, field in annotation.model_fields.items():
            if prefix or name != "type":
                yield prefix + name
                yield from shape(field.annotation, f"{prefix}{name}.", (*seen, annotation))


def lines():
    for name in MODULES:
        module = importlib.import_module(name)
        for export in module.__all__:
            yield from (
                f"python {line}" for line in members(f"{name}.{export}", getattr(module, export))
            )
    yield from (f"python {line}" for line in members("ctx.assets", Assets))
    yield from (f"hook {call(name, spec)}" for name, spec in HOOKS.items())
    yield from (f"plugin {name}" for name in installed())
    tables = {"": Config} | {f"plugins.{name}.": model for name, model in settings_models().items()}
    for prefix, model in tables.items():
        for key, field in settings_of(model, prefix):
            yield f"setting {key}{' (required)' * field.is_required()}"
    for entry in entry_points(group="karada.commands"):
        yield f"command {entry.name}"
        yield from (f"command {entry.name} {each.opts[0]}" for each in entry.load().params)

    with tempfile.TemporaryDirectory() as folder:
        plugins = {"enable": ["proxy", "mcp", "metrics"], "proxy": {"base_url": "http://127.0.0.1"}}
        node = create_app({"server": {"data_dir": folder}, "plugins": plugins})
    for route in node.routes:
        name = f"route {route.path} {'|'.join(route.methods) or '*'}"
        yield f"{name} {route.access}"
        yield from (f"{name} takes {field}" for field in shape(route.body))
        yield from (f"{name} gives {field}" for field in shape(route.returns))
    senders = [
        (each.model, each.access if each.handle else "server") for each in node._sessions.messages
    ]
    for model, sender in [*senders, *((model, "server") for model in wire.SERVER_MESSAGES)]:
        name = f"message {model.model_fields['type'].default} from {sender}"
        yield from (name, *(f"{name}: {field}" for field in shape(model)))


def surface():
    return sorted(set(lines()))


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join([*surface(), ""]), "utf-8")
