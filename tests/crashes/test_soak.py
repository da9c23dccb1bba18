"""The soak's short form, and proof that its oracle can fail."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.soak_judge import Seen, Written, judge
from bot.store.db.open import FILE_NAME

SOAK = Path(__file__).parents[2] / "benchmarks" / "soak.py"


@pytest.mark.skipif(sys.platform != "linux", reason="it fills the disk with prlimit")
def test_a_short_soak_is_clean():
    command = [sys.executable, SOAK, "--messages", "120", "--kills", "3", "--tables", "5"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout.splitlines()[-1])
    assert (result["messages"], result["kills"], result["full disks"]) == (120, 3, 1)


async def test_the_oracle_names_each_fault(server):
    thread = await server.play()
    await server.exchange(thread, "post1", "It is reply0.")
    await server.exchange(thread, "post2", "It is reply1.")
    words = [each.content for each in thread.messages if each.webhook_id]
    seen = Seen(thread.id, [1, 2], words, [2], 1)
    written = {n: Written(f"It is reply{n}.", frozenset([n + 1])) for n in (0, 1)}
    path = server.settings.data_dir / FILE_NAME

    def faults(sql="", answers=written, **changes):
        copy = path.with_name("copy.db")
        with closing(sqlite3.connect(path)) as db, closing(sqlite3.connect(copy)) as damaged:
            db.backup(damaged)
            damaged.executescript(sql)
        return set(judge(copy, [replace(seen, **changes)], answers))

    assert faults() == set()
    assert faults(sent=[1, 2, 3]) == {"lost"}
    assert faults(words=[words[0], "It is", *words[1:]], buttons=[3]) == {"wrong on screen"}
    assert faults(words=[*words, words[-1]], buttons=[3]) == {"wrong on screen"}
    assert faults(buttons=[1, 2]) == {"stale buttons"}
    assert faults(title_cards=2) == {"extra title cards"}
    assert faults(answers={**written, 1: Written("It is reply1.", frozenset())}) == {"unanswered"}
    assert faults(answers={**written, 1: replace(written[1], text="More.")}) == {"not whole"}
    assert "doubled" in faults("UPDATE turns SET text = 'post1' WHERE text = 'post2'")
    assert "out of order" in faults("UPDATE turns SET text = 'post3' WHERE text = 'post1'")
    assert "answered twice" in faults("UPDATE turns SET kind = 'change' WHERE text = 'post2'")
    assert faults("UPDATE inbox SET timeline_id = 1") == {"database"}
