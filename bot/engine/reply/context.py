"""Gathers all that a story knows at one turn, and has the prompt built from it."""

import asyncio
import io
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from PIL import Image

from bot.domain.chatter import Overheard
from bot.domain.memories import Telling
from bot.domain.messages import MAX_PICTURES, Download
from bot.domain.presets import Preset
from bot.domain.realms import Actor
from bot.domain.safety.filter import FilterRules
from bot.domain.setups import Character, Setup
from bot.domain.story_settings import StorySettings
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Kind, Turn, TurnContent, next_turn
from bot.engine.catalogue.versions import Versions
from bot.engine.memories.select import memories_for, recallable, tokens_for
from bot.engine.presets.library import PresetLibrary, RealmPresets, of_realm
from bot.engine.reply.card_facts import card_facts
from bot.engine.reply.lore_by_meaning import with_lore_meant
from bot.engine.reply.old_whispers import old_whispers
from bot.engine.safety.ratings import Ratings
from bot.engine.state.records import Records
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.engine.writing_first.occasions import Occasions
from bot.errors import BadFile
from bot.formats.images import read_picture
from bot.prompt.builder import build_prompt
from bot.prompt.layout import Layout, lay_out
from bot.prompt.state import describe_state
from bot.prompt.story import Knowledge, Prompt, Story
from bot.providers.chat.models import ChatModels
from bot.recall.service import Recall
from bot.store import inbox, personas, reactions, turns, whispers
from bot.store.db.interface import Database, Reader
from bot.tasks import ReplyPriority

PICTURES_WITHIN = 6  # turns; an older picture is only told of

LONGEST_WINDOW = 400  # turns
WINDOW_BLOCK = 100
SCENE_TURNS = 4  # what recall is asked about
PASSAGE_TOKENS = 50  # of a short one, so that enough are found to fill their share
LEAST_PASSAGES = 8


async def fetch_pictures(downloads: Mapping[int, Download]) -> dict[int, bytes]:
    """Those that can be had and read. The post's words tell of the others all the same."""
    jpegs = {}
    for attachment_id, download in islice(downloads.items(), MAX_PICTURES):
        if data := await download():
            with suppress(BadFile):
                jpegs[attachment_id] = await asyncio.to_thread(_small_jpeg, data)
    return jpegs


async def with_enclosures(tx: Reader, timeline_id: int, story: Story, *, sees: bool) -> Story:
    """Only what the character was there for: a reply does not repeat a secret to a newcomer."""
    if story.settings.is_chat:
        story = replace(story, reactions=await reactions.of_timeline(tx, timeline_id))
    said = story.conversation
    posts = [turn.id for turn in said if turn.by_player]
    quoted = {
        post_id: turn
        for post_id, turn in (await inbox.quoted(tx, timeline_id, posts)).items()
        if story.in_channel or story.setup.witnessed(story.character_id, turn.depth)
    }
    latest = [turn.id for turn in said[-PICTURES_WITHIN:]]
    pictures = await inbox.latest_pictures(tx, latest, MAX_PICTURES) if sees else []
    if sees and story.overheard and posts:
        pictures = [*((posts[-1], each) for each in story.overheard.pictures), *pictures]
        del pictures[MAX_PICTURES:]
    if story.whispered is not None and (before := story.turns[0].depth):
        older = await whispers.of_character(tx, timeline_id, story.character_id, 0, before - 1)
        story = replace(story, whispered=[*story.whispered, *older]) if older else story
    return replace(story, quoted=quoted, pictures=pictures) if quoted or pictures else story


def _as_told(timeline: Timeline, setup: Setup) -> StorySettings:
    """Among other players, the time would say where the owner lives. A channel's is for all."""
    settings = timeline.settings.but(style=timeline.settings.told_as)
    alone = [each.user_id for each in setup.players] == [timeline.owner_id]
    return settings if alone or timeline.binding else settings.for_others()


def _small_jpeg(data: bytes) -> bytes:
    with Image.open(io.BytesIO(read_picture(data))) as small:
        picture = Image.new("RGBA", small.size, "white")
        picture.alpha_composite(small.convert("RGBA"))
    out = io.BytesIO()
    picture.convert("RGB").save(out, "JPEG", quality=85)
    return out.getvalue()


def speaker_for(setup: Setup, pending: PendingReply) -> Character:
    return next(filter(None, map(setup.character, pending.speakers)), setup.cast[0])


class PromptContext:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        recall: Recall,
        models: ChatModels,
        presets: PresetLibrary,
        ratings: Ratings,
        surface: Surface,
        priority: ReplyPriority,
    ) -> None:
        self._surface = surface
        self._priority = priority
        self._db = db
        self._ratings = ratings
        self._versions = versions
        self._recall = recall
        self._models = models
        self._presets = presets
        self.records = Records(db, versions, surface)
        self._occasions = Occasions(db, surface)

    async def prompt(
        self,
        timeline: Timeline,
        pending: PendingReply,
        rules: FilterRules | None = None,
        *,
        aloud: bool = False,
        whispers: bool = False,
        overheard: Overheard | None = None,
    ) -> Prompt:
        """A caller that also filters the reply gives the `rules` that it will filter by.

        `whispers` is only for a prompt that goes to the model as this character, and to no person.
        """
        with self._priority.making_a_prompt():
            story = await self._story(timeline, pending, rules, aloud, whispers, overheard)
            return await self._build(timeline, story)

    async def private_prompt(
        self, timeline: Timeline, whisper: Turn, rules: FilterRules, hint: str
    ) -> Prompt:
        """For the answer to a whisper, as the story stood then."""
        then = replace(timeline, head_id=whisper.id, depth=whisper.depth)
        pending = PendingReply(speakers=(whisper.character_id or 0,), hint=hint)
        story = await self._story(then, pending, rules, whispers=True)
        return await self._build(then, replace(story, privately=True))

    async def prompt_shown_to(
        self, timeline: Timeline, pending: PendingReply, actor: Actor
    ) -> Prompt:
        """Without other players' memories and relationships."""
        return await self._build(timeline, await self._story(timeline, pending), actor)

    async def prompt_about(self, timeline: Timeline, actor: Actor, question: str) -> Prompt:
        """As if the question had been posted, so that what bears on it is recalled.

        It too has no other player's memories or relationships.
        """
        story = await self._story(timeline, PendingReply())
        asked = next_turn(
            story.head, TurnContent(Kind.POST, actor.name, question, story.now, actor.user_id)
        )
        return await self._build(timeline, replace(story, turns=[*story.turns, asked]), actor)

    async def preset_of(self, timeline: Timeline) -> Preset:
        """The one in force for its first character."""
        setup = await self._db.reading(setup_of, timeline)
        card = (await self._versions.load_character(setup, setup.cast[0])).card
        here = await self._db.reading(of_realm, timeline.realm)
        return (await self._presets.choose(here, card, timeline.settings.preset)).preset

    async def _build(self, timeline: Timeline, story: Story, reader: Actor | None = None) -> Prompt:
        known = await recallable(
            self._db, self._surface, timeline, story.setup, story.character_id, story.head.depth
        )
        if known:
            story = replace(story, memory_tokens=tokens_for(known))
        layout = lay_out(story) if story.is_light else await asyncio.to_thread(lay_out, story)
        knowledge = await self._knowledge(timeline, story, layout, known, reader)
        return build_prompt(story, layout, knowledge)

    async def _story(
        self,
        timeline: Timeline,
        pending: PendingReply,
        rules: FilterRules | None = None,
        aloud: bool = False,
        whispers: bool = False,
        overheard: Overheard | None = None,
    ) -> Story:
        setup, path, presets_here = await self._db.reading(_window, timeline, pending)
        character = speaker_for(setup, pending)
        loaded = await self._versions.load_character(setup, character)
        chosen = await self._presets.choose(presets_here, loaded.card, timeline.settings.preset)
        limits = await self._models.limits(chosen.model)
        records = await self.records.at(timeline, setup, path[-1].depth, character.id)
        story = Story(
            character_id=character.id,
            card=loaded.card,
            world=loaded.world,
            lore=loaded.lore,
            setup=setup,
            settings=_as_told(timeline, setup),
            turns=path,
            now=time.time(),
            context_tokens=limits.context,
            spare_tokens=limits.spare,
            preset=chosen.preset.for_speech() if aloud else chosen.preset,
            own_preset=chosen.by_story,
            model=chosen.model,
            retake=pending.retake,
            hint=pending.hint,
            aloud=aloud,
            rules=rules or (await self._ratings.of_story(timeline, setup)).rules,
            state=records.state,
            earlier=records.earlier,
            binding=timeline.binding,
            overheard=overheard,
            whispered=[t for each in records.earlier for t in each.whispers] if whispers else None,
        )
        story = await self._occasions.with_notes(timeline, story, pending.reason)
        story = await self._db.reading(with_enclosures, timeline.id, story, sees=limits.sees)
        return await with_lore_meant(self._recall, loaded, story)

    async def _knowledge(
        self,
        timeline: Timeline,
        story: Story,
        layout: Layout,
        known: Sequence[Telling],
        reader: Actor | None,
    ) -> Knowledge:
        if reader:
            known = [each for each in known if each.owner.user_id == reader.user_id]
        scene, before = story.conversation[-SCENE_TURNS:], layout.carried.window_start
        stays = story.setup.stays_known(story.character_id)
        spans = [
            range(each.first, before if each.last is None else each.last + 1) for each in stays
        ]
        most = max(LEAST_PASSAGES, layout.shares.recalled // PASSAGE_TOKENS)
        recalled = await self._recall.find(timeline, scene, before, most, spans, known)
        # The spans spare the ranking what cannot be used. This, and not the index, is the rule.
        recalled = [p for p in recalled if story.setup.witnessed(story.character_id, p.depth)]
        if reader:
            own = tuple(each for each in story.setup.players if each.user_id == reader.user_id)
            story = replace(story, setup=story.setup.but(players=own))
        state, unspoken = describe_state(story, layout.shares.state)
        summaries = await self.records.summaries(timeline, story, layout)
        reminders = await memories_for(self._db, self._recall, timeline, story, layout, known)
        small = await self._models.is_embedded(story.model)
        facts = await card_facts(self._recall, story, layout) if small else []
        whispered = await old_whispers(story, before, scene)
        return Knowledge(recalled, reminders, summaries, state, unspoken, facts, whispered)


async def _window(
    tx: Reader, timeline: Timeline, pending: PendingReply
) -> tuple[Setup, list[Turn], RealmPresets]:
    depth = timeline.depth - pending.retake
    head = await turns.get(tx, timeline.head_id)
    if pending.retake and head.parent_id:
        head = await turns.get(tx, head.parent_id)
    # The cap moves in blocks too, or it would change the prefix on every turn.
    floor = max(0, depth - LONGEST_WINDOW + WINDOW_BLOCK) // WINDOW_BLOCK * WINDOW_BLOCK
    first = max(head.carried.window_start, floor)
    path = [*await turns.on_path(tx, timeline.id, first, depth - 1), head]
    setup = await setup_of(tx, timeline)  # a reply has the setup of its parent
    # Boundaries are never rewound: the persona's present ones bind every story.
    for player in setup.players:
        for persona in player.personas:
            if present := await personas.get(tx, persona.id):
                now = persona.but(boundaries=present.boundaries, proxy=present.proxy)
                setup = setup.with_persona_updated(player.user_id, now)
    return setup, path, await of_realm(tx, timeline.realm)
