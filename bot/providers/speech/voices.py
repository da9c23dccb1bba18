"""Which voice says each part of a text: a character's own, or a stand-in who knows the language."""

import re
from importlib.util import find_spec

from bot.domain.cards import Voice
from bot.errors import LanguageUnspoken
from bot.providers.speech.languages import name_of, stretches

# Piper's voices, by language. Where there are two, the second stands in for a female voice.
_STAND_INS = """
    ar_JO-kareem-medium, bg_BG-dimitar-medium, bn_BD-google-medium, ca_ES-upc_ona-medium,
    cs_CZ-jirka-medium cs_CZ-kasandra-medium, da_DK-talesyntese-medium,
    de_DE-thorsten-medium de_DE-kerstin-low, el_GR-rapunzelina-medium,
    en_US-john-medium en_US-ljspeech-medium, es_ES-davefx-medium es_AR-daniela-high,
    fa_IR-amir-medium, fi_FI-harri-medium, fr_FR-tom-medium fr_FR-siwis-medium,
    gu_IN-google-medium, he_IL-saspeech-medium, hi_IN-pratham-medium hi_IN-priyamvada-medium,
    hu_HU-imre-medium hu_HU-anna-medium, hy_AM-gor-medium, id_ID-news_tts-medium,
    is_IS-steinn-medium is_IS-salka-medium, it_IT-riccardo-x_low it_IT-paola-medium,
    ja_JP-hi_fi_captain-medium, ka_GE-natia-medium, kn_IN-google-medium, ko_KR-kss-medium,
    ml_IN-arjun-medium ml_IN-meera-medium, nl_NL-pim-medium nl_BE-nathalie-medium,
    no_NO-talesyntese-medium, pl_PL-darkman-medium pl_PL-gosia-medium, pt_BR-faber-medium,
    ro_RO-mihai-medium, ru_RU-dmitri-medium ru_RU-irina-medium, si_LK-google-medium,
    sk_SK-lili-medium, sv_SE-nst-medium sv_SE-lisa-medium, ta_IN-google-medium,
    te_IN-venkatesh-medium te_IN-padmavathi-medium, th_TH-tsync2-medium, tr_TR-dfki-medium,
    uk_UA-mykyta-high uk_UA-lada-medium, ur_PK-fasih-medium ur_PK-aegis_female-medium,
    vi_VN-vais1000-medium, zh_CN-huayan-medium, af_ZA-google-medium, cy_GB-gwryw_gogleddol-medium,
    et_EE-news-medium, eu_ES-antton-medium eu_ES-maider-medium, kk_KZ-iseke-x_low kk_KZ-raya-x_low,
    lb_LU-marylux-medium, lt_LT-ingute-medium, lv_LV-aivars-medium, mr_IN-google-medium,
    ne_NP-chitwan-medium, sl_SI-artur-medium, sq_AL-edon-medium, sw_CD-lanfrica-medium
"""
STAND_INS = {row.strip()[:2]: row.split() for row in _STAND_INS.split(",")}
_PACKAGES = {"ja": "pyopenjtalk", "th": "tltk"}  # which Piper's extra of that name installs
_FEMALE = re.compile(r"-(?:kristin|ljspeech|cori|amy|alba|jenny|kathleen|lessac)|female|^.f_")

# Kokoro's voices, such as af_bella, begin with a letter for their language.
_KOKORO = re.compile(r"([abefhijpz])[fm]_")
_KOKOROS = dict(
    zip("abefhijpz", ["en", "en", "es", "fr", "hi", "it", "ja", "pt", "zh"], strict=True)
)

MOST_LANGUAGES = 3  # in one text, since each may be a download


def language_of(voice: Voice) -> str | None:
    """None for a speech server's voice that does not say. Those of OpenAI know most languages."""
    if voice.engine == "piper":
        return voice.name.partition("_")[0]
    return _KOKOROS[found[1]] if (found := _KOKORO.match(voice.name)) else None


def cast(text: str, voice: Voice, expected: str | None) -> list[tuple[Voice, str]]:
    """Each stretch with a voice that knows its language. `expected` settles a doubt."""
    if (own := language_of(voice)) is None:
        return [(voice, text)]
    found = stretches(text, [expected, own] if expected else [own])
    if len({code for code, _ in found}) > MOST_LANGUAGES:
        raise LanguageUnspoken(
            "all those languages", f"at most {MOST_LANGUAGES} voices share a reply."
        )
    return [(speaker_of(code, voice), words) for code, words in found]


def speaker_of(code: str, voice: Voice) -> Voice:
    """That voice if it knows the language, and otherwise its stand-in."""
    if language_of(voice) in (code, None):
        return voice
    if code not in STAND_INS:
        raise LanguageUnspoken(name_of(code), "this bot has no voice that does.")
    if code in _PACKAGES and not find_spec(_PACKAGES[code]):
        cause = f"whoever runs this bot has not installed piper-tts[{code}], which it needs."
        raise LanguageUnspoken(name_of(code), cause)
    name = STAND_INS[code][-1 if _FEMALE.search(voice.name) else 0]
    return Voice(name=name, pace=voice.pace, pitch=voice.pitch)
