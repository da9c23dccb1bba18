"""Who may do what. Everyone who is not named in a row must be refused."""

import json

from tests.cogs.cards import card, lorebook, picture, zipped
from tests.cogs.rights.rows import button, command, confirmation, control, form, menu
from tests.cogs.rights.world import (
    ABROAD,
    ADMIN,
    BLOCKED,
    LOCAL,
    MODERATOR,
    OUTSIDER,
    OWNER,
    PLAYER,
    PRIVATE,
    STRANGER,
    message_with_button,
    press,
)

THE_OWNER, THE_ADMIN = frozenset({OWNER}), frozenset({ADMIN})
PLAYERS = THE_OWNER | {PLAYER}
REWINDERS = PLAYERS | {MODERATOR}
OVERSEERS = THE_OWNER | {MODERATOR}
STAFF = THE_ADMIN | {MODERATOR}
MEMBERS = PLAYERS | STAFF | {STRANGER, OUTSIDER}
# From their own server they reach only their own, which every row checks.
ANY_ADMIN, WELCOME = THE_ADMIN | {ABROAD}, MEMBERS | {ABROAD}
EVERYONE = WELCOME | {BLOCKED}

CHAT = [{"user_name": "Ann", "character_name": "Maud"}, {"name": "Maud", "mes": "Well?"}]
CHAT_FILE = ("chat.jsonl", "\n".join(map(json.dumps, CHAT)).encode())


def owner_does(name, /, **options):
    return lambda world: world.server.do(world.thread, name, **options)


def chooses_a_voice(world, person, place, _):
    custom_id = f"gr:draft-voice-choose:{world.draft}"
    panel = message_with_button(place, custom_id)
    options = [{"label": "John", "value": "piper:en_US-john-medium"}]
    select = {"type": 3, "custom_id": custom_id, "options": options}
    panel.write({"components": [{"type": 1, "components": [select]}]}, (), 0)
    return press(person, panel, custom_id, options[0]["value"])


async def pell_is_a_members(world):
    async with world.server.engine.db.write() as tx:
        await tx.run("UPDATE entries SET owner_id = 1 WHERE id = ?", world.pell)


def owner_speaks(world):
    return world.server.exchange(world.thread, "One more thing.")


async def owner_takes_back_a_post(world):
    await owner_speaks(world)
    await world.server.do(world.thread, "undo")


async def many_checkpoints(world):
    for number in range(15):
        await world.server.do(world.thread, "checkpoint save", name=f"moment {number}")


async def many_stories_and_one_closed(world):
    for _ in range(9):
        thread = await world.server.play()
    await thread.lock()


def has_another_persona(world):
    return world.by(OWNER, "persona create", name="Other", description="Tall.")


async def long_draft(world):
    tome = card("Tome", "A long tale. " * 2000)
    await world.by(ADMIN, "character install", file=tome)
    await world.by(ADMIN, "character edit", name="Tome", tags="long")


KEY = {"API key": "sk-simulated-model-key", "Model": "sim-model"}
PRESET = ("Terse.json", json.dumps({"main_prompt": f"Be terse in {LOCAL}."}).encode())
HOT_PRESET = ("Hot.json", json.dumps({"temp": 1.5, "rep_pen": 1}).encode())


def has_a_preset(world):
    return world.by(ADMIN, "preset install", file=PRESET)


def enters_a_key(role, name):
    async def enter(world):
        person = world.people[role]
        await person.submit((await person.command(world.channel, name)).modal, KEY)

    return enter


async def model_drafts(world):
    model = world.server.model
    usual = model.answerer
    model.answerer = lambda asked: "I wave." if "next post" in asked.text else usual(asked)


async def chooses_another_language(world, person, place, _):
    panel = (await person.command(place, "story settings", pace="natural")).message
    return await person.choose(panel, "Another language…")


ANOTHER_LANGUAGE = command("story settings", THE_OWNER).but(act=chooses_another_language)


def named(*rows):
    return [row.but(named=True) for row in rows]


def at(place, *rows):
    return [row.but(at=place) for row in rows]


STEERING = [
    command("ooc", PLAYERS, text="skip to the morning"),
    command("ooc", PLAYERS, text="where are we?"),
    command("ooc", PLAYERS, text="It always rains.", standing=True),
    command("notes list", PLAYERS),
    command("notes remove", PLAYERS, note="1").but(
        given=owner_does("ooc", text="It always rains.", standing=True)
    ),
    command("continue", PLAYERS),
    command("roll", PLAYERS, dice="d6"),
    command("pause", REWINDERS),
    command("retry", REWINDERS),
    command("retry", OVERSEERS).but(given=owner_speaks),
    command("undo", REWINDERS),
    command("undo", OVERSEERS).but(given=owner_speaks),
    command("redo", REWINDERS).but(given=owner_does("undo")),
    command("redo", OVERSEERS).but(given=owner_takes_back_a_post),
    button("retake", REWINDERS, "head"),
    button("take", REWINDERS, "head", -1),
    button("undo", REWINDERS, "head"),
    button("continue", PLAYERS, "head"),
    button("stop-writing-first", REWINDERS).but(
        given=owner_does("story settings", writes_first="on")
    ),
    button("try-again", PLAYERS, "head", 1, 0),
    command("cast list", PLAYERS),
    command("cast add", PLAYERS, character="Maud"),
    command("cast speak", PLAYERS, character="Pell"),
    command("cast remove", PLAYERS, character="Maud").but(
        given=owner_does("cast add", character="Maud")
    ),
    command("checkpoint save", PLAYERS, name="now"),
    command("checkpoint list", REWINDERS),
    command("checkpoint restore", REWINDERS, name="middle"),
    command("checkpoint restore", OVERSEERS, name="start"),
    command("checkpoint branch", PLAYERS, name="start"),
    command("checkpoint delete", PLAYERS, name="end"),
    command("checkpoint delete", THE_OWNER, name="start"),
    menu("Branch from here", PLAYERS, "owners_reply"),
    menu("Rewind to here", REWINDERS, "owners_reply"),
    menu("Edit reply", REWINDERS, "reply"),
    menu("Edit reply", OVERSEERS, "owners_reply"),
]


def player_whispers_to(name):
    async def whisper(world):
        await world.server.do(world.thread, "whisper", by=world.people[PLAYER], to=name, text="Hm.")

    return whisper


def last_whisper(world):
    return world.value("SELECT MAX(id) FROM turns")


async def reads_the_whisper(world, person, place, _):
    if place is world.abroad:
        return await button("whisper-read", PLAYERS).act(world, person, place, _)
    return await person.click(world.thread.messages[-1], "Read")


THE_PLAYER = frozenset({PLAYER})
TO_PELL, TO_OWNER = player_whispers_to("Pell"), player_whispers_to("Alice")
WHISPERS = [
    command("whisper", PLAYERS, to="Pell", text="Psst."),
    command("whispers", MEMBERS).but(given=TO_OWNER),
    button("whisper-read", PLAYERS).but(given=TO_OWNER, act=reads_the_whisper),
    ANSWERING := button("whisper-back", PLAYERS, last_whisper).but(given=TO_OWNER, named=True),
    form("ui.whispers.whisper_back", PLAYER, ANSWERING, **{"Your whisper": "Psst."}),
    button("whisper-report", PLAYERS, last_whisper).but(given=TO_OWNER),
    button("whisper-retake", THE_PLAYER, last_whisper).but(given=TO_PELL, named=True),
    button("whisper-undo", REWINDERS, last_whisper).but(given=TO_PELL),
]

STORIES = [
    command("story status", PLAYERS),
    command("story recap", PLAYERS),
    command("story map", PLAYERS),
    command("story lorebook", PLAYERS),
    command("story lorebook", PLAYERS, file=lorebook("Diary")),
    command("story set", PLAYERS, field="location", value="The quay"),
    SETTINGS_PANEL := command("story settings", PLAYERS),
    control("SettingsPanel", OWNER, SETTINGS_PANEL, "Story"),
    form("ui.story_settings._chosen", OWNER, ANOTHER_LANGUAGE, Language="Welsh"),
    DRAFTS := command("suggest", PLAYERS).but(given=model_drafts),
    control("DraftsPanel.again", PLAYER, DRAFTS, "Try again"),
    control("DraftsPanel.again", PLAYER, DRAFTS, "Post").but(detail="Post"),
    form("commands.suggest._edit", PLAYER, control("", PLAYER, DRAFTS, "Edit")),
    button("greeting", THE_OWNER, 0).but(moot=THE_OWNER),  # play has begun there
    command("story settings", THE_OWNER, joining="open"),
    command("story settings", THE_OWNER, writes_first="on"),
    # Voice is off in this world, which only those with the right get far enough to be told.
    command("story settings", THE_OWNER, read_aloud="on").but(moot=THE_OWNER),
    command("voice say", PLAYERS).but(moot=PLAYERS),
    command("picture", PLAYERS),
    command("voice call", PLAYERS).but(moot=PLAYERS),
    command("voice hangup", EVERYONE).but(moot=EVERYONE),  # its rights are tried in a real call
    command("voice consent", EVERYONE),
    button("hear-me", WELCOME, 1),
    button("hear-me", EVERYONE, 0),
    command("story prompt", THE_OWNER).but(shows=LOCAL),
    command("story upgrade", THE_OWNER),
    button("upgrade", THE_OWNER),
    command("story invite", THE_OWNER, user=lambda world: world.newcomer),
    command("story join", MEMBERS).but(moot=PLAYERS),
    button("join", MEMBERS).but(moot=PLAYERS),
    button("admit", THE_OWNER, lambda world: world.asker.id, 1),
    button("admit", THE_OWNER, lambda world: world.asker.id, 0),
    command("story leave", REWINDERS).but(moot={MODERATOR}),
    command("story leave", OVERSEERS, user=lambda world: world.people[BLOCKED]),
    command("story leave", OVERSEERS, user=lambda world: world.people[OWNER]),
    command("story delete", THE_OWNER),
    command("story export", PLAYERS).but(shows=LOCAL),
    *named(
        command("story delete", THE_OWNER, story=lambda world: str(world.story)),
        command("story export", THE_OWNER, story=lambda world: str(world.story)),
    ),
    *at(
        "channel",
        command("story list", WELCOME),
        command("story import", WELCOME, file=CHAT_FILE),
        command("characters", WELCOME),
        command("play", WELCOME, character="Maud"),
        command("play", MEMBERS, character="Pell"),
        *named(command("play", THE_OWNER, character="Maud", persona="Mask")),
        button("play-character", MEMBERS, "pell"),
        button("sequel", THE_OWNER, "story"),
    ),
    *at(
        "bound",
        command("cast add", STAFF, character="Maud"),
        command("ooc", STAFF, text="It always rains.", standing=True),
        command("story settings", THE_ADMIN, language="French"),
        button("chat", THE_ADMIN, "bound_story"),
        command("story settings", THE_ADMIN, writes_first="on"),
        button("stop-writing-first", STAFF),
        command("admin unbind", ANY_ADMIN).but(moot={ABROAD}),
    ),
]


def a_memory(world):
    return str(world.memory)


PERSONAL = [
    *at(
        "channel",
        command("help", EVERYONE),
        command("usage", EVERYONE),
        command("safety", EVERYONE, break_minutes=30),
        button("age", EVERYONE, 0),
        command("privacy policy", EVERYONE),
        command("privacy export", EVERYONE).but(shows=PRIVATE),
        command("privacy erase", EVERYONE),
        command("privacy optout", EVERYONE),
        menu("Report", EVERYONE, "chatter"),
        command("persona create", WELCOME, name="Other", description="Tall."),
        command("persona list", WELCOME).but(shows=PRIVATE),
        command("memory list", WELCOME).but(shows=PRIVATE),
        command("memory review", WELCOME).but(shows=PRIVATE),
        command("memory search", WELCOME, query="ferret").but(shows=PRIVATE),
        command("memory add", WELCOME, text="I hum.", character="Maud"),
        command("memory mode", WELCOME, mode="auto"),
        menu("Remember this", WELCOME, "chatter"),
        button("keep-memories", WELCOME, "pell").but(shows=PRIVATE),
        button("review-memories", WELCOME, "pell").but(shows=PRIVATE),
        *named(
            command("persona edit", THE_OWNER, name="Mask", description="Short."),
            command("persona use", THE_OWNER, name="Mask"),
            command("persona delete", THE_OWNER, name="Mask"),
            command("memory edit", THE_OWNER, memory=a_memory, text="Alice hums."),
            command("memory pin", THE_OWNER, memory=a_memory),
            command("memory forget", THE_OWNER, memory=a_memory),
            command("memory forget", THE_OWNER, character="Pell"),
        ),
    ),
    command("memory add", PLAYERS, text="I hum.").but(moot=WELCOME - PLAYERS),
    command("memory mode", PLAYERS, share_here=True),
    button("use-memories", PLAYERS, lambda world: world.thread.id, 0),
]

RUNNING = at(
    "channel",
    command("admin settings", ANY_ADMIN),
    command("admin settings", ANY_ADMIN, rating="mature"),
    command("admin bind", ANY_ADMIN, character="Maud"),
    command("admin reports", ANY_ADMIN),
    command("admin block", ANY_ADMIN, user=lambda world: world.newcomer),
    command("admin unblock", ANY_ADMIN).but(shows=LOCAL),
    command("admin unblock", ANY_ADMIN, user=lambda w: w.people[BLOCKED]).but(moot={ABROAD}),
    command("admin audit", ANY_ADMIN).but(shows=LOCAL),
    command("admin budget", ANY_ADMIN),
    command("admin budget", ANY_ADMIN, daily_tokens=1000),
    command("admin credits", ANY_ADMIN),
    command("admin credits", ANY_ADMIN, user=lambda world: world.people[OWNER]),
    command("admin credits", ANY_ADMIN, user=lambda world: world.people[OWNER], amount=3),
    command("admin stats", ANY_ADMIN),
    command("admin key", ANY_ADMIN),
    command("admin key", ANY_ADMIN, require=True),
    command("admin key", ANY_ADMIN, remove=True).but(
        given=enters_a_key(ADMIN, "admin key"), moot={ABROAD}
    ),
    command("key set", WELCOME),
    command("key show", EVERYONE),
    command("key remove", EVERYONE).but(
        given=enters_a_key(OWNER, "key set"), moot=EVERYONE - THE_OWNER
    ),
    command("preset install", ANY_ADMIN, file=PRESET),
    command("preset list", ANY_ADMIN),
    *(
        row.but(given=has_a_preset)
        for row in (
            command("preset list", THE_ADMIN, name="Terse"),
            command("preset use", THE_ADMIN, name="Terse"),
            command("preset edit", THE_ADMIN, name="Terse"),
            command("preset edit", THE_ADMIN, name="Terse", prompt="1", enabled=False),
            command("preset export", THE_ADMIN, name="Terse").but(shows=LOCAL),
            command("preset remove", THE_ADMIN, name="Terse"),
        )
    ),
    button("report-open", STAFF, "report").but(shows=LOCAL),
    *(button("report", STAFF, "report", dismiss_remove_block) for dismiss_remove_block in range(3)),
    button("report", THE_ADMIN, "report", 3),
)

# Members' characters are switched on here, and off in the other server.
AUTHORING = at(
    "channel",
    command("character install", ANY_ADMIN, file=card("Pell", "Replaced.")),
    command("character create", ANY_ADMIN, name="New", description="Tall."),
    command("character generate", ANY_ADMIN, idea="A retired dragon"),
    command("character list", ANY_ADMIN),
    command("character edit", THE_ADMIN, name="Pell", description="Tall."),
    command("character publish", THE_ADMIN, name="Sketch"),
    command("character versions", THE_ADMIN, name="Pell"),
    command("character versions", THE_ADMIN, name="Pell", restore=1),
    command("character export", THE_ADMIN, name="Pell", format="json").but(shows=LOCAL),
    command("character retire", THE_ADMIN, name="Pell"),
    command("character retire", ANY_ADMIN, name="Maud"),
    command("mycharacter install", WELCOME, file=card("Wren", "Replaced.")),
    command("mycharacter create", WELCOME, name="New", description="Tall."),
    command("mycharacter generate", WELCOME, idea="A retired dragon"),
    command("mycharacter list", WELCOME).but(shows=PRIVATE),
    command("admin shares", ANY_ADMIN),
    button("share-open", THE_ADMIN, "share"),
    *(button("share", THE_ADMIN, "share", approve) for approve in (0, 1)),
    button("report-card", STAFF, "report").but(given=pell_is_a_members),
    command("world install", ANY_ADMIN, file=lorebook("Fen")),
    command("world create", ANY_ADMIN, name="Moor", rules="It rains."),
    command("world list", ANY_ADMIN),
    command("world edit", THE_ADMIN, name="Fen", rules="It rains."),
    command("world lore", THE_ADMIN, name="Fen", text="Eels."),
    command("world attach", THE_ADMIN, character="Maud", world="Fen"),
    command("world everywhere", THE_ADMIN, name="Fen"),
    command("world versions", THE_ADMIN, name="Fen"),
    command("world export", THE_ADMIN, name="Fen").but(shows=LOCAL),
    command("world remove", THE_ADMIN, name="Fen"),
    *named(
        command("mycharacter edit", THE_OWNER, name="Wren", description="Tall."),
        command("mycharacter publish", THE_OWNER, name=PRIVATE),
        command("mycharacter versions", THE_OWNER, name="Wren"),
        command("mycharacter export", THE_OWNER, name="Wren", format="json"),
        command("mycharacter retire", THE_OWNER, name="Wren"),
        command("mycharacter share", THE_OWNER, name="II"),
        command("mycharacter unshare", THE_OWNER, name="Wren"),
        command("mycharacter delete", THE_OWNER, name="Wren"),
        command("play", THE_OWNER, character="Lark").but(at="channel"),
        button("draft-section", THE_ADMIN, "draft", 0),
        button("draft-picture", THE_ADMIN, "draft"),
        button("draft-test", THE_ADMIN, "draft"),
        button("draft-looks", THE_ADMIN, "draft"),
        button("draft-looks-describe", THE_ADMIN, "draft"),
        button("draft-looks-upload", THE_ADMIN, "draft"),
        button("draft-looks-reset", THE_ADMIN, "draft"),
        button("draft-looks-portrait", THE_ADMIN, "draft"),
        button("draft-looks-generate", THE_ADMIN, "draft").but(moot=THE_ADMIN),  # none can be drawn
        button("draft-looks-candidates", THE_ADMIN, "draft"),
        button("draft-looks-choose", THE_ADMIN, "draft", 1).but(moot=THE_ADMIN),
        button("draft-voice", THE_ADMIN, "draft"),
        button("draft-voice-choose", THE_ADMIN).but(act=chooses_a_voice),
        button("draft-voice-adjust", THE_ADMIN, "draft"),
        button("draft-voice-sample", THE_ADMIN, "draft").but(moot=THE_ADMIN),  # voice is off
        button("draft-publish", THE_ADMIN, "draft"),
        button("draft-ask-discard", THE_ADMIN, "draft"),
        button("draft-discard", THE_ADMIN, "draft"),
        button("draft-keep", THE_ADMIN, "draft").but(shows=LOCAL),
    ),
)


def opens(name, /, **options):
    return command(name, EVERYONE, **options)


def pressed(action, *numbers):
    return button(action, EVERYONE, *numbers)


def outlasting(*rows):
    return [row.but(outlasts_rights=True) for row in rows]


REVIEW, BROWSER = opens("memory review"), opens("characters").but(at="channel")
SHELF = opens("story list").but(given=many_stories_and_one_closed, at="channel")
PAGES = opens("checkpoint list").but(given=many_checkpoints)
CHOOSER = pressed("draft-section", lambda w: w.value("SELECT MAX(id) FROM drafts"), 1).but(
    given=long_draft
)
OVER_AN_EDIT = card("Wren", "Replaced.")  # a member's
DELETING = opens("persona delete", name="Mask")
SWITCHING = opens("persona use", name="Other").but(given=has_another_persona)

# Each is tried by everyone on its holder's panel, and by the holder after losing the right.
PANELS = [
    control("_Review.keep", OWNER, REVIEW, "Keep"),
    control("_Review.discard", OWNER, REVIEW, "Discard"),
    control("_Review.keep_all", OWNER, REVIEW, "Keep all"),
    control("StoryList.reopen", OWNER, SHELF),
    control("StoryList.back", OWNER, SHELF, "Previous"),
    control("StoryList.forward", OWNER, SHELF, "Next"),
    control("Browser play", OWNER, BROWSER, "Play"),
    control("_Confirmation.agree", OWNER, DELETING, "Delete"),
    *outlasting(
        control("_Confirmation.cancel", OWNER, DELETING, "Cancel"),
        control("_Review.later", OWNER, REVIEW, "Later"),
        control("_Review.edit", OWNER, REVIEW, "Edit"),
        control("_Review.discard_all", OWNER, REVIEW, "Discard all"),
        control("Browser.filter", OWNER, BROWSER),
        control("Browser.back", OWNER, BROWSER, "Previous"),
        control("Browser.forward", OWNER, BROWSER, "Next"),
        control("_Pages.back", MODERATOR, PAGES, "Previous"),
        control("_Pages.forward", MODERATOR, PAGES, "Next"),
        control("_Chooser.choose", ADMIN, CHOOSER),
        control("_Offer.accept", OWNER, pressed("extra"), "Spend"),
        control("_Offer.cancel", OWNER, pressed("extra"), "Cancel"),
        confirmation("commands.privacy.erase", PLAYER, opens("privacy erase"), "Erase"),
    ),
    confirmation("commands.persona.delete", OWNER, DELETING, "Delete"),
    confirmation("commands.persona.use", OWNER, SWITCHING, "Switch"),
    confirmation(
        "commands.checkpoint.delete", PLAYER, opens("checkpoint delete", name="end"), "Delete"
    ),
    confirmation(
        "commands.preset.remove",
        ADMIN,
        opens("preset remove", name="Terse").but(given=has_a_preset),
        "Remove",
    ),
    confirmation(
        "commands.preset._goes_ahead", ADMIN, opens("preset install", file=HOT_PRESET), "Install"
    ),
    *(
        confirmation(f"ui.installs.{asks}", ADMIN, opens("character install", file=file), "Replace")
        for asks, file in [
            ("install_one", OVER_AN_EDIT),
            ("install_many", zipped({"a.json": OVER_AN_EDIT})),
        ]
    ),
    confirmation(
        "commands.character.delete", OWNER, opens("mycharacter delete", name="Wren"), "Delete"
    ),
    confirmation("commands.story.delete", OWNER, opens("story delete"), "Delete"),
    confirmation(
        "commands.memory.forget", OWNER, opens("memory forget", memory=a_memory), "Forget"
    ),
    confirmation(
        "commands.memory.forget", OWNER, opens("memory forget", character="Pell"), "Forget"
    ),
    confirmation(
        "ui.memories.discard_all",
        OWNER,
        control("", OWNER, REVIEW, "Discard all"),
        "Discard",
    ),
]

LOOKS = "ui.character_builder_panels"
BUILDER = "ui.character_builder"
FORMS = [
    form("ui.keys.ask_for_key", OWNER, opens("key set"), **KEY),
    form("ui.keys.ask_for_key", ADMIN, opens("admin key"), **KEY),
    form("commands.preset.edit", ADMIN, opens("preset edit", name="Banter"), Reasoning="low"),
    form("commands.persona.create", OWNER, opens("persona create", name="Other")),
    form("commands.persona.edit", OWNER, opens("persona edit", name="Mask"), Background="Short."),
    form(
        "commands.memory.edit", OWNER, opens("memory edit", memory=a_memory), Memory="Alice hums."
    ),
    form(
        "commands.memory.remember",
        OWNER,
        menu("Remember this", EVERYONE, "chatter"),
        **{"Who should remember it": "Maud"},
    ),
    form("ui.memories.edit", OWNER, control("", OWNER, REVIEW, "Edit")),
    form(
        "commands.menus.edit_reply",
        PLAYER,
        menu("Edit reply", EVERYONE, "reply"),
        Reply="No.",
    ),
    form(
        "commands.menus.edit_reply",
        MODERATOR,
        menu("Edit reply", EVERYONE, "reply"),
        Reply="No.",
    ),
    form("commands.world._write", ADMIN, opens("world create", name="Moor"), Rules="It rains."),
    form("commands.world._write", ADMIN, opens("world edit", name="Fen"), Rules="It rains."),
    form("commands.world._write", ADMIN, opens("world lore", name="Fen"), Text="Eels."),
    form(f"{BUILDER}.draft_form", ADMIN, pressed("draft-section", "draft", 0)),
    form(f"{BUILDER}.draft_form", PLAYER, opens("mycharacter create", name="New")),
    form(f"{BUILDER}._picture", ADMIN, pressed("draft-picture", "draft"), Picture=picture()),
    form(f"{BUILDER}._test", ADMIN, pressed("draft-test", "draft")),
    form(f"{LOOKS}._upload", ADMIN, pressed("draft-looks-upload", "draft"), Picture=picture()),
    form(f"{LOOKS}._describe", ADMIN, pressed("draft-looks-describe", "draft")),
    form("ui.character_builder_panels._adjust", ADMIN, pressed("draft-voice-adjust", "draft")),
    form("ui.forms.open_page", ADMIN, control("", ADMIN, CHOOSER)),
    *outlasting(form("ui.reporting.ask_for_report", STRANGER, menu("Report", EVERYONE, "reply"))),
]

TABLE = {
    "steering": STEERING,
    "whispers": WHISPERS,
    "stories": STORIES,
    "personal": PERSONAL,
    "running a server": RUNNING + AUTHORING,
    "panels and forms": PANELS + FORMS,
}
