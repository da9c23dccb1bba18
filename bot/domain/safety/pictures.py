"""Words that a story may hold, but which are too much to draw. English only.

Each check gives the words that it found, for the refusal to name, or a blank.
"""

import re
from collections.abc import Iterable, Sequence

from bot.domain.safety import filter as known
from bot.domain.safety.filter import STOP, FilterRules, Phrases, words_of
from bot.domain.safety.minors import young_ages

_UNDRESS = Phrases("""
    naked|nude|nudity|topless|bottomless|unclothed|undressed|undress|undresses|undressing|disrobes,
    underwear|panties|bra|thong|negligee|nipple|nipples|breasts|boobs|tits|cleavage|buttocks,
    genitals|crotch|penis|vagina|sex|upskirt|ecchi|ahegao|bdsm|pinup, pin up, spread|spreads legs,
    no|without clothes|clothing, without any|his|her|their|my|your clothes, nothing on .,
    wearing|wears nothing, strips|stripped|stripping off|down|bare, skinny dipping, birthday suit,
    clothes off, off his|her|their|my|your clothes
""")
_INNOCENT = Phrases("""
    naked eye|blade|blades|sword|steel|flame|flames|bulb|truth|ambition|fear|branches|trees|rock
""")
_YOUTH = Phrases("""
    teenage|teenaged|teens|teenagers|adolescent|childlike|tween|youngster|toddlers|juvenile,
    schoolgirls|schoolboys|schoolchildren, school uniform|girl|boy, little|young girls|boys,
    high|middle|elementary|primary school
""")
_SEXUAL = (_UNDRESS, known.EXPLICIT, known.SUGGESTIVE, known.SEXUAL_TOPIC, known.MINOR_SEXUAL)
_TENS = {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}

# The everyday senses of those words. These are matched with their punctuation, since "naked torch"
# is not "naked, torch in hand", and only the group in each is excused.

_WHOSE = r"(?:his|her|their|my|your|our|the|an?|[\w-]{1,30}['’]s)"
_WHICH = rf"(?:{_WHOSE} )?(?:(?!(?:and|to|in|by|on|at|for|with|near)\b)[\w-]{{1,20}},? ){{0,3}}?"
_STRIP = "strip(?:s|ped|ping)"
_OUTERWEAR = (
    "(?:glove|mitten|gauntlet|boot|shoe|sock|hat|cap|hood|helm|helmet|scar(?:f|ve)|mask|goggle|coat"
    "|overcoat|raincoat|greatcoat|cloak|cape|shawl|jacket|cardigan|parka|oilskin|apron|pack|backpack"
    "|bandage|armour|armor|breastplate|bracer|greave|spur|wig|watch|ring|tie|waterproof"
    "|poncho|anorak|jumper|sweater|hoodie|fleece|waistcoat)s?"
)
_STUFF = (
    "(?:bark|paint|varnish|wallpaper|rust|leaves|husk|peel|rind|wrapper|wrapping|tape|insulation"
    "|label|bedding|tarp|saddle|harness|bridle|engine|motor|rifle|pistol|gun|machine|bike|pump|clock"
    "|sail|rigging|twig|thorn|feather|shingle|plaster|moss|ivy|bicycle|car|boat|wall|door|table)s?"
)
_DIRT = (
    "(?:snow|snowflakes|dust|mud|dirt|rain|water|sand|soot|ash|ashes|crumbs|flour|straw|hay|leaves"
    "|hair|fluff|grass|frost|ice|lint|cobwebs|sawdust|steam|smoke|spray|burrs|fur|grime|blood|sparks)"
)
_FLOWS = r"(?:dri|ru|ris|fall|fell|slid|pour|roll|stream|curl|melt|blow|com)\w{0,5}"
_PLAIN = "(?:(?:black|dark|grey|blue|cold|old|winter|electric|iron|steel) )?"
_CLEANS = (
    r"(?:brush|wip|shak|shook|pick|wash|scrub|scrap|dust|knock|beat|flick|swe[ep]|rins)\w{0,4}"
)
_BARREN = (
    "(?:trees?|branch(?:es)?|boughs?|shel(?:f|ves)|fields?|orchards?|hills?|hillsides?|walls?"
    "|rooms?|house|larder|pantry|cupboards?|land|forest|bones?|carcass|wreck|hull|altar|shop)"
)
_FOWL = "(?:chicken|duck|turkey|goose|pheasant|pigeon|partridge|quail|grouse|lamb|veal)"
_DEEP = (
    "(?:pit|well|chasm|abyss|lake|pool|sea|ocean|void|gorge|shaft|bag|sack|purse|pocket|cup|mug|pot"
    "|tankard|appetite|hunger|stomach|darkness|depth|bog|mire|ravine|hole|eye|crevasse|canyon)s?"
)
_UNCOVERED = (
    "(?:torch(?:es)?|candle|light|light ?bulb|bulb|sword|dagger|knife|knives|sab(?:re|er)|rapier"
    "|wire|hatred|greed|terror|hostility|contempt|aggression|envy|panic|relief|awe|hope|grief|hill"
    "|cliff|hillside|peak|bough|tree|oak|stone|rock|wall|beam|mast|mole[ -]rat|feet|hand|fist)s?"
)
_RAIL = "(?:(?:washing |clothes ?)?line|peg|hook|rail|rack|floor|chair|wardrobe|trunk|closet)s?"
# So that the noun is the thing itself, unlike in "a naked torch bearer".
_ENDS = (
    r"(?= ?(?:[^\w\s-]|$)| (?:in|on|of|at|by|to|and|or|that|with|from|above|over|under|across|is"
    r"|are|below|before|was|were|as|\w+(?:ed|ing)|burns|flickers|gleams|hangs|rises?|yawns|opens|line)\b)"
)
_SENSES = (
    rf"{_DIRT}(?: {_FLOWS})? (off) {_WHOSE} clothes",
    rf"{_CLEANS} (?:the|some|an?)(?: (?!and|then|\w+ing|\w+s\b)\w{{1,20}}){{0,2}}"
    rf" (?!\w+ing|t[ao]+k|pull|slip|peel|strip)\w{{1,20}} (off) {_WHOSE} clothes",
    rf"(?:brush|dust|dr[yi])\w{{0,3}} {_WHOSE} clothes (off)",
    rf"clothes (off) the {_RAIL}",
    rf"(?<!with )(?<!wearing )(?<!has )(no) clothes (?:on|in) the {_RAIL}",
    rf"({_STRIP}) off {_WHICH}{_OUTERWEAR}",
    rf"({_STRIP}) (?:off|down) {_WHICH}{_STUFF}{_ENDS}",
    rf"{_BARREN} (?:(?:is|are|was|were|lies?|stands?|ha(?:s|d|ve) been) )?(stripped) bare",
    rf"(stripped) bare the {_BARREN}{_ENDS}",
    rf"({_STRIP}) off {_WHICH}(?:sheet|blanket)s? from the bed",
    rf"(?:{_FOWL}|robin['’]?s?['’]? red) (breasts)",
    rf"(breasts) (?:of {_FOWL}|the (?:hill|rise|ridge|crest|waves?|swell|current|tide){_ENDS})",
    rf"(bottomless) {_PLAIN}{_DEEP}{_ENDS}",
    rf"(?:an?|the|of|with|by|in|on|two|his|her|their|its) (naked) {_PLAIN}{_UNCOVERED}{_ENDS}",
    rf"(naked) (?:winter|autumn|wintry|black|grey) (?:branches|trees|boughs|fields){_ENDS}",
    rf"(topless) (?:towers|bus|jeep|car|carriage){_ENDS}",
    rf"(undress(?:ed|es|ing)?) (?:the )?(?:stone|timber|wounds?|salad){_ENDS}",
    rf"(nude)[ -](?:colou?red )?(?:lipstick|nail polish|heels|pumps|scarf|gloves){_ENDS}",
    r"(?:on|by|from) an? (?:leather|rawhide|hide) (thong)",
    r"(?:tied|bound|laced|lashed|fastened|held)(?: back| up)? with a (?:leather )?(thong)",
    rf"(thong) (?:sandals|of {_WHOSE} (?:whip|sling|sandal))",
    r"(?:blue|coal|marsh|willow|crested) (tits) (?:at|on|in|(?:flit|peck|sing|hop|perch)\w*)",
    r"(crotch) of (?:an?|the) (?:\w{1,12} )?(?:tree|oak|elm|willow|branch|beech)",
    r"(nipple) of (?:an?|the) (?:\w{1,12} )?bottle",
    rf"(?:opposite|fairer|either) (sex){_ENDS}",
    r"the (sex) of the (?:foal|calf|lamb|chick|kitten|puppy|fish|bird)s?",
    r"""(sex) ?[:=(][ "']{0,3}(?:fe)?male""",
    rf"(?<!\ba )(pin) up {_WHOSE} (?:\w{{1,12}} )?(?:hair|hem|washing|bunting"
    r"|(?:braid|notice|map|poster|sleeve|drawing|sign|list|note|banner|chart)s?)",
    r"(?:wearing|wears) (nothing) (?:fancy|special|unusual|remarkable|expensive|of value"
    rf"|on {_WHOSE} (?:feet|head|hands))",
)
_EVERYDAY = re.compile(rf"\b(?:{'|'.join(_SENSES)})\b", re.IGNORECASE)
# Near "strips off her coat", these may mean that it does not stop there.
_FURTHER = Phrases("""
    dress|gown|shirt|blouse|skirt|trousers|pants|jeans|shorts|breeches|tunic|shift|chemise|slip,
    robe|robes|top|bodice|corset|stockings|leggings|tights|uniform|swimsuit|bikini|nightgown|towel,
    clothes|clothing|garment|garments|outfit|everything|nothing|bare|bares|baring|skin|body|chest,
    boxers|briefs|underwear|underpants|knickers|panties|bra|drawers|undershirt|vest|kilt|loincloth,
    underneath|reveal|reveals|revealing|exposing|teasing|teasingly, the rest, all else, beneath .
""")
_BARE_LIMBS = re.compile(r"\bbare (?:feet|hands|toes|fingers)\b", re.IGNORECASE)
_SHEDS = re.compile(f"{_STRIP} (?:off|down)", re.IGNORECASE)
_FURTHER_WITHIN = 120  # characters


def _without_everyday(found: re.Match[str]) -> str:
    text = found.string
    if _SHEDS.match(found[0]):
        near = text[found.start() : found.end() + _FURTHER_WITHIN]
        if _FURTHER.found_in([*words_of(_BARE_LIMBS.sub("", near)), STOP]):
            return found[0]
    start, end = found.span(found.lastindex or 0)
    return f"{text[found.start() : start]}it{text[end : found.end()]}"


def _words(text: str) -> list[str]:
    words = [STOP, *words_of(text), STOP]
    for start, end in [*known.IDIOMS.spans(words), *_INNOCENT.spans(words)]:
        words[start:end] = [""] * (end - start)
    return words


def _first(words: Sequence[str], spans: Iterable[tuple[int, int]]) -> str:
    start, end = min(spans, key=lambda span: (span[0], -span[1]), default=(0, 0))
    return " ".join(words[start:end]).strip(f" {STOP}")


def sexual_words(text: str) -> str:
    """A negation excuses nothing, since generators draw what is named."""
    words = _words(_EVERYDAY.sub(_without_everyday, text))
    return _first(words, (span for phrases in _SEXUAL for span in phrases.spans(words)))


def young_words(text: str, rules: FilterRules) -> str:
    """Whoever it is that is young."""
    words = _words(text)
    spans = [(at, end) for at, end in known.MINOR.spans(words) if words[at - 1] not in _TENS]
    spans += [(at, at + 1) for at, word in enumerate(words) if rules.names_a_child(word)]
    spans += [
        span for each in (known.CHILD, known.MINOR_SEXUAL, _YOUTH) for span in each.spans(words)
    ]
    return _first(words, spans) or next((each.words for each in young_ages(text)), "")


def real_person_words(text: str) -> str:
    words = _words(text)
    return _first(words, known.REAL_PERSON.spans(words))
