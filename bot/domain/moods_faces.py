"""Which of a card's freely named expressions shows which mood."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import StrEnum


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
