"""How often the choice of who answers matches who really spoke next, in transcripts of play.

    python benchmarks/speakers.py FILE

FILE is JSON: episodes by name, each a list of [speaker, text]. Every line is taken in turn as a
player's post, with the other speakers as the cast. Only lines that address nobody are counted.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from bot.domain.exchanges import Exchanges
from bot.domain.speakers import Contender, choose_speakers, is_addressed
from bot.domain.turns import Kind, Turn, TurnContent, first_turn, next_turn
from bot.engine.turns import RECENT

LEAST_LINES = 20  # fewer, and the label is a chorus such as "ALL", or a voice off


def as_path(lines: Sequence[tuple[int, str]], player: int) -> list[Turn]:
    path: list[Turn] = []
    for speaker, text in lines:
        content = TurnContent(Kind.REPLY, "", text, 0, character_id=speaker)
        if speaker == player:
            content = TurnContent(Kind.POST, "", text, 0, author_id=player)
        path.append(next_turn(path[-1], content) if path else first_turn(1, 1, content))
    return path


def guesses(episode: Sequence[Sequence[str]]) -> Iterator[dict[str, float]]:
    counts = Counter(speaker for speaker, _ in episode)
    ids = {name: n for n, name in enumerate(counts, 1) if counts[name] >= LEAST_LINES}
    names = {n: [name.title()] for name, n in ids.items()}
    lines = [(ids[speaker], text) for speaker, text in episode if speaker in ids]
    paths = {player: as_path(lines, player) for player in names}
    for at, ((player, text), (answerer, _)) in enumerate(pairwise(lines)):
        path = paths[player][max(at - RECENT, 0) : at + 1]
        lately = [turn.character_id for turn in reversed(path) if turn.by_character]
        others = {n: name for n, name in names.items() if n != player}
        cast = [
            Contender(n, name, quiet_for=lately.index(n) if n in lately else len(lately))
            for n, name in others.items()
        ]
        if answerer == player or is_addressed(cast, [(text, None)]):
            continue
        partners = Exchanges(path, others, {player: names[player]}).partners(path[-1:])
        yield {
            "chance": 1 / len(cast),
            "a volunteer": choose_speakers(cast, [], at)[0] == answerer,
            "the exchange": choose_speakers(cast, [], at, partners)[0] == answerer,
        }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    episodes = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    found = [each for episode in episodes.values() for each in guesses(episode)]
    shares = {rule: round(sum(each[rule] for each in found) / len(found), 3) for rule in found[0]}
    for rule, share in shares.items():
        print(f"{rule:<14}{share:.1%}")
    print(json.dumps({"lines": len(found), **shares}))
