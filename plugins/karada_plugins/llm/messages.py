"""What the model is told: who it is, what its body can do, and the conversation."""

from karada_host import KaradaStateServer
from karada_plugins.contracts import Cue, Prompt
from karada_plugins.kit.tags import known_cues
from karada_plugins.llm.settings import Settings

Messages = list[dict[str, str]]

MANNER = "Answer briefly and conversationally, in the language that you are addressed in."
MOST_TAUGHT = 40
"""Of each kind of tag. A skin with hundreds of clips must not fill the model's context."""


def compose(prompt: Prompt, settings: Settings, remembered: int, system_role: bool) -> Messages:
    """The messages with the last `remembered` exchanges. The roles alternate, from the user."""
    messages = []
    for exchange in prompt.history[len(prompt.history) - remembered :]:
        messages.append(_from_user(exchange.text, exchange.author))
        messages.append({"role": "assistant", "content": exchange.reply})
    messages.append(_from_user(prompt.text, prompt.author))
    if not (briefing := _briefing(prompt.server, settings)):
        return messages
    if system_role:
        return [{"role": "system", "content": briefing}, *messages]
    messages[0]["content"] = f"{briefing}\n\n{messages[0]['content']}"
    return messages


def _from_user(text: str, author: str | None) -> dict[str, str]:
    """Few local servers read the `name` field, so the author goes into the text."""
    return {"role": "user", "content": f"{' '.join(author.split())}: {text}" if author else text}


def _briefing(server: KaradaStateServer, settings: Settings) -> str:
    character = settings.system_prompt
    if character is None:
        persona = server.skin.persona
        name, description = persona.get("name") or server.skin.name, persona.get("description")
        character = " ".join(filter(None, (f"You are {name}.", description, MANNER)))
    return f"{character}\n\n{_lesson(server) if settings.teach_tags else ''}".strip()


def _lesson(server: KaradaStateServer) -> str:
    cues = known_cues(server)
    expressions = [cue for cue in cues if cue.kind == "expression"][:MOST_TAUGHT]
    gestures = [cue for cue in cues if cue.kind == "gesture"][:MOST_TAUGHT]
    lines = [
        "You have an animated body. Move it with tags, each just before the words that it goes "
        "with. Nobody sees the tags. Use one or two in a reply, and only these.",
        "Expressions: " + ", ".join(f"{c} ({cues[c]})" if cues[c] else str(c) for c in expressions),
        f"A weaker one: {Cue('expression', expressions[0].name, 0.5)}. Back to rest: [em]",
    ]
    if gestures:
        lines.append(f"Gestures: {', '.join(map(str, gestures))}")
    return "\n".join(lines)
