"""A story's settings as players are shown them. A new setting needs one row here."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.domain.local_time import COMMON
from bot.domain.story_settings import StorySettings

MOST_IN_A_GROUP = 4  # a panel has five rows, and one is for moving between groups


@dataclass(frozen=True)
class Choice:
    label: str
    hint: str = ""


@dataclass(frozen=True)
class Setting:
    name: str  # its field
    group: str
    label: str
    choices: Mapping[str, Choice]  # by stored value; it may have others
    other: str = "{}"  # the label of one of those

    def value_in(self, settings: StorySettings) -> str:
        return str(getattr(settings, self.name))

    def choice(self, value: str) -> Choice:
        return self.choices.get(value) or Choice(self.other.format(value))


_AS_WRITTEN = {"as written": Choice("As the card has it")}
_LANGUAGES = (
    *("English", "Spanish", "Portuguese", "French", "German", "Italian", "Dutch", "Polish"),
    *("Russian", "Ukrainian", "Turkish", "Arabic", "Hindi", "Indonesian", "Vietnamese", "Thai"),
    *("Chinese", "Japanese", "Korean"),
)
_WAITS = {30: "30 seconds", 60: "1 minute", 180: "3 minutes", 600: "10 minutes"}
_WAITS |= {3600: "1 hour", 86_400: "1 day"}
_QUIET = ("20:00-07:00", "21:00-08:00", "23:00-07:00", "00:00-10:00", "02:00-12:00", "22:00-17:00")

WRITING, STORY, TOGETHER, MODEL, VOICE = "Writing", "Story", "Playing together", "Model", "Voice"
FIRST = "Writing first"

# fmt: off
SETTINGS = (
    Setting("style", WRITING, "Style", {
        **_AS_WRITTEN,
        "scene": Choice("Scene", 'Actions in asterisks, and "speech in quotes"'),
        "novel": Choice("Novel", "Prose, with no asterisks"),
        "chat": Choice("Chat", "Short messages, with typing, reactions and the time of day"),
    }),
    Setting("length", WRITING, "Length", {
        "short": Choice("Short", "Two or three sentences"),
        "medium": Choice("Medium", "As the card or the preset has it. In a chat, as long as yours"),
        "long": Choice("Long", "Three or four paragraphs"),
    }),
    Setting("tense", WRITING, "Tense", {
        **_AS_WRITTEN,
        "past": Choice("Past", "She opened the door"),
        "present": Choice("Present", "She opens the door"),
    }),
    Setting("point_of_view", WRITING, "Point of view", {
        **_AS_WRITTEN,
        "first person": Choice("First person", "The character narrates as “I”"),
        "second person": Choice("Second person", "The narration calls you “you”"),
        "third person": Choice("Third person", "Everyone is “he”, “she” or “they”"),
    }),
    Setting("language", STORY, "Language", {
        "": Choice("The one that you write in"),
        **{name: Choice(name) for name in _LANGUAGES},
    }),
    Setting("pace", STORY, "Pace of relationships", {
        "slow burn": Choice("Slow burn"),
        "natural": Choice("Natural"),
        "fast": Choice("Fast"),
    }),
    Setting("rating", STORY, "Rating", {
        "auto": Choice("The highest that is allowed here"),
        "mature": Choice("Mature at most", "Sex stays off the page"),
        "general": Choice("General", "No sexual content or gore"),
    }),
    Setting("timezone", STORY, "Your time zone", {
        "": Choice("Not given", "In a chat, the character then does not know your time of day"),
        **{zone: Choice(zone) for zone in COMMON},
    }),
    Setting("writes_first", FIRST, "The character writes first", {
        "off": Choice("Never"),
        "on": Choice("Now and then", "With a reason, or a reminder that you ask for"),
    }),
    Setting("quiet_hours", FIRST, "Quiet hours", {
        "": Choice("The usual", "22:00-09:00; with no time zone, when you do not write"),
        **{hours: Choice(hours) for hours in _QUIET},
        "none": Choice("None", "A message can come at any time"),
    }),
    Setting("joining", TOGETHER, "Who may join", {
        "solo": Choice("Nobody"),
        "invited": Choice("Those whom the owner approves"),
        "open": Choice("Anyone"),
    }),
    Setting("turns", TOGETHER, "Characters answer", {
        "answer each post": Choice("Each post"),
        "wait for all": Choice("Once all players have posted"),
        "only when asked": Choice("Only when asked", "By name, or with /continue"),
    }),
    Setting("wait_seconds", TOGETHER, "Longest wait for all players", {
        str(seconds): Choice(label) for seconds, label in _WAITS.items()
    }, other="{} seconds"),
    Setting("preset", MODEL, "Preset", {"": Choice("The character's or the server's")}),
    Setting("mode", MODEL, "Creativity", {
        "precise": Choice("Precise", "Stays close to the card"),
        "balanced": Choice("Balanced", "As the card, the preset or the model has it"),
        "creative": Choice("Creative", "Takes more risks"),
    }),
    Setting("reasoning", MODEL, "Thinking before a reply", {
        "auto": Choice("As the preset or the model has it"),
        "off": Choice("None", "The quickest"),
        "low": Choice("A little"),
        "medium": Choice("Some"),
        "high": Choice("A lot", "Slower, and uses up your allowance sooner"),
    }),
    Setting("read_aloud", VOICE, "Read replies aloud", {
        "off": Choice("Only when asked", "With /voice say"),
        "on": Choice("Always", "Each reply comes with a recording"),
    }),
    Setting("actions", VOICE, "Actions, when read aloud", {
        "skip": Choice("Left out"),
        "narrate": Choice("Narrated"),
    }),
)
# fmt: on

GROUPS = {
    group: [each for each in SETTINGS if each.group == group]
    for group in dict.fromkeys(each.group for each in SETTINGS)
}
_NAMES = {"cards_style", *(each.name for each in SETTINGS)}
assert StorySettings.model_fields.keys() == _NAMES, "A row is missing."
assert max(map(len, GROUPS.values())) <= MOST_IN_A_GROUP
