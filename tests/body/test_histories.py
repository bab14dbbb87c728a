"""Random histories, checked against a few lines that restate the rules."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from karada_host import Turn
from karada_host.body import codec
from karada_host.testing import TestHost
from tests.support.skins import SECTIONS, model, write

FILES = {
    "model.vrm": model(),
    "animations/idle/A.glb": 4,
    "animations/idle/B.glb": 3,
    "animations/idle/happy/C.glb": 3,
    "animations/think/Think.glb": 3,
    "animations/think/Think.glb.json": SECTIONS,
    "animations/write/Write.glb": 2,
    "animations/write/Done.glb": 1,
    "animations/write/Done.glb.json": {"play_once": True},
    "animations/talk.glb": 2,
    "animations/talk_var1.glb": 1,
    "animations/talk_var2.glb": 1.5,
    "animations/greet.glb": 2,
    "animations/bow.glb": 3,
    "animations/bow.glb.json": {"intro": {"end_frame": 30}, "outro": {"start_frame": 30}},
}
_folder = tempfile.TemporaryDirectory()
SKINS = Path(_folder.name)
write(SKINS / "Mika", FILES)

states = st.sampled_from(["idle", "write", "talk", "think", "greet", "bow"])
ids = st.sampled_from(["a", "b", "c"])
options = st.fixed_dictionaries(
    {},
    optional={
        "context_id": ids,
        "priority": st.integers(0, 12),
        "loop": st.booleans(),
        "wait": st.booleans(),
        "gesture": st.booleans(),
        "ttl_s": st.sampled_from([0, 1, 20]),
    },
)


def picture(messages):
    """What a viewer has on screen after these messages."""
    shown = {}
    for message in messages:
        match message["type"]:
            case "vrm_animation":
                started = message["animation_state"]["timing"]["started_at"]
                keys = "file", "state", "loop", "descriptor", "animation_id", "play_section"
                shown["animation"] = started, *(message.get(key) for key in keys)
            case "vrm_model":
                shown["model"] = message["url"], message["hash"]
            case "vrm_face":
                shown["face"] = message["values"]
            case "vrm_expression_set":
                shown["expression"] = message["name"], message["intensity"]
            case "vrm_expression_clear":
                del shown["expression"]
    return shown


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop = asyncio.new_event_loop()
        self.run = self.loop.run_until_complete
        off = ["websocket", "rest", "viewer", "uploads", "chat", "speech"]
        config = {
            "server": {"data_dir": SKINS / ".data"},
            "skins": {"dir": SKINS, "active": "Mika", "watch": False},
            "plugins": {"disable": off},
        }
        self.host = self.run(TestHost(config, {}).__aenter__())
        self.server, self.avatar = self.host.server, self.host.server._runner
        self.witness, self.socket = self.host.viewer(), self.host.viewer()
        self.blocks = []

        # The follower sees nothing but events, as text. The twin is restored from dumps, and
        # from then on is given the same commands.
        machine = self.avatar._machine
        self.follower, self.twin = (self.avatar._new_machine(machine.view().look) for _ in range(2))
        for copy in (self.follower, self.twin):
            copy.restore(machine.dump())
        handle, tick = machine.handle, machine.tick

        def compare(events, twins):
            assert events == twins
            for event in codec.decode_events(codec.encode_events(events) or "[]"):
                self.follower.ledger.follow(event)
            return events

        def handle_both(command, now):
            outcome, events = handle(command, now)
            sent = codec.decode_command(codec.encode(command))
            return outcome, compare(events, self.twin.handle(sent, now)[1])

        machine.handle = handle_both
        machine.tick = lambda now: compare(tick(now), self.twin.tick(now))

    @rule(state=states, options=options)
    def play(self, state, options):
        self.run(self.server.play_animation(state, **options))

    @rule(state=states, options=options)
    def play_on_a_socket(self, state, options):
        self.run(self.socket.session.play(state, **options))

    @rule(data=st.data())
    def stop(self, data):
        live = [each.context_id for each in self.server.get_contexts()]
        index = data.draw(st.integers(0, 3))
        self.run(self.server.stop_animation((live[index:] or ["nobody"])[0]))

    @rule()
    def disconnect(self):
        self.run(self.call(self.socket.session.close))
        assert not any(each.source == "socket" for each in self.server.get_contexts())
        self.socket = self.host.viewer()

    @rule(speech=st.booleans(), hint=st.none() | states)
    def open_a_turn_or_speech(self, speech, hint):
        block, hints = AsyncExitStack(), hint and {"generating": hint}
        opened = self.server.speech() if speech else self.server.turn(states=hints)
        self.blocks.append((block, self.run(block.enter_async_context(opened))))

    @precondition(lambda self: self.blocks)
    @rule(index=st.integers(0, 5), phase=st.sampled_from(["generating", "speaking", None]))
    def advance_or_close(self, index, phase):
        block, turn = self.blocks[index % len(self.blocks)]
        if isinstance(turn, Turn) and phase:
            self.run(turn.advance(phase))
        else:
            self.run(block.aclose())
            self.blocks.remove((block, turn))

    @rule(seconds=st.sampled_from([0.1, 0.5, 1, 2, 4, 11, 45]))
    def pass_time(self, seconds):
        self.run(self.host.clock.advance(seconds))

    @rule()
    def report_the_end(self):
        self.run(self.server.report_finished(self.witness.of("vrm_animation")[-1]["animation_id"]))

    @rule(happy=st.sampled_from([0, 0.9]), expression=st.sampled_from(["grin", "wink"]))
    def emote(self, happy, expression):
        self.run(self.server.set_face_values({"happy": happy}))
        self.run(self.server.set_expression(expression))

    @rule()
    def dump_and_restore(self):
        dump, seen = self.avatar.ledger.dump(), len(self.witness.messages)
        self.twin = self.avatar._new_machine(self.twin.view().look)
        for machine in (self.twin, self.avatar._machine):
            machine.restore(dump)
        self.avatar.broadcaster.catch_up(self.avatar.ledger)
        assert self.avatar.ledger.dump() == self.twin.dump() == dump
        assert len(self.witness.messages) == seen

    @invariant()
    def the_highest_claim_shows_once_any_outro_is_over(self):
        claims, playback = list(self.avatar.ledger.claims), self.avatar.ledger.scene.playback
        speaking = any(claim.speech for claim in claims)

        def rank(claim):
            hushed = speaking and claim.turn and claim.state == "think"
            return (4 if hushed else claim.priority) + claim.gesture / 2, claim.order

        top = max((claim for claim in claims if claim.state != "idle"), key=rank, default=None)
        if playback.ending:
            assert self.host.clock.now() < playback.until <= playback.started_at + 2
        else:
            assert self.witness.states[-1] == (top.state if top else "idle")
            assert playback.claim == (top and top.id)

    @invariant()
    def a_late_joiner_has_what_a_viewer_from_the_start_has(self):
        late = self.host.viewer()
        late.session.close()
        assert picture(late.messages) == picture(self.witness.messages)

    @invariant()
    def a_follower_is_the_same_body(self):
        assert self.follower.dump() == self.avatar.ledger.dump()

    def teardown(self):
        try:
            live = self.witness.messages[
                self.witness.messages.index(self.witness.of("state_full")[0]) :
            ]
            numbers = [message["seq"] for message in live]
            assert numbers == sorted(set(numbers))
            for block, _ in self.blocks:
                self.run(block.aclose())
            for context in self.server.get_contexts():
                self.run(self.server.stop_animation(context.context_id))
            self.run(self.host.clock.advance(2))
            assert (self.witness.states[-1], self.server.get_contexts()) == ("idle", [])
        finally:
            self.run(self.host.__aexit__())
            self.loop.close()

    async def call(self, function):
        function()


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=120, stateful_step_count=40)
