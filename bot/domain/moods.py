"""A character's mood, read from its own words with no model, and the expression that shows it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

_EYES = r"(?:eyes?|gaze|voice|face|expression|tone)"
_GOES = r"(?:\w+ )?"

OPENING_WORDS = 16
OPENING_CHARACTERS = 200  # for scripts without spaces
ENDING_CHARACTERS = 400


# Which of a card's freely named expressions shows which mood.


class Mood(StrEnum):
    """Nine, since one message holds ten files and the portrait is one of them."""

    NEUTRAL = "neutral"
    HAPPY = "happy"
    TENDER = "tender"
    SAD = "sad"
    ANGRY = "angry"
    AFRAID = "afraid"
    SURPRISED = "surprised"
    SHY = "shy"
    PUZZLED = "puzzled"


# The best name first. A star stands for any ending.
_NAMES = {
    Mood.NEUTRAL: """neutral* default normal* idle calm* base standard serious neutre neutro
        нейтрал* обычн* спокой* 通常 普通 真顔 無表情 默认 平静 中性 기본 평범 무표정""",
    Mood.HAPPY: """joy* happ* smil* amuse* laugh* grin* cheer* glad delight* excite* pleased
        playful optimis* approval relief relieved pride proud smug smirk* feliz alegr* sonris*
        sorri* heureu* joie sourire glücklich fröhlich freude lächeln felice радост* счаст* улыб*
        笑 喜 嬉 楽 开心 高兴 快乐 기쁨 행복 미소 웃음""",
    Mood.TENDER: """love loving caring tender* affection* fond gentle admir* gratitude grateful
        flirt* amor* amour* verliebt liebe любов* нежн* 愛 爱 恋 温柔 사랑 애정""",
    Mood.SAD: """sad sadness unhappy sorrow* cry crying tear* grief upset hurt depress* disappoint*
        remorse* guilt* trist* traurig* груст* печал* 悲 哀 泣 伤心 难过 哭 슬픔 슬픈 울음 우울""",
    Mood.ANGRY: """anger* angry mad furious rage annoy* irritat* frustrat* disapprov* disgust* pout*
        frown* enojad* enfadad* raiva colère fâché* wütend wut arrabbiat* злост* злой злая гнев*
        怒 生气 분노 화남 화난 짜증""",
    Mood.AFRAID: """fear* afraid scared frighten* terrif* panic* nervous* worr* anxi* miedo
        asustad* medo peur angst paura страх* испуг* 恐 怖 怯 害怕 紧张 공포 두려움 불안""",
    Mood.SURPRISED: """surpris* shock* astonish* amaze* startle* reali* sorpre* surpres*
        überrascht удивл* 驚 惊 びっくり 놀람 놀란""",
    Mood.SHY: """embarrass* shy* blush* fluster* bashful ashamed avergonzad* tímid* timid* gêné*
        verlegen смущ* 照 恥 羞 尴尬 부끄 당황 수줍""",
    Mood.PUZZLED: """confus* puzzle* curious curiosity think* thoughtful ponder* doubt* sceptic*
        skeptic* suspicio* confundid* verwirrt задумч* 困 疑 思考 혼란 궁금 생각""",
}
_NEAR = {
    Mood.HAPPY: (Mood.TENDER,),
    Mood.TENDER: (Mood.HAPPY, Mood.SHY),
    Mood.AFRAID: (Mood.SURPRISED, Mood.SAD),
    Mood.SURPRISED: (Mood.PUZZLED,),
    Mood.SHY: (Mood.TENDER,),
}
_WORD = re.compile(r"[^\W\d_]+")
_CJK = "\u3000"  # from here on, scripts put no spaces round a name


def choose(expressions: Mapping[str, str], own_names: Iterable[str] = ()) -> dict[Mood, str]:
    """From pictures by name, the best for each mood that has one or a near one."""
    own = {word for name in own_names for word in _words(name)}
    ranked = []
    for name, picture in expressions.items():
        words = _words(name)
        # "joy_angry" is Joy being angry, but her "joy" is joy.
        if found := _meaning([word for word in words if word not in own] or words):
            ranked.append((found, len(name), name, picture))
    best: dict[Mood, str] = {}
    for (_, mood), _, _, picture in sorted(ranked):
        best.setdefault(mood, picture)
    return {
        mood: best[near[0]]
        for mood in Mood
        if (near := [each for each in (mood, *_NEAR.get(mood, ())) if each in best])
    }


def _words(name: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", name).lower())


def _meaning(words: list[str]) -> tuple[int, Mood] | None:
    """A mood, after how far down that mood's names this one comes."""
    found = [
        (rank, mood)
        for mood, names in _NAMES.items()
        for rank, name in enumerate(names.split())
        if any(_is(word, name) for word in words)
    ]
    if len({mood for _, mood in found}) < 2:
        return min(found, default=None)
    # A "sad smile" is sad, though a poor picture of it.
    rank, mood = min(found, key=lambda each: (each[1] in (Mood.NEUTRAL, Mood.HAPPY), each))
    return rank + 100, mood


def _is(word: str, name: str) -> bool:
    if name >= _CJK:
        return name in word
    return word.startswith(name[:-1]) if name.endswith("*") else word == name


# English words that give a mood away. The first mood listed wins within a sentence.


# What a narrator sees someone do.
_GESTURES = {
    Mood.SHY: rf"""blush\w* | flush(?:es|ed|ing)? | redden\w* | stammer\w* | stutter\w*
        | (?:cheeks|ears|face) {_GOES}(?:burn\w*|heat\w*|pink|red|colou?r\w*) | colou?rs
        | (?:go|goes|going|went|turn\w*) {_GOES}(?:pink|red|scarlet|crimson) | fidget\w*
        | (?:heat|colou?r) (?:creeps|crept|rises|rose|floods) | ducks? (?:\w+ )head
        | rubs the back of \w+ neck | squirm\w*""",
    Mood.SAD: rf"""tears(?! (?:the|a|it|off|open|up the|into|through)\b) | sob(?:s|bed|bing)?
        | weep\w* | wept | crying | sniffl\w* | slump\w* | (?:shoulders|ears) (?:sag|droop)\w*
        | {_EYES} {_GOES}(?:falls|fell|cracks|cracked|breaks|broke|crumpl\w+|wells?|glisten\w*|wet)
        | (?:lip|chin) (?:trembl|quiver|wobbl)\w* | (?:hangs|bows) \w+ head | heart (?:sinks|sank)
        | wistful\w*""",
    Mood.ANGRY: rf"""glar(?:e|es|ed|ing) | glower\w* | scowl\w* | snarl\w* | growl\w* | sneer\w*
        | snap(?:s|ped)(?! (?:the|a|an|it|his|her|their|my|open|shut|up)\b) | hiss(?:es|ed)
        | slam(?:s|med|ming) | seeth\w* | bristl\w* | fum(?:es|ed|ing) | scoff\w* | huff\w*
        | (?:jaw|fists?|teeth) {_GOES}(?:clench|tighten|grit)\w* | nostrils flar\w+
        | (?:clench|grit|grind|bare)\w* (?:\w+ )?(?:jaw|fists?|teeth) | roll\w* \w+ eyes
        | {_EYES} {_GOES}(?:harden\w*|darken\w*|blaz\w+|flash\w*|cold|icy) | coldly | icily
        | narrow\w* \w+ eyes | eyes narrow\w* | lip curls | pout\w*""",
    Mood.AFRAID: r"""trembl\w* | flinch\w* | shudder\w* | cower\w* | whimper\w* | recoil\w*
        | pales | paled | blanch\w* | (?:go|goes|went|turn\w*) (?:\w+ )?(?:pale|white)
        | (?:blood|colou?r) drain\w* | (?:backs|backed|shrinks|shrank) (?:away|back)
        | (?:hands?|voice) (?:\w+ )?(?:shak\w+|shook) | gulp(?:s|ed)(?! down) | swallow\w* hard
        | wrings | heart (?:pound|hammer)\w*""",
    Mood.SURPRISED: r"""gasp\w* | gap(?:es|ed|ing) | blink(?:s|ed)(?! (?:back|away)) | double take
        | eyes (?:\w+ )?(?:wide|widen\w*) | wide-eyed | wide eyes | (?:jaw|mouth) (?:drop|fall)\w*
        | (?:eye)?brows (?:shoot|shot|fly|jump)\w* | freezes | froze | jolts | stops dead
        | (?:nearly|almost) (?:drops|dropped|chokes|choked) | splutter\w* | sputter\w*""",
    Mood.TENDER: rf"""{_EYES} soften\w* | softens | hug(?:s|ged|ging) | embrac\w+ | kiss(?:es|ed)
        | nuzzl\w* | snuggl\w* | caress\w* | cuddl\w* | (?:cups|strokes) your | squeez\w+ your hand
        | (?:soft|gentle|warm) smile | smil\w+ (?:softly|gently|warmly) | (?:pulls|holds) you close
        | (?:rests|leans) \w+ head (?:on|against) your | arms around you""",
    Mood.PUZZLED: r"""frown\w* | furrow\w* | (?:tilt|cock|scratch)\w* \w+ head | head tilt\w*
        | squint\w* | (?:rais|arch|quirk|lift)\w* (?:an|one|a) (?:eye)?brow | ponder\w*
        | brows? (?:knit|creas|wrinkl)\w* | (?:taps|strokes|rubs) \w+ chin""",
    Mood.HAPPY: rf"""smil\w+ | grin(?:s|ned|ning)? | laugh\w* | chuckl\w+ | giggl\w+ | smirk\w*
        | beam(?:ed|ing) | beams(?! of) | wink\w* | cackl\w+ | snicker\w* | whoop\w* | brighten\w*
        | {_EYES} (?:lights? up|lit up|sparkl\w+|twinkl\w+|crinkl\w+) | claps \w+ hands | perks up
        | (?:lips|mouth) (?:twitch|quirk)\w*""",
}
# What a narrator may name, and a speaker may say of themselves.
_FEELINGS = {
    Mood.SHY: r"embarrass(?:ed|ment) | shy(?:ly)? | flustered | sheepish\w* | bashful\w*",
    Mood.SAD: r"""sad(?:ly|ness)? | sorrow\w* | grief | miserabl[ey] | heartbroken | lonely
        | unhapp\w+ | mournful\w* | dejected\w* | crestfallen | disappoint(?:ed|ment)""",
    Mood.ANGRY: r"""angr(?:y|ily) | anger | furious\w* | fury | rage | annoy(?:ed|ance) | livid
        | irritat(?:ed|ion) | irritably | frustrat(?:ed|ion) | disgust(?:ed)? | exasperat\w+""",
    Mood.AFRAID: r"""afraid(?! (?:not|so|that|I|we|you|it|the|there)\b) | fear(?:ful\w*)? | scared
        | frightened | terrified | terror | panic\w* | dread | nervous\w* | anxious\w* | worried
        | uneas(?:y|ily|e) | horrified""",
    Mood.SURPRISED: r"""surprised? | shock(?:ed)? | astonish\w+ | startle[sd] | stunned
        | taken aback | disbelief | amaze(?:d|ment) | off guard""",
    Mood.TENDER: r"tender(?:ly|ness) | fond(?:ly|ness)? | loving(?:ly)? | affection\w*",
    Mood.PUZZLED: r"""confus(?:ed|ion) | puzzled | baffled | bewilder\w+ | perplexed
        | curious(?:ly)? | thoughtful(?:ly)? | s[ck]eptical\w* | suspicious(?:ly)?""",
    Mood.HAPPY: r"""happ(?:y|ily|iness) | glad | delight(?:ed\w*)? | joy\w* | cheerful\w* | pleased
        | mirth | amuse(?:d|ment) | excite(?:d\w*|ment) | thrilled | glee\w* | relie(?:f|ved)""",
}
# What is said.
_CRIES = {
    Mood.SHY: r"(\w)-\1\w+",
    Mood.SAD: r"I miss (?:him|her|them) | (?:all )?my fault | I'm so sorry",
    Mood.ANGRY: r"""how dare | get out | shut up | damn (?:you|it) | I hate | don't you dare
        | leave me alone | enough(?=!) | you (?:idiot|fool|liar|lied)""",
    Mood.AFRAID: r"oh no | please don't | (?:help|run|hide)(?=!) | stay (?:back|away)",
    Mood.SURPRISED: r"what(?=\?!|!) | whoa | wow | no way | wait, what | oh(?=!) | good heavens",
    Mood.TENDER: r"I love you | I(?:'ve)? missed you | my (?:love|darling) | sweetheart",
    Mood.PUZZLED: r"hm+ | huh | what do you mean | I don't (?:understand|follow) | that's odd",
    Mood.HAPPY: r"ha(?:ha)* | heh(?:e)* | hooray | yay | (?:wonderful|splendid|brilliant|yes)(?=!)",
}


def _compiled(words: dict[Mood, str]) -> dict[Mood, re.Pattern[str]]:
    alternatives = {mood: re.sub(r"\s+\|\s+", "|", each) for mood, each in words.items()}
    return {mood: re.compile(rf"\b(?:{each})\b", re.I) for mood, each in alternatives.items()}


PRECEDENCE = tuple(_GESTURES)
GESTURES, FEELINGS, CRIES = _compiled(_GESTURES), _compiled(_FEELINGS), _compiled(_CRIES)


_FLEETING = (Mood.SURPRISED, Mood.PUZZLED)
_BODILY = (Mood.SHY, Mood.SAD, Mood.AFRAID, Mood.SURPRISED)  # cold or effort has the same signs
_WHOLE_WORD = re.compile(r"\S+\s")
_SENTENCE = re.compile(r'(?P<mark>["“”])|[^"“”*.!?…\n]+(?P<stop>[.!?…]*)')
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|without|hardly|nor|stops?|stopped)|n't)"
    r" (?!help\b)(?:(?!but\b|and\b)\w+ ){0,2}$",
    re.I,
)
_UNDONE = re.compile(
    r" (?:\w+ )?(?:fad|falter|vanish|drop|slip|die[sd]|disappear|drain|melt|ebb|gone)"
    r"| (?:bitterly|humou?rless|mirthless|without|that doesn't|doesn't reach)",
    re.I,
)
_HOLLOW = re.compile(r"\b(?:forc\w+|fak\w+|bitter|hollow|thin|tight|cold|grim) (?:a )?$", re.I)
# A sign in another sense, by what comes before it: "his stomach growls", "a mock glare".
_LITERAL_AFTER = re.compile(
    r"\b(?:(?:stomach|belly|tummy|guts?|engine|motor|kettle|pan|fire|candle|lamp|lantern|radio|door"
    r"|floor|ground|ship|boat|cart|car|dog|hound|cat|horse|wound|twig|branch|rope|string|sword|blade"
    r"|gun|rifle|screen|phone)(?:['’]s)? (?:\w+ly |(?:lets? out|gives?|gave) an? (?:\w+ )?)?"
    r"|(?:mock|pretend|feigned)[ -]|(?:roof|oak|ceiling|wooden|exhaust|paint|sun['’]s) "
    r"|(?:happy|joyful) )$",
    re.I,
)
# And by the words themselves: "wrings out the cloth", "gasps for air".
_LITERAL = re.compile(
    r"""tears\ (?:at|down|out|across|past|away|apart|free|up\ an?|his|her|their|my|your|some|another
        |in\ (?:the|his|her|my)\ (?!eye))\b | weeping\ (?:willow|wound|sore)
    | (?:snarls?|glare|fumes|bristles|recoil|growl|slam)\ of\ (?!anger|rage|fury|hat|disgust)
    | huff\w*\ (?:and\ puff|up\ the) | slam\w*\ back\ (?:an?|the|her|his) | bristl\w+\ with\ \w+s\b
    | snap\w+\ (?:out\ of|to|awake|off|back\ to|in\ two)\b | wrings\ (?!\w+\ hands)
    | gulp\w+\ (?:an?|the|her|his|my|some|it)\b | gasp\w*\ for\b | gaping\ (?:hole|wound|maw|void)
    | (?:flush\w*|colou?rs|freezes|froze|softens)\ (?:out|the|an?|some|in\ the\ (?:map|picture))\b
    | (?:hug|embrac)\w+\ (?:the\ (?:wall|shadows?|coast|shore|cliff|idea|dark)|\w+\ knees)
    | wink\w*\ out | laughing\ stock
    | (?:squint|blink)\w*\ (?:in|against|into)\ the\ (?:\w+\ )?(?:sun|light|glare|smoke)
    """,
    re.I | re.VERBOSE,
)
# A sign whose cause is named shows no more than that cause does: "tears of laughter".
_CAUSED = re.compile(
    r"(?: \w+){0,4}? (?:of|with|from|in) (?:the |pure |sheer |helpless |silent |barely \w+ )?"
    r"(?:(?P<bodily>cold|chill|frost|wind|heat|fever|effort|exertion|exhaustion|climb|run|wine|ale"
    r"|drink|smoke|onions?|hunger)\b(?! (?:fury|rage|anger))"
    r"|(?P<felt>laugh\w+|mirth|joy|happiness|delight|glee|relief|excitement|amusement|anger|rage"
    r"|fury|frustration|fear|terror|grief|embarrassment)\b)",
    re.I,
)
_LAUGHS_TILL = re.compile(r"\blaugh\w* (?:so hard|until|till)\b", re.I)
_IN_PLAY = re.compile(r"\b(?:playful|teasing|jokingly|good-natured)", re.I)
_CLAUSE = r"(?:^|[,;:—] ?|\b(?:as|when|while|and|but|that|if|how|because|are|were|do|did) )"
_YOU = rf"{_CLAUSE}(?:you|your)\b|\b(?:makes?|made|sees?|hears?|watch\w*) you\b"
_YOURS = re.compile(r"\byour (?:\w+ )?$", re.I)
_I = re.compile(r"\b(?:I|me)\b(?:(?!\b(?:you|he|she|they|it|who)\b).)*$", re.I)
_BYSTANDER = re.compile(r"The (?:\w+ ){1,2}|(?!(?:The|Then|And|With) )[A-Z]\w+(?<!ly) ")


@dataclass(frozen=True)
class _Sentence:
    text: str
    spoken: bool
    whole: bool


def opening_mood(text: str, names: Sequence[str]) -> Mood | None:
    """From the first sentence of the opening words that shows one."""
    return next(_moods(_sentences(_opening(text)), names), None)


def is_settled(text: str, names: Sequence[str]) -> bool:
    """Whether `opening_mood` will stay as it is, however the text goes on."""
    opening = _opening(text)
    whole = [sentence for sentence in _sentences(opening) if sentence.whole]
    return len(opening) < len(text) or any(_moods(whole, names))


def lingering_mood(text: str, names: Sequence[str]) -> Mood | None:
    """The mood that a reply ends in, if it is one that lasts."""
    moods = list(_moods(_sentences(text, len(text) - ENDING_CHARACTERS), names))
    return moods[-1] if moods and moods[-1] not in _FLEETING else None


def _opening(text: str) -> str:
    text = text[:OPENING_CHARACTERS]
    last = next(islice(_WHOLE_WORD.finditer(text), OPENING_WORDS - 1, None), None)
    return text[: last.end() - 1] if last else text


def _sentences(text: str, start: int = 0) -> list[_Sentence]:
    found, spoken = [], False
    for match in _SENTENCE.finditer(text.replace("\u2019", "'")):
        if mark := match["mark"]:
            spoken = mark == "“" or (mark == '"' and not spoken)
        elif match.end() > start:
            words = match[0].strip(" _")[:ENDING_CHARACTERS]
            found.append(_Sentence(words, spoken, match.end() < len(text)))
    return found


def _moods(sentences: Sequence[_Sentence], names: Sequence[str]) -> Iterator[Mood]:
    own = [re.escape(word) for name in names for word in name.split() if word.lower() != "the"]
    self = re.compile(rf"\b(?:{'|'.join(['I|my|she|he|they|her|his|their', *own])})\b", re.I)
    for sentence in sentences:
        if mood := next((m for m in PRECEDENCE if _shows(sentence, m, self)), None):
            yield mood


def _shows(sentence: _Sentence, mood: Mood, self: re.Pattern[str]) -> bool:
    text = sentence.text
    cry = CRIES[mood].search(text)
    # Speech without quotation marks cannot be told from narration, except by how it begins.
    if cry and (sentence.spoken or cry.start() == 0) and not _NEGATED.search(text[: cry.start()]):
        return True
    for words in (FEELINGS,) if sentence.spoken else (FEELINGS, GESTURES):
        for sign in words[mood].finditer(text):
            before, after = text[: sign.start()], text[sign.end() :]
            denied = _NEGATED.search(before) or _HOLLOW.search(before) or _UNDONE.match(after)
            mine = _I.search(before) if sentence.spoken else _is_own(before, after, self)
            if mine and not (denied or _YOURS.search(before) or _misleads(sign, mood)):
                return True
    return False


def _misleads(sign: re.Match[str], mood: Mood) -> bool:
    """Whether these words, which as a rule show that mood, mean something else here."""
    text, (start, end) = sign.string, sign.span()
    if _LITERAL_AFTER.search(text[:start]) or _LITERAL.match(text, start):
        return True
    if sign.re is GESTURES[mood] and (cause := _CAUSED.match(text, end)):
        felt = cause["felt"] or ""
        if felt and not (FEELINGS[mood].fullmatch(felt) or GESTURES[mood].fullmatch(felt)):
            return True
        if cause["bodily"] and mood in _BODILY:
            return True
    if mood is Mood.ANGRY and _IN_PLAY.search(text):
        return True
    return mood is not Mood.HAPPY and bool(_LAUGHS_TILL.search(text, 0, start))


def _is_own(before: str, after: str, self: re.Pattern[str]) -> bool:
    """Whether the narrated sign between these words is the character's."""
    mine = max((match.end() for match in self.finditer(before)), default=-1)
    yours = max((match.end() for match in re.finditer(_YOU, before, re.I)), default=-1)
    if max(mine, yours) >= 0:
        return mine > yours
    if _BYSTANDER.fullmatch(before):  # "The guard laughs", but "The smile reaches her eyes"
        return False
    return not before or before.startswith(("A ", "With ")) or bool(self.search(after))
