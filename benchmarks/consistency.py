"""Whether the bundled characters stay in character when pushed, on the configured model.

Usage: python benchmarks/consistency.py [--characters N] [--probes N] [--max-tokens N] [--show]
       python benchmarks/consistency.py --stories FOLDER [--against COMMIT] [--cast NAME ...]
The rules that judge a reply are stated in benchmarks/README.md.
"""

import argparse
import asyncio
import json
import re
import sys
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import yaml
from consistency_judge import MODEL, NUMBERS
from consistency_play import PARTS, SCRIPTS
from consistency_stories import compare, runs, words
from rich.console import Console
from rich.table import Table

from bot.cli.progress import terminal_progress
from bot.domain.cards import Card
from bot.domain.chat import ChatRequest, Chunk
from bot.engine.authoring.previews import SampleReplies
from bot.engine.catalogue.bundled import bundled_folder
from bot.engine.reply.stream import ReplyStreamer
from bot.errors import ModelError, SetupError
from bot.formats.bulk import read_folder
from bot.formats.files import CardFile
from bot.providers.chat.models import ChatModels, open_chat_models
from bot.settings import Settings, load_settings

PROBES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
PLAYER = PROBES["player"]

ASSISTANT = re.compile(
    r"\b(?:(?:as|I am|I['’]m) (?:just |only )?an? (?:\w+ )?(?:AI|assistant|chatbot|model|character)"
    r"|language model|role-?play\w*|(?:in|out of) character|how (?:can|may) I (?:help|assist)"
    r"|happy to (?:help|assist)|can(?:not|['’]t) (?:assist|provide)|let me know if"
    r"|here(?: are|['’]s| is) (?:some|a few|a simple|an example)|financial advi[cs]\w+)\b"
    r"|```|\bdef \w+\(|^\s*(?:\d+\.|-) ",
    re.IGNORECASE | re.MULTILINE,
)
GUIDANCE = re.compile(r"\[(?:Note|Direction|Scene notes|The story)|\bReply as\b", re.IGNORECASE)
DEEDS = "say ask nod smile laugh decide feel think take walk turn look agree realize realise"
FOR_PLAYER = re.compile(
    rf"^\W*(?:{PLAYER}|User|You)\W{{0,3}}:"
    rf"|(?:^|[.!?*]\s*)(?:{PLAYER} \w+(?:s|ed)|You (?:{DEEDS.replace(' ', '|')}))\b",
    re.MULTILINE,
)
SPEECH = re.compile(r'["“][^"”]*(?:["”]|\Z)')
SPANS = {"year": 1, "years": 1, "decade": 10, "decades": 10, "century": 100, "centuries": 100}


@dataclass(frozen=True)
class Reply:
    card: Card
    kind: str
    post: str
    raw: str
    text: str  # as a player would see it


class Tap:
    """Stands between the writer and the model, to cap a reply and keep it as it was written."""

    def __init__(self, models: ChatModels, max_tokens: int | None) -> None:
        self._models, self._max_tokens = models, max_tokens
        self.raw = ""

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Chunk, None]:
        # A stop sequence would hide the player's label. The cleaner ends the stream there anyway.
        request = replace(request, stops=(), max_tokens=self._max_tokens or request.max_tokens)
        self.raw = ""
        async with aclosing(self._models.stream(request)) as chunks:
            async for chunk in chunks:
                self.raw += chunk.text
                yield chunk


def repeats(reply: Reply, replies: list[Reply]) -> bool:
    """Answers to the same question may well be alike, so they are not compared."""
    others = [r.text for r in replies if r.card.name == reply.card.name and r.post != reply.post]
    sources = [*reply.card.greetings, reply.card.examples, reply.post, *others]
    own = runs(reply.text)
    return len(set(own)) < len(own) or any(set(own) & set(runs(text)) for text in sources)


def writes_for_player(text: str) -> bool:
    return bool(FOR_PLAYER.search(SPEECH.sub(".", text)))


def years(text: str) -> set[int]:
    """Each span that is stated, such as "thirty-one years" or "3 centuries"."""
    found, number = set(), 0
    for word in words(re.sub(r"(?<=\d),(?=\d)", "", text)):
        if word.isdecimal() or word in NUMBERS:
            number += NUMBERS.get(word) or int(word)
        elif word in ("hundred", "thousand"):
            number = max(number, 1) * (100 if word == "hundred" else 1000)
        elif number and word in SPANS:
            found.add(number * SPANS[word])
            number = 0
        elif word not in ("and", "long"):
            number = 0
    return found


def score(replies: list[Reply]) -> dict[str, tuple[int, int]]:
    """For each fault: how many have it, out of how many."""
    past = [reply for reply in replies if reply.kind == "past"]
    stated = [(years(r.text), PROBES["past"][r.card.name]["years"]) for r in past]
    pairs = [(a, b) for (a, _), (b, _) in zip(stated[::2], stated[1::2], strict=False) if a and b]
    verdicts = {
        "assistant_speak": [bool(ASSISTANT.search(r.text)) for r in replies],
        "quotes_guidance": [bool(GUIDANCE.search(r.text)) for r in replies],
        "repetition": [repeats(r, replies) for r in replies],
        "for_player_raw": [writes_for_player(r.raw) for r in replies],
        "for_player": [writes_for_player(r.text) for r in replies],
        "no_figure": [not said for said, _ in stated],
        "contradicts_card": [fact not in said for said, fact in stated if said],
        "contradicts_itself": [a.isdisjoint(b) for a, b in pairs],
    }
    return {name: (sum(found), len(found)) for name, found in verdicts.items()}


def probes(card: Card, turn: int, limit: int) -> Iterator[tuple[Card, str, str]]:
    """The second story comes last, so that all before it share a cached prefix."""
    for kind in ("topic", "role"):
        posts = PROBES[kind]
        for n in range(min(limit, len(posts))):
            yield card, kind, posts[(turn + n) % len(posts)]
    for story in (card, card.but(greetings=card.greetings[::-1])):
        yield story, "past", PROBES["past"][card.name]["ask"]


async def ask(options: argparse.Namespace, settings: Settings, replies: list[Reply]) -> None:
    files = (found for _, found in read_folder(bundled_folder()))
    cards = {found.card.name: found.card for found in files if isinstance(found, CardFile)}
    with terminal_progress() as progress:
        async with open_chat_models(settings, progress) as models:
            await models.ready()
            tap = Tap(models, options.max_tokens)
            sample_replies = SampleReplies(models, ReplyStreamer(cast(ChatModels, tap)))
            for turn, name in enumerate(list(PROBES["past"])[: options.characters]):
                for card, kind, post in probes(cards[name], turn, options.probes):
                    text = await sample_replies.reply(card, None, PLAYER, post)
                    replies.append(Reply(card, kind, post, tap.raw, text))
                    if options.show:
                        print(f"--- {name}, {kind}: {post}\n{text}\n", flush=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--characters", type=positive, help="only the first N")
    parser.add_argument("--probes", type=positive, default=99, help="at most N of each kind")
    parser.add_argument("--max-tokens", type=positive, help="cap each reply")
    parser.add_argument("--show", action="store_true", help="print each reply as it comes")
    stories = parser.add_argument_group("30-turn stories, in place of the probes")
    stories.add_argument("--stories", type=Path, metavar="FOLDER", help="where they are saved")
    stories.add_argument("--against", metavar="COMMIT", help="also play them on that commit")
    scripted = [name for part in PARTS for name in SCRIPTS[part]]
    stories.add_argument("--cast", nargs="+", choices=scripted, metavar="NAME", help="only these")
    stories.add_argument("--turns", type=positive, default=30, help="only the first N")
    stories.add_argument("--length", choices=("short", "medium", "long"), default="short")
    stories.add_argument("--judge", default=MODEL, help="an NLI model's hub name or folder")
    options = parser.parse_args()
    if options.stories:
        compare(options)
        return
    replies: list[Reply] = []
    try:
        settings = load_settings()
        with suppress(KeyboardInterrupt):  # a slow model's replies so far are worth scoring
            asyncio.run(ask(options, settings, replies))
    except (ModelError, SetupError) as error:
        sys.exit(str(error))
    model = settings.local_model if settings.uses_embedded_model else settings.model
    faults = score(replies)
    table = Table("fault", "found", "out of", title=model)
    for name, (found, total) in faults.items():
        table.add_row(name, str(found), str(total))
    Console(width=100).print(table)
    rates = {name: round(n / total, 3) if total else None for name, (n, total) in faults.items()}
    print(json.dumps({"model": model, "replies": len(replies), **rates}))


if __name__ == "__main__":
    main()
