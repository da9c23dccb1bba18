"""From a language as a person wrote it to Whisper's code."""

import re

_TABLE = """
af afrikaans, am amharic, ar arabic العربية, as assamese, az azerbaijani, ba bashkir,
be belarusian, bg bulgarian български, bn bengali bangla, bo tibetan, br breton, bs bosnian,
ca catalan català, cs czech čeština, cy welsh cymraeg, da danish dansk, de german deutsch,
el greek ελληνικά, en english, es spanish español espanol castellano, et estonian eesti,
eu basque euskara, fa persian farsi فارسی, fi finnish suomi, fo faroese,
fr french français francais, gl galician, gu gujarati, ha hausa, haw hawaiian, he hebrew עברית,
hi hindi हिन्दी हिंदी, hr croatian hrvatski, ht haitian, hu hungarian magyar, hy armenian,
id indonesian indonesia, is icelandic íslenska, it italian italiano, ja japanese 日本語,
jw javanese, ka georgian, kk kazakh, km khmer, kn kannada, ko korean 한국어, la latin,
lb luxembourgish, ln lingala, lo lao, lt lithuanian lietuvių, lv latvian latviešu, mg malagasy,
mi maori māori, mk macedonian, ml malayalam, mn mongolian, mr marathi, ms malay melayu, mt maltese,
my burmese, ne nepali, nl dutch nederlands flemish, nn nynorsk, no norwegian norsk bokmål nb,
oc occitan, pa punjabi, pl polish polski, ps pashto, pt portuguese português portugues,
ro romanian română, ru russian русский, sa sanskrit, sd sindhi, si sinhala, sk slovak slovenčina,
sl slovenian slovenščina, sn shona, so somali, sq albanian shqip, sr serbian српски srpski,
su sundanese, sv swedish svenska, sw swahili kiswahili, ta tamil, te telugu, tg tajik, th thai ไทย,
tk turkmen, tl tagalog filipino, tr turkish türkçe, tt tatar, uk ukrainian українська, ur urdu,
uz uzbek, vi vietnamese việt, yi yiddish, yo yoruba,
zh chinese mandarin cantonese 中文 简体中文 繁體中文
"""
_CODES = {name: row.split()[0] for row in _TABLE.split(",") for name in row.split()}
_TAG = re.compile(r"([a-z]{2,3})([-_]\w+)*")


def language_code(written: str) -> str | None:
    """Knows "fr", "pt-BR", "French", "français" and "Latin American Spanish"."""
    written = written.strip().lower()
    if (tag := _TAG.fullmatch(written)) and tag[1] in _CODES:
        return _CODES[tag[1]]
    words = re.split(r"[\s,.;:()/-]+", written.replace("latin america", ""))
    # Short words such as "it" and "no" are codes only when they stand alone.
    names = (word for word in words if len(word) > 2 or not word.isascii())
    return next((_CODES[name] for name in names if name in _CODES), None)
