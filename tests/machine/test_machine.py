"""A story's invariants, held against a naive model of the story.

To add rules or invariants, write a subclass of `Base` in a file of its own and list it in
`Machine`. Calls into the engine go in driver.py. For a longer search, which also shrinks what it
finds: MACHINE_STORIES=200 MACHINE_SEED=2 pytest -s tests/machine
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.machine.knowing import Knowing
from tests.machine.picturing import Picturing
from tests.machine.playing import Playing
from tests.machine.prompting import Prompting
from tests.machine.state_updates import StateUpdates

LONG_RUN = int(os.environ.get("MACHINE_STORIES", 0))
SETTINGS = settings(
    stateful_step_count=40,
    deadline=None,
    database=None,
    phases=[Phase.generate, Phase.shrink] if LONG_RUN else [Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
# A run that never came to one of these would prove little.
SITUATIONS = (
    "a trim",
    "a prefix kept after a trim",
    "a lore timer",
    "a relationship that moved",
    "a condensed summary",
    "a prompt with summaries",
    "a prompt with recalled turns",
    "a prompt with state",
    "a picture",
    "a picture of a moment that was undone",
)


def is_brief(database):
    """PostgreSQL plays only the first stories, which need not come to every situation."""
    return database == "postgresql" and not LONG_RUN


def play(machine, database, stories, **changes):
    count = LONG_RUN or (3 if is_brief(database) else stories)
    run_state_machine_as_test(machine, settings=settings(SETTINGS, max_examples=count, **changes))


@seed(int(os.environ.get("MACHINE_SEED", 1)))
class Machine(Playing, Picturing, StateUpdates, Knowing, Prompting):
    pass


@pytest.mark.timeout(0 if LONG_RUN else 600)
def test_the_invariants_hold(either_database):
    play(Machine, either_database, 8)
    print(dict(Machine.met))
    if not is_brief(either_database):
        assert not [situation for situation in SITUATIONS if not Machine.met[situation]]
