import copy
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.domain.arcs import ARCS, Start
from bot.domain.cards import Card, DepthPrompt, Voice, World
from bot.domain.chat import Sampling
from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.domain.lore import Logic, Lorebook, LoreEntry, Position
from bot.errors import BadFile
from bot.formats.files import CardFile, LorebookFile
from bot.formats.read import read_card, read_chat, read_file, read_world
from bot.formats.write import write_card, write_chat, write_world
from tests.formats import builders as build
from tests.formats.test_card_formats import AGNAI, BACKYARD, FORMATS
from tests.formats.test_lorebooks import BOOKS


def seeded(examples):
    quiet = list(HealthCheck)
    return settings(
        max_examples=examples, deadline=None, derandomize=True, suppress_health_check=quiet
    )


def tuples(items, least=0):
    return st.lists(items, min_size=least, max_size=3).map(tuple)


texts = st.text('ab ,"\\/\n\r{}@é灯😀\u2028\x1b', max_size=12)
words = texts.filter(str.strip)
names = st.sampled_from(["Mirelle", "灯台守", "O'Dell, PA"])
counts = st.integers(0, 100)
flags = st.booleans()
roles = st.sampled_from(["system", "user", "assistant"])
values = st.recursive(
    st.none() | flags | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
unread = st.just({}) | st.builds(lambda value: {"extensions": {"other/app": value}}, values)
BY_TYPE = {
    str: texts,
    int: counts,
    bool: flags,
    int | None: st.none() | counts,
    bool | None: st.none() | flags,
    tuple[str, ...]: tuples(words),
}


def every_field(model, /, **special):
    """Fails on a field of a new type, so that a new field cannot miss the round trip."""
    fields = model.model_fields
    plain = {name: BY_TYPE[fields[name].annotation] for name in fields if name not in special}
    return st.builds(model, **plain, **special)


entries = every_field(
    LoreEntry,
    logic=st.sampled_from(Logic),
    position=st.sampled_from([None, *Position]),
    role=roles,
    unread=unread,
)
books = st.none() | every_field(Lorebook, entries=tuples(entries, 1), unread=unread)
tuning = {"speaker": counts, "pace": st.floats(0.5, 2), "pitch": st.floats(-6, 6)}
voices = every_field(
    Voice, engine=st.just("piper"), name=st.just("pt_PT-tugão-medium"), **tuning
) | every_field(Voice, engine=st.just("remote"), name=names, **tuning)
cards = every_field(
    Card,
    relationship=st.none()
    | st.builds(
        Start,
        kind=st.sampled_from(ARCS),
        chapter=st.none() | st.integers(1, 5),
        trust=st.none() | counts,
    ),
    preset=st.none() | names,
    name=names,
    nickname=st.just("") | names,
    depth_prompt=st.none() | st.builds(DepthPrompt, text=words, depth=counts, role=roles),
    lore=books,
    model=st.none() | names,
    sampling=st.builds(Sampling, temperature=st.none() | st.floats(0, 2)),
    voice=st.none() | voices,
    unread=unread,
    style=st.sampled_from([None, "as written", "scene", "novel", "chat"]),
)


@st.composite
def messages(draw):
    takes = draw(tuples(texts, 1))
    chosen = draw(st.integers(0, len(takes) - 1))
    sent_at = draw(st.none() | st.integers(0, 2**32))
    return LoggedMessage(draw(names), draw(flags), takes, chosen, draw(flags), sent_at)


@seeded(60)
@given(cards, st.sampled_from(["png", "json", "charx"]))
def test_a_card_reads_back_the_same(card, format):
    assert read_card(write_card(card, build.picture(), format, 0), "a").card == card


@seeded(40)
@given(every_field(World, name=names, lore=books))
def test_a_world_reads_back_the_same(world):
    assert read_world(write_world(world), "a").world == world


@seeded(40)
@given(st.builds(ChatLog, names, names, tuples(messages())))
def test_a_chat_reads_back_the_same(log):
    assert read_chat(write_chat(log), "a").log == log


def assert_read_or_refused(data):
    """A file is refused in words, or gives something that can be stored and exported."""
    try:
        file = read_file(data, "a")
    except BadFile as refusal:
        assert str(refusal).endswith(".")
        return
    if isinstance(file, CardFile):
        assert Card.model_validate_json(file.card.to_json()) == file.card
        assert read_card(write_card(file.card, None, "json", 0), "a").card == file.card
    elif isinstance(file, LorebookFile):
        assert World.model_validate_json(file.world.to_json()) == file.world
        assert read_world(write_world(file.world), "a").world == file.world
    else:
        assert len(read_chat(write_chat(file.log), "a").log.messages) == len(file.log.messages)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


FULL = Card(
    name="A",
    boundaries="b",
    voice=Voice(name="en_US-john-medium"),
    depth_prompt=DepthPrompt(text="c"),
    lore=Lorebook(entries=(LoreEntry(keys=("d",)),)),
)
DOCUMENTS = [
    json.loads(write_card(FULL, None, "json", 0)),
    json.loads(write_world(World(name="A", lore=FULL.lore))),
    AGNAI,
    BACKYARD,
    *BOOKS.values(),
    {"mes": "a", "swipes": ["a"], "swipe_id": 0, "send_date": 1, "extra": {}},
]


@seeded(300)
@given(st.sampled_from(DOCUMENTS), st.integers(0, 999), values)
def test_any_value_in_any_place_is_read_or_refused(document, place, value):
    document = copy.deepcopy(document)
    choices = list(places(document))
    holder, key = choices[place % len(choices)]
    holder[key] = value
    assert_read_or_refused(build.as_json(document))


@seeded(300)
@given(st.sampled_from([build.byaf(), *(data for _, data in FORMATS)]), st.data())
def test_a_file_cut_or_overwritten_anywhere_is_read_or_refused(file, data):
    start = data.draw(st.integers(0, len(file)))
    patch = data.draw(st.binary(max_size=4))
    assert_read_or_refused(file[:start] + (patch and patch + file[start + len(patch) :]))
