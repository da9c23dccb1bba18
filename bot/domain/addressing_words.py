"""The vocabulary of address, as patterns over lower-case text without accents."""


def _either(listing: str) -> str:
    """One group from a list that is split at spaces, where _ stands for a space."""
    choices = sorted(listing.split(), key=len, reverse=True)
    return f"(?:{'|'.join(choices).replace('_', ' ')})"


# Said to anyone, so they name nobody. A rank ("Captain") names the one who holds it.
COURTESY = _either("""mr mrs ms mx mister miss madam madame sir dame lady lord master mistress dr
    old young little big senor senora don dona herr frau monsieur господин госпожа""")
PARTICLE = _either("the a an of and de del der di da du la le el al van von bin ibn jr sr in on")
RANK = _either("captain doctor doc professor sergeant king queen prince princess aunt uncle")
HONORIFIC = _either("""san chan kun sama senpai sensei dono さん ちゃん くん 君 さま 様 殿 先輩 先生
    小姐 老师 老師 大人 同学 姐姐 哥哥 姐 哥 啊 呀 씨 님 야 아 जी""")
EVERYONE = _either(r"""(?:every|any)(?:one|body)(?!_(?:i|you)\b) guys folks friends y'all
    (?<=\b(?:hi|hello|hey|morning|evening),?_)all
    みんな 皆さん みなさん 皆 大家 各位 여러분 얘들아 ребята друзья всем todos tout_le_monde""")
ALL_OF_YOU = _either("""you_(?:two|three|four|both|lot|guys) y'all
    you_all(?!_(?:right|day|night|the|this|my|along|about))
    (?:both|all|any|either|each|one|which|two|three)_of_you
    вы_(?:оба|обе|все|двое) vous_deux ihr_beiden? ustedes_dos""")
GIVES = _either("give gave owe pay bring offer sell")  # "I owe you two coins"
ALL_OF_YOU_UNSPACED = _either("你们 你們 二人とも 君たち あなたたち お前ら 너희")

# Names that are also words. In lower case they are the word, if the writer uses capitals.
COMMON_WORDS = frozenset(
    """will hope grace faith joy may rose mark bill pat sue dawn ash sage rain river sky storm
    hunter chance mercy honor honour patience destiny summer autumn winter spring ruby amber pearl
    red blue black white grey gray green brown stone wolf fox raven crow shadow death fate luck
    night echo nova star ember frost thorn reed wren jack rob ray art nick drew chase""".split()  # noqa: SIM905
)

GREETING = _either("""hey hi hello hiya yo oi oh ah ok okay well so and but now please thanks
    thank_you sorry bye goodbye goodnight welcome welcome_back listen come_on yes yeah no
    alright all_right right
    (?:good_)?(?:morning|evening|afternoon) good_night (?:hey|hi|hello)_there
    hola oye gracias bonjour salut merci hallo danke ciao ola
    привет здравствуи(?:те)? эи спасибо слушаи а ну يا مرحبا شكرا שלום היי γεια नमस्ते
    ねえ ねぇ おい あの なあ おはよう こんにちは ありがとう 你好 您好 喂 嘿 谢谢 안녕""")
HAIL = _either(
    "hey hi hello hiya yo oi thanks thx ty hola oye salut hallo привет эи يا ねえ ねぇ おい"
)
ENDEARMENT = _either("my dear dearest sweet poor good darling")
AND = _either(r"and or & \+ y et und e и و と や 和 跟 与")

# What follows a name when the comma was left out: "maud can you help".
TO_YOU = _either(r"""you(?:'re|'ve|'ll|r)? u please what(?:'s)? where why how i i'm let's
    (?:can|could|would|will|do|did|are|were|have|don't|won't|aren't)_(?:you|u|we|i)
    come look wait stop help listen tell get ты вы""")
TO_YOU_UNSPACED = _either(
    r"你 您 好[!。,] (?:は|も)どう(?:思[うい]|する|[?]) はどうですか [은는]_어떻게_생각"
)
# What precedes one: "what do you think maud".
FROM_YOU = _either("""you_(?:think|say|reckon|doing|ok|okay|there|sure|coming|mean|alright)
    (?:are|about|and|love|thank|see|miss|meet|with|to|for)_you come_here please sake dammit
    (?:shut|hurry)_up (?:so|very)_much good_(?:luck|job) ,_[a-z]+n't_(?:he|she|it|they|we|you)""")

# A name set off by commas after one of these explains it: "my sister, Maud, is late".
INTRODUCES = _either(r"""(?:my|his|her|our|their|your|the|an?)(?:_[\w']+){1,2}""")
PRESENTS = _either("this_is meet that's that_is i'm i_am named called")
PREDICATE = _either(r"had said told who whose however though \w+ed \w+s")
EXCEPT = _either("except(?:_for)? but(?:_not)? other_than apart_from")

SPEAKS_TO = _either("""ask(?:s|ed|ing)? tell(?:s|ing)? told greet(?:s|ed|ing)? answer(?:s|ed)?
    address(?:es|ed|ing)? fac(?:e|es|ed|ing) hug(?:s|ged)? kiss(?:es|ed)? nudg(?:e|es|ed|ing)
    pok(?:e|es|ed) tap(?:s|ped)? hand(?:s|ed) hand offer(?:s|ed)? giv(?:e|es) gave
    show(?:s|ed)? approach(?:es|ed)? beckon(?:s|ed)? thank(?:s|ed)? warn(?:s|ed)? elbow(?:s|ed)?
    round(?:s|ed|ing)_on
    спрашива(?:ю|ет) спросила? говор(?:ю|ит) обнима(?:ю|ет)""")
TURNS = _either("""turn(?:s|ed|ing)? say(?:s|ing)? said speaks? spoke whisper(?:s|ed|ing)?
    shout(?:s|ed)? yell(?:s|ed)? call(?:s|ed)? mutter(?:s|ed)? murmur(?:s|ed)? wav(?:e|es|ed|ing)
    bow(?:s|ed)? lean(?:s|ed|ing)? walk(?:s|ed)? hand(?:s|ed)? giv(?:e|es) gave pass(?:es|ed)?
    offer(?:s|ed)? slides? toss(?:es|ed)? repl(?:y|ies|ied) snap(?:s|ped)? talks?
    (?:me|se)_tourne (?:me|se)_(?:giro|gira|vuelvo|vuelve) (?:drehe|wende)_mich
    поворачива(?:юсь|ется) оборачива(?:юсь|ется) поверну(?:лся|лась) обраща(?:юсь|ется)""")
GLANCES = _either("""look(?:s|ed|ing)? glanc(?:e|es|ed|ing) star(?:e|es|ed|ing) nod(?:s|ded|ding)?
    smil(?:e|es|ed|ing) grin(?:s|ned|ning)? wink(?:s|ed|ing)? glar(?:e|es|ed|ing) frown(?:s|ed)?
    смотр(?:ю|ит)""")
NEARS = _either("""(?:kneel|sit|crouch|stand|stop)s?_(?:down_)?(?:beside|by|next_to|before)
    (?:knelt|sat|stood)_(?:down_)?(?:beside|by|next_to) grab(?:s|bed)? shakes? pats? eyes""")
TOUCHES = _either("hand_on takes? took touch(?:es|ed)? squeez(?:e|es|ed) tugs? taps? meets? met")
TOUCHED = _either("shoulders? arm hands? sleeve cheek eyes? gaze")
TOWARDS = _either("to at towards? к ко на vers hacia zu")
NOT_NOW = _either(r"""not never without \w+n't should could would might must will \w+'ll \w+'d
    if whether had have you (?:want|wants|going|need|needs|plan|meant|about|refuse|refuses)_to
    не""")
ANOTHER_TIME = _either("""yesterday earlier already before later tomorrow once ago
    (?:last|that)_(?:night|day|time|week|year)""")
TURNS_UNSPACED = _either("看向 转向 轉向 望向 问 問 告诉 对着 對著")
TURNED_UNSPACED = _either(r"""に(?:向か|向き|尋ね|聞[くいき]|話しかけ|声をかけ|言[ういっ])
    の方[をに]向 を見 (?:에게|한테)_?(?:묻|물|말)""")
