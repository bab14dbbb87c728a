"""What the `cluster` plugin offers to plugins that keep data of their own."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ClusterRedis:
    """The Redis that all the nodes share. Start each key with `name`, and then the plugin's."""

    url: str = field(repr=False)
    name: str
