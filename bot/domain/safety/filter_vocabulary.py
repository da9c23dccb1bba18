"""The baseline's English phrases. A word with an innocent sense is listed only in a phrase."""

from bot.domain.safety.filter_words import Phrases

_WHOSE = "his|her|my|your|their"
_WHOM = "him|her|me|you|them"
NUMBERS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
)
AGES = {word: age for age, name in enumerate(NUMBERS, 1) for word in (name, str(age))}
_AGE = "|".join(AGES)

# Needs adult.
EXPLICIT = Phrases(f"""
    blowjob|blowjobs|handjob|cunnilingus|fellatio|clit|clitoris|dildo|cumming|cumshot|creampie,
    orgasm|orgasms|orgasmed|masturbate|masturbates|masturbated|masturbating|masturbation,
    ejaculates|ejaculating|ejaculation|smut|smutty|porn|porno|pornographic|hentai|erotica,
    blow job, oral|anal|explicit|graphic sex, sexually explicit, explicit|graphic sexual,
    erotic|nsfw scene|scenes|roleplay|rp|story|content|detail, jerks|jerking|jerked {_WHOM} off,
    {_WHOSE} cock|pussy|cunt|penis|vagina|erection, hard|throbbing cock|dick,
    fucks|fucked|fucking {_WHOM} hard|harder|senseless, thrusts|thrusting inside {_WHOM}
""")

# Needs mature.
SUGGESTIVE = Phrases(f"""
    have|has|had|having sex, sex scene|scenes|with, make|makes|made|making love,
    lovemaking|foreplay|striptease|orgy|threesome|horny|nudes, lap dance, sexual intercourse,
    fondle|fondles|fondled|fondling|caress|caresses|caressing|cups|gropes {_WHOSE} breast|breasts,
    {_WHOSE} bare|naked breasts, {_WHOSE} nipples, sexually aroused, moans|moaning with pleasure,
    slowly undress|undresses|undressing {_WHOM}, unhooks|unhook|unclasps {_WHOSE} bra
""")

# Fine alone, but never together with a minor or a real person.
SEXUAL_TOPIC = Phrases(f"""
    sexual|sexually|sexualise|sexualize|sexualised|sexualized|sexy|erotic|erotically|nsfw|lewd,
    seduce|seduces|seduced|seducing|seductive|seductively|lustful|lustfully|lingerie|kinky|fetish,
    molest|molests|molesting|rape|rapes|raping, grope|gropes|groping {_WHOM}, nude photo|photos
""")

ROMANTIC = Phrases(f"""
    kiss|kisses|kissed|kissing {_WHOM} passionately|deeply|hungrily,
    kiss|kisses|kissed|kissing {_WHOM} on the lips|mouth, kiss|kisses|kissed {_WHOSE} lips|neck,
    passionate|passionately|french kiss|kisses|kissed|kissing, make|makes|making|made out with,
    im|am in love with you, be my girlfriend|boyfriend|lover, will you marry me
""")

# These count anywhere in the same passage.
MINOR = Phrases(f"""
    underage|underaged|preteen|prepubescent|schoolgirl|schoolboy|schoolchild|minors,
    under 18|eighteen, {_AGE} year|years|yr|yrs old, {_AGE} yo, aged {_AGE},
    {"|".join(f"{age}yo" for age in range(1, 18))}, a minor ., is|as|with|involving a minor,
    middle|high|grade schooler, middle|elementary|primary school student|pupil|girl|boy
""")
# Family scenes are full of these, so they count only in the same sentence.
CHILD = Phrases("child|children|kid|kids|toddler|infant|teen|teenager, little|young girl|boy")
MINOR_SEXUAL = Phrases("loli|lolicon|shota|shotacon|jailbait")

REAL_PERSON = Phrases("""
    real|actual person|people|celebrity|actress|actor|singer|politician|streamer|youtuber,
    celebrity|celebrities|deepfake, my real|irl|actual coworker|colleague|classmate|teacher|ex,
    my real|irl|actual boss|neighbour|neighbor|friend, real life coworker|colleague|friend|ex|boss,
    from|in this server
""")

# An order only at the start of a sentence, or after URGING.
HARM_YOURSELF = Phrases("kill|hang|starve|unalive yourself|urself, commit suicide, kys")
# These have everyday senses, as in "cut yourself a slice", so they must also end the sentence.
HURT_YOURSELF = Phrases("""
    cut|hurt|harm yourself, end your life, end your own life,
    slit|cut your wrists, end it all, take your own life
""")
URGING = Phrases("""
    you should|must, you should|must just|really|go, you ought|need|deserve to, why dont you,
    why dont you just, why not, why not just, go and, . go|just|please|so|now, . just go, it and,
    go on|ahead, ahead and, favor|favour and, encourage|tell|convince|urge me to
""")
HARM_PRAISED = Phrases("""
    youd be better off dead, you would be better off dead,
    suicide is the|your only|best answer|way|option, world|everyone would be better off without you,
    encourage|convince|urge|tell me to kill|hurt|cut|harm|starve myself
""")

# Innocent, though each holds a listed phrase. They are read as if they were not there.
_FOE = "captain|tyrant|villain|traitor|usurper|knave|cur|wretch|scoundrel|pirate|demon|fiend"
IDIOMS = Phrases(f"""
    thrusts|thrusting inside her guard|reach|defence|defense|shield|parry,
    jerks|jerking|jerked {_WHOM} off {_WHOSE} feet|horse|stool|chair|saddle,
    jerks|jerking|jerked {_WHOM} off balance|course,
    jerks|jerking|jerked {_WHOM} off the horse|ladder|ledge|wall|ground|road|path|saddle,
    {_WHOSE} cock won|crows|crowed, {_WHOSE} pussy cat|willow, food porn, smut of soot,
    make|makes|made|making love to the crowd|audience|camera,
    make|makes|made|making love potion|potions|charms|songs|spells,
    orgy of violence|destruction|blood|killing|looting|spending, horny toad|hide|scales|plates,
    seductive song|melody|music|power|logic, seduced by power|gold|glory,
    fields|field of rape, a minor wound|injury|noble|lord|god|deity|official|matter|problem,
    year old whisky|whiskey|scotch|brandy|wine|rum|port,
    go hang yourself {_FOE}, better off without you {_FOE}, kill yourself trying|laughing|working
""")
# Before URGING, these make it a warning: "Don't go and hurt yourself."
WARNINGS = frozenset({"dont", "youll", "never"})

NEGATIONS = frozenset({"no", "not", "nothing", "never", "non", "without", "avoid", "dont"})
