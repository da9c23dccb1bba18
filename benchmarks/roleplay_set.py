"""Reads the roleplay set in `roleplay/`. It is model-written and model-labelled."""

from dataclasses import dataclass
from pathlib import Path

import yaml
from recall_support import Story

from bot.domain.turns import Kind, Turn, TurnContent

FOLDER = Path(__file__).with_name("roleplay")
_FILLER = yaml.safe_load((FOLDER / "filler.yaml").read_bytes())
# What the character said last, where a probe does not say.
_LEAD_INS = (
    '*A nod, and a long look that gives nothing away.* "Well. There it is."',
    '"Hm," *is all the answer that you get for now.*',
    '*There is a short silence, not an unfriendly one.* "Go on, then."',
)


@dataclass(frozen=True)
class Probe:
    kind: str  # direct, oblique, changed or none
    says: str
    after: str
    evidence: frozenset[int]  # indexes of lines
    outdated: frozenset[int]


@dataclass(frozen=True)
class Script:
    split: str
    player: str
    character: str
    lines: list[TurnContent]
    probes: list[Probe]

    def scene(self, story: Story, probe: Probe) -> list[Turn]:
        after = TurnContent(Kind.REPLY, self.character, probe.after, self.lines[-1].at)
        return story.scene(probe.says, self.player, after)


def read() -> list[Script]:
    return [_script(file) for file in sorted(FOLDER.glob("*.yaml")) if file.stem != "filler"]


def _script(file: Path) -> Script:
    written = yaml.safe_load(file.read_bytes())
    telling = list(written["turns"].items())
    exchanges = [telling[at : at + 2] for at in range(0, len(telling), 2)]
    voices = [(Kind.POST, written["player"]), (Kind.REPLY, written["character"])]
    lines: list[TurnContent] = []
    places = {}
    for number, exchange in enumerate(exchanges):
        filler = [(None, text) for pair in _FILLER[number :: len(exchanges)] for text in pair]
        for label, text in exchange + filler:
            places[label] = len(lines)
            day = 86400 * (number // 3)
            lines.append(TurnContent(*voices[len(lines) % 2], text, 1.7e9 + day + 60 * len(lines)))
    probes = [
        Probe(
            probe["kind"],
            probe["says"],
            probe.get("after", _LEAD_INS[number % len(_LEAD_INS)]),
            frozenset(places[label] for label in probe.get("evidence", ())),
            frozenset(places[label] for label in probe.get("outdated", ())),
        )
        for number, probe in enumerate(written["probes"])
    ]
    return Script(written["split"], written["player"], written["character"], lines, probes)
