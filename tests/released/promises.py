"""Whether today's surface keeps the promises of a release's. Additions are free."""

import ast
import re
from inspect import Parameter, signature

_CALL = re.compile(r"([^(]+)(\(.*\))")


def broken(promised, present):
    """The lines of `promised` that a program could no longer rely on."""
    today = dict(map(_split, present))
    return [line for line in promised if not _kept(*_split(line), today)]


def _split(line):
    subject, found, needs = line.partition(" requires ")
    if found:
        return subject + found, set(needs.split(", ")) - {"nothing"}
    if call := _CALL.fullmatch(line):
        return f"{call[1]}(", call[2]
    return line, None


def _kept(subject, old, today):
    if subject not in today:
        return False
    if isinstance(old, set):
        return today[subject] <= old
    if old is None:
        return True
    before, now = _parameters(old), _parameters(today[subject])
    if subject.startswith("hook "):  # the host calls it, and a plugin names only what it wants
        return before.keys() <= now.keys()
    return _takes_every_old_call(before, now)


def _parameters(text):
    scope = {}
    exec(compile(ast.parse(f"def call{text}: ..."), "<surface>", "exec"), scope)
    return signature(scope["call"]).parameters


def _takes_every_old_call(before, now):
    def positional(parameters):
        return [name for name, each in parameters.items() if each.kind < Parameter.VAR_POSITIONAL]

    def required(parameters):
        variadic = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
        given = (each for each in parameters.values() if each.kind not in variadic)
        return {each.name for each in given if each.default is each.empty}

    return (
        before.keys() <= now.keys()
        and positional(now)[: len(positional(before))] == positional(before)
        and required(now) <= required(before)
        and all(
            now[name].kind in (each.kind, each.POSITIONAL_OR_KEYWORD)
            for name, each in before.items()
        )
    )
