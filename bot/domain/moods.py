"""English words that give a mood away. The first mood listed wins within a sentence."""

import re

from bot.domain.moods_faces import Mood

_EYES = r"(?:eyes?|gaze|voice|face|expression|tone)"
_GOES = r"(?:\w+ )?"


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
        | amuse(?:d|ment) | excite(?:d\w*|ment) | thrilled | glee\w* | relie(?:f|ved)""",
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
