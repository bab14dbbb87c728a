"""All that programs may rely on, a line each. It reads any version through its public names.

A line that ends in parentheses is a call, and one with `requires` lists what a program must supply.
Every other line only has to be there.
"""

import ast
import dataclasses
import enum
import functools
import importlib
import inspect
import pkgutil
import tempfile
from importlib.metadata import entry_points
from typing import get_args, get_type_hints

from pydantic import BaseModel

import karada_plugins
from karada_host import Config, Form, Host, hookimpl, hookspecs, visit, wire

MADE_BY_USERS = {"AsyncClient", "Client", "Host", "KaradaError", "ManualClock", "Performance"}
MADE_BY_USERS |= {"Clock", "TagParser", "TestHost", "Viewer"}


def public_modules():
    """Those of the core, the contracts, and each module of the kit that has an `__all__`."""
    names = [
        "karada_host",
        *(f"karada_host.{each}" for each in ("admin", "client", "files", "link")),
    ]
    names += ["karada_host.testing", "karada_host.wire", "karada_plugins.contracts"]
    kit = pkgutil.iter_modules([f"{karada_plugins.__path__[0]}/kit"], "karada_plugins.kit.")
    names += ["karada_plugins.contracts.bots", *(each.name for each in kit)]
    modules = (importlib.import_module(name) for name in names if importlib.util.find_spec(name))
    return [module for module in modules if hasattr(module, "__all__")]


def hooks():
    modules = [hookspecs]
    if importlib.util.find_spec(shared := "karada_plugins.contracts.hookspecs"):
        modules.append(importlib.import_module(shared))
    specs = (spec for module in modules for spec in vars(module).values())
    return {spec.__name__: spec for spec in specs if hasattr(spec, "karada_spec")}


@functools.cache
def settings_models():
    loaded = ((entry.name, entry.load()) for entry in entry_points(group="karada"))
    plugins = {name: each() if inspect.isclass(each) else each for name, each in loaded}
    return {
        name: plugin.karada_settings()
        for name, plugin in plugins.items()
        if hasattr(plugin, "karada_settings")
    }


class _Probe:
    @hookimpl
    def karada_routes(self, ctx):
        self.ctx = ctx


@functools.cache
def context():
    """A plugin's `ctx`, in a host with every plugin that has had routes since the first release."""
    plugins = {"enable": ["proxy", "mcp", "metrics"], "proxy": {"base_url": "http://127.0.0.1"}}
    with tempfile.TemporaryDirectory() as folder:
        Host(
            {"server": {"data_dir": folder}, "plugins": plugins}, plugins={"probe": (p := _Probe())}
        )
    return p.ctx


def handed_out():
    """The classes that programs meet without importing them, by how they come to one."""
    ctx = context()
    assets, greet = type(ctx.assets), ctx.server.state("greet")
    return {
        "ctx.assets": assets,
        "ctx.assets.manifest[]": get_args(get_type_hints(assets.manifest)["return"])[1],
        "ctx.assets.problems[]": get_args(get_type_hints(assets.problems.fget)["return"])[0],
        "Skin.model": type(ctx.server.skin.model),
        "Clip.sections": type(greet.clips[0].sections),
        "Form.file": get_type_hints(Form.file)["return"],
        "visit": get_type_hints(visit)["return"],
    }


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
    text = str(inspect.Signature(arguments)).replace("Ellipsis", "...")
    return f"{'async ' * inspect.iscoroutinefunction(function)}{name}{text}"


def attributes(owner):
    """The public ones that its methods assign."""
    for node in ast.walk(ast.parse(inspect.getsource(owner))):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()) if not name.startswith("_"):
                yield name


def requires(name, names):
    return f"{name} requires {', '.join(sorted(names)) or 'nothing'}"


def members(name, value):
    if inspect.isfunction(value):
        yield call(name, value)
        return
    yield name
    if not inspect.isclass(value) or not value.__module__.startswith("karada_"):
        return
    if issubclass(value, BaseModel):
        yield from (f"{name}.{field}" for field in value.model_fields)
        yield requires(
            name, (key for key, each in value.model_fields.items() if each.is_required())
        )
    elif issubclass(value, enum.Enum):
        yield from (f"{name}.{member.name}" for member in value)
    elif dataclasses.is_dataclass(value):
        yield from (
            f"{name}.{each.name}" for each in dataclasses.fields(value) if each.name[0] != "_"
        )
        if name.startswith("karada_"):
            yield call(name, value.__init__)
    elif name.rpartition(".")[2] in MADE_BY_USERS and "__init__" in vars(value):
        yield call(name, value.__init__)
    own = []
    for owner in (each for each in value.__mro__ if each.__module__.startswith("karada_")):
        own += attributes(owner)
        if not issubclass(value, BaseModel):
            own += (each for each in inspect.get_annotations(owner) if each[0] != "_")
        for attribute, member in vars(owner).items():
            if not attribute.startswith(("_", "model_post_init")):
                if inspect.isfunction(member):
                    own.append(call(attribute, member))
                elif isinstance(member, property | functools.cached_property):
                    own.append(attribute)
    for each in own:
        yield f"{'async ' * each.startswith('async ')}{name}.{each.removeprefix('async ')}"
    if getattr(value, "_is_protocol", False):  # its providers must take every argument of it
        yield requires(name, (each.replace(",", "") for each in own))
    elif inspect.isabstract(value):
        yield requires(name, value.__abstractmethods__)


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


def required_fields(name, model):
    fields = model.model_fields.items() if model else ()
    return requires(name, (key for key, field in fields if field.is_required()))


def python_lines():
    for module in public_modules():
        for export in module.__all__:
            yield from members(f"{module.__name__}.{export}", getattr(module, export))
    for name, kind in handed_out().items():
        yield from members(name, kind)


def lines():
    yield from (f"python {line}" for line in python_lines())
    yield from (f"hook {call(name, spec)}" for name, spec in hooks().items())
    yield from (f"plugin {name}" for name in entry_points(group="karada").names)
    tables = {"": Config} | {f"plugins.{name}.": model for name, model in settings_models().items()}
    for prefix, model in tables.items():
        settings = dict(settings_of(model, prefix))
        yield from (f"setting {key}" for key in settings)
        yield required_fields(f"setting {prefix}*", model)
    for entry in entry_points(group="karada.commands"):
        name, parameters = f"command {entry.name}", entry.load().params
        yield from (f"{name} {flag}" for p in parameters for flag in (*p.opts, *p.secondary_opts))
        yield requires(name, (each.name for each in parameters if each.required))

    for route in context().routes:
        for method in route.methods or "*":
            name = f"route {route.path} {method}"
            yield from (f"{name} {route.access}", required_fields(name, route.body))
            yield from (f"{name} takes {field}" for field in shape(route.body))
            yield from (f"{name} gives {field}" for field in shape(route.returns))
    senders = [(m.model, m.access if m.handle else "server") for m in context().messages]
    for model, sender in [*senders, *((model, "server") for model in wire.SERVER_MESSAGES)]:
        name = f"message {model.model_fields['type'].default} from {sender}"
        yield name if sender == "server" else required_fields(name, model)
        yield from (f"{name}: {field}" for field in shape(model))


def surface():
    return sorted(set(lines()))
