"""From folders and registrations to a repertoire: which states exist, and whose clips they get."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from karada_host.body.clips import Clip, Kind
from karada_host.body.repertoire import IDLE, AnimationState, Plan, Repertoire, Routine, State, fold
from karada_host.library.folders import ClipIndex

DEFAULT_PRIORITY = 4
BUILT_IN_PRIORITIES = {"idle": 0, "write": 3, "talk": 5, "think": 10}
BUILT_IN_ALIASES = {"writing": "write", "talking": "talk", "thinking": "think"}
EMOTIONS = frozenset(
    (
        *("happy", "angry", "sad", "relaxed", "surprised", "neutral", "joy", "fun", "sorrow"),
        *("fear", "disgust", "love", "calm", "curious", "playful", "warm_concern", "protective"),
        *("focused", "encouraging", "reassuring", "apologetic", "tired", "reflective"),
    )
)
"""VRM's, SyntH's and AICO's."""

Planner = Callable[[str, Sequence[Clip], bool], Plan | None]
"""Given a state, its clips and whether they go in order: how they take turns."""

ByEmotion = dict[str | None, list[Clip]]


class Override(BaseModel, extra="forbid"):
    """Clips for a state, by file name."""

    loop: list[str] = []
    post: list[str] = []
    other: list[str] = []
    sequential: bool = False

    def names(self) -> list[tuple[Kind, str]]:
        lists: dict[Kind, list[str]] = {"loop": self.loop, "other": self.other, "post": self.post}
        return [(kind, name) for kind, names in lists.items() for name in names]


@dataclass
class Registry:
    """What plugins, the config and callers have said about states. The last word stands."""

    priorities: dict[str, int] = field(default_factory=BUILT_IN_PRIORITIES.copy)
    aliases: dict[str, str] = field(default_factory=BUILT_IN_ALIASES.copy)
    overrides: dict[str, Override] = field(default_factory=dict)

    def resolve(self, name: str) -> str:
        name = fold(name)
        return name if name in self.priorities else self.aliases.get(name, name)

    def set_priority(self, state: str, priority: int) -> None:
        self.priorities[self.resolve(state)] = priority

    def add_aliases(self, mapping: Mapping[str, Iterable[str]]) -> None:
        for state, aliases in mapping.items():
            self.aliases |= {fold(alias): self.resolve(state) for alias in aliases}

    def set_override(self, state: str, override: Override) -> None:
        self.overrides[self.resolve(state)] = override


def build_repertoire(
    registry: Registry,
    temporary: Sequence[ClipIndex],
    places: Sequence[ClipIndex],
    planner: Planner,
    warn: Callable[[str], None],
    emotions: Iterable[str] = (),
) -> Repertoire:
    """`temporary` comes first, then the overrides, then `places`, each in order.

    `emotions` are the persona's own, which with `EMOTIONS` name the subfolders that are no state.
    """
    places = _fallback_clips_last(places, registry)
    overrides = ClipIndex("override")
    for name, override in registry.overrides.items():
        if clips := _find(name, override, places, registry, warn):
            overrides.clips[name] = {None: clips}
    sources = [(s.label, _by_state(s, registry)) for s in (*temporary, overrides, *places)]
    parents = _add_subfolder_states(sources, registry, EMOTIONS | set(map(fold, emotions)))

    aliases: dict[str, list[str]] = {}
    for alias in registry.aliases:
        if (name := registry.resolve(alias)) != alias:
            aliases.setdefault(name, []).append(alias)
    for name, parent in parents.items():
        if not name.startswith(f"{parent}/"):
            aliases.setdefault(name, []).append(f"{parent}/{name}")
    found = (name for _, states in sources for name in states)
    names = dict.fromkeys([*registry.priorities, *aliases, *registry.overrides, *found])

    states: dict[str, State] = {}
    for name in names:  # idle is first
        offers = [(label, held[name]) for label, held in sources if name in held]
        routines: dict[str | None, Routine] = {}
        for emotion in {None, *(emotion for _, held in offers for emotion in held)}:
            if clips := _first(offers, emotion)[1]:
                loops = parents.get(name, name) in tuple(AnimationState)
                listed = registry.overrides.get(name)
                routines[emotion] = _routine(name, clips, listed, planner, loops)
            else:
                stand_in = Plan(states[IDLE].plan.clips[:1])
                routines[emotion] = Routine(stand_in, name in BUILT_IN_PRIORITIES)
        label, clips = _first(offers, None)
        inherited = registry.priorities.get(parents.get(name, name), DEFAULT_PRIORITY)
        priority = registry.priorities.get(name, inherited)
        known_as = tuple(aliases.get(name, ()))
        states[name] = State(name, priority, known_as, tuple(clips), label, routines)
    return Repertoire(list(states.values()))


def _add_subfolder_states(
    sources: list[tuple[str, dict[str, ByEmotion]]], registry: Registry, emotions: frozenset[str]
) -> dict[str, str]:
    """Makes a state of each subfolder that is no emotion, and returns the parent of each.

    `walk/turn_left` is `turn_left`, unless that could mean something else. A state that has no
    clip of its own anywhere plays those of its first such subfolder.
    """
    found = [
        (states, parent, folder, clips)
        for _, states in sources
        for parent, by_folder in states.items()
        for folder, clips in by_folder.items()
        if folder is not None and folder not in emotions
    ]
    uses = Counter(folder for _, folder in {(parent, folder) for _, parent, folder, _ in found})
    taken = {*registry.aliases, *(name for _, states in sources for name in states)}
    supplied = {name for _, states in sources for name, held in states.items() if None in held}
    parents = {}
    for states, parent, folder, clips in found:
        name = folder if uses[folder] == 1 and folder not in taken else f"{parent}/{folder}"
        states[name], parents[name] = {None: clips}, parent
        if parent not in supplied:
            states[parent].setdefault(None, clips)
    return parents


def _fallback_clips_last(places: Sequence[ClipIndex], registry: Registry) -> list[ClipIndex]:
    """Moves clips whose descriptor says `fallback` behind all others, and drops those whose name
    is an alias or another clip's state. So a new built-in clip takes over nothing of a user's.
    """

    def part(index: ClipIndex, fallback: bool, taken: set[str]) -> ClipIndex:
        kept: dict[str, ByEmotion] = {}
        for name, by_emotion in index.clips.items():
            if fallback and (name in taken or registry.resolve(name) != name):
                continue
            for emotion, clips in by_emotion.items():
                for clip in clips:
                    if ((clip.descriptor or {}).get("fallback") is True) == fallback:
                        kept.setdefault(name, {}).setdefault(emotion, []).append(clip)
        return replace(index, clips=kept)

    ordinary = [part(index, False, set()) for index in places]
    taken = {registry.resolve(name) for index in ordinary for name in index.clips}
    return [*ordinary, *(part(index, True, taken) for index in places)]


def _first(offers: list[tuple[str, ByEmotion]], emotion: str | None) -> tuple[str, list[Clip]]:
    for label, held in offers:
        if clips := held.get(emotion) or held.get(None):
            return label, clips
    return "the idle clip", []


def _by_state(index: ClipIndex, registry: Registry) -> dict[str, ByEmotion]:
    """An index's clips, with those under an alias, or in `walk/walk`, moved to their state."""
    states: dict[str, ByEmotion] = {}
    for name, by_emotion in index.clips.items():
        state = registry.resolve(name)
        for folder, clips in by_emotion.items():
            emotion = None if folder and registry.resolve(folder) == state else folder
            states.setdefault(state, {}).setdefault(emotion, []).extend(clips)
    return states


def _find(
    state: str,
    override: Override,
    places: Sequence[ClipIndex],
    registry: Registry,
    warn: Callable[[str], None],
) -> list[Clip]:
    """An override's clips: from the first place that has each, and its state's folder first."""
    by_name: dict[str, Clip] = {}
    for index in places:
        for name in sorted(index.clips, key=lambda name: registry.resolve(name) != state):
            for clip in (clip for clips in index.clips[name].values() for clip in clips):
                by_name.setdefault(fold(clip.name), clip)
                by_name.setdefault(fold(clip.name.rpartition(".")[0]), clip)
    found = []
    for kind, name in override.names():
        if fold(name) in by_name:
            found.append(replace(by_name[fold(name)], listed_as=kind))
        else:
            warn(f"the override for {state} names {name!r}, which {places[0].label} cannot find")
    return found


def _routine(
    state: str, clips: list[Clip], override: Override | None, planner: Planner, loops: bool
) -> Routine:
    """Every clip gets a way to play. `loops` is whether the state does, where nothing else says."""
    # A variation plays once anyway, so `play_once` must not make a `post` clip of it.
    post = [clip for clip in clips if clip.kind == "post" and not clip.variation_of]
    main = [clip for clip in clips if clip.kind != "post" or clip.variation_of]
    if all(clip.variation_of for clip in main):
        main, post = clips, []
    bases = [clip for clip in main if not clip.variation_of] or main
    varied = len(bases) < len(main)
    loops = loops or varied
    sequential = override.sequential if override else False
    if state == IDLE:  # it never ends, so its one-shots play between its loops
        main, post = [*main, *post], []
    elif not any(clip.loops(None, loops) for clip in bases):
        # No loop will end or vary, so all the clips take turns as one-shots.
        post = [clip for clip in post if clip.listed_as]
        main = bases = [clip for clip in clips if clip not in post]
        if varied:
            return Routine(Plan(main, sequential=sequential), False, post)
    plan = planner(state, main, sequential or state == IDLE) or Plan(bases, sequential=sequential)
    return Routine(plan, loops, post)
