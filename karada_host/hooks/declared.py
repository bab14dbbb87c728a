"""`ctx.hooks`: calling the hooks that plugins declare."""

import asyncio
import inspect
import logging
from typing import Any

from karada_host.config.clock import Clock
from karada_host.config.logs import report
from karada_host.errors import unknown
from karada_host.hooks.call_queue import TIMEOUT_S, within
from karada_host.hooks.manager import Implementation, PluginManager, Spec

log = logging.getLogger("karada")


class HookImplementation:
    """One plugin's implementation of a hook. Awaiting a call to it raises what the plugin does."""

    def __init__(self, spec: Spec, implementation: Implementation, clock: Clock) -> None:
        self.plugin = implementation.plugin
        self._spec, self._implementation, self._clock = spec, implementation, clock

    async def __call__(self, **arguments: object) -> Any:
        """The plugin's answer. It raises `TimeoutError` if that takes over 10 s."""
        answer = self._implementation(**self._spec.complete(arguments))
        if not inspect.isawaitable(answer):
            return answer
        return await within(self._clock, TIMEOUT_S, answer)


class Hook:
    """A hook that a plugin has declared."""

    def __init__(self, spec: Spec, implementations: list[HookImplementation]) -> None:
        self.implementations = tuple(implementations)
        """In the order of calling, for a caller that chains them or must know of a failure."""
        self._spec = spec

    async def __call__(self, **arguments: object) -> Any:
        """The list of answers that are not `None`, or with `firstresult` the first of them.

        Plugins are called one after another, the strongest first. One that fails, or takes over
        10 s, is logged and passed over.
        """
        self._spec.complete(arguments)  # a wrong call is the caller's fault, and raises
        answers = []
        for implementation in self.implementations:
            try:
                answer = await implementation(**arguments)
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
                report(log, f"plugin {implementation.plugin}: {self._spec.name}", error)
                continue
            if answer is not None:
                if self._spec.firstresult:
                    return answer
                answers.append(answer)
        return None if self._spec.firstresult else answers


class Hooks:
    """Each hook that an enabled plugin declares is an attribute of this."""

    def __init__(self, plugins: PluginManager, clock: Clock) -> None:
        self._plugins = plugins
        for name, spec in plugins.specs.items():
            if spec.declared_by:
                each = [HookImplementation(spec, impl, clock) for impl in plugins.of(name)[::-1]]
                setattr(self, name, Hook(spec, each))

    def __getattr__(self, name: str) -> Hook:
        cause = unknown("hook", name, vars(self).keys() - {"_plugins"})
        raise AttributeError(f"{cause}. No enabled plugin declares it in karada_hookspecs")


def manager_of(hooks: Hooks) -> PluginManager:
    """The running plugins, for `karada_host.admin`."""
    return hooks._plugins
