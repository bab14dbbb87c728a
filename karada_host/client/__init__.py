"""A body for an agent that lives in another process.

    with Client().turn() as turn:
        turn.say(my_agent(question))

If Karada is down, hung or refuses, the agent goes on: the call logs why and returns `False`.
Importing this loads only the standard library.
"""

from karada_host.client._async import AsyncAudioStream, AsyncClient, AsyncReply, AsyncTurn
from karada_host.client._sync import AudioStream, Client, Reply, Turn

__all__ = [
    "AsyncAudioStream",
    "AsyncClient",
    "AsyncReply",
    "AsyncTurn",
    "AudioStream",
    "Client",
    "Reply",
    "Turn",
]
