import json

import pytest

from karada_host.body.claims import Claim
from karada_host.body.commands import Play
from karada_host.body.machine import Machine
from karada_host.errors import KaradaError
from tests.support.skins import PLAIN


@pytest.fixture
async def thinking(dressed):
    """A machine in which `someone` thinks, and the set of the owners that live."""
    library = (await dressed(PLAIN))._library
    living = {"someone"}
    look = library.look("Mika")
    machine = Machine("a", library.repertoire, look, 101, seed="s", alive=living.__contains__)
    machine.handle(Play(Claim("c", "think", 10, "test", owner="someone")), 101)
    return machine, living


def test_it_ends_a_context_whose_owner_is_gone(thinking):
    machine, living = thinking
    assert (machine.tick(110), machine.next_deadline()) == ([], 120)
    living.clear()
    machine.tick(120)
    assert (machine.view().playback.state, machine.next_deadline()) == ("idle", None)


def test_it_forces_idle_where_no_context_explains_what_shows(thinking):
    machine, _ = thinking
    machine.restore(json.dumps(json.loads(machine.dump()) | {"claims": []}))
    (event,) = machine.tick(110)
    assert (event.change.playback.state, event.change.unexplained) == ("idle", True)


def test_a_dump_in_a_later_format_is_refused_by_name(thinking):
    with pytest.raises(KaradaError, match="format 99"):
        thinking[0].restore('{"version": 99}')
