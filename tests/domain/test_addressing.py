"""Model-labelled cases. Each line is a post, then an arrow, then who it speaks to.

The rules were fitted to these, so they guard against regressions and do not measure accuracy.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.addressing import addressed

CAST = {
    "maud": ["Maud Grey", ""],
    "tolly": ["Mister Tolliver Finch", "Tolly"],
    "brann": ["Captain Brann"],
    "will": ["Will Finch"],
    "hope": ["Hope"],
    "keeper": ["The Keeper of Bells"],
    "zoe": ["Zoë O'Neil"],
    "ipek": ["İpek"],
    "misaki": ["田中美咲"],
    "ming": ["王小明"],
    "minsu": ["김민수"],
    "ivan": ["Иван Петров"],
    "layla": ["ليلى"],
    "priya": ["प्रिया"],
}

PLAIN = """
Maud, come here. -> maud
What do you think, Maud? -> maud
I know, Maud, that it is late. -> maud
"Tolly, where is Maud?" -> tolly
Where is Maud, Tolly? -> tolly
MAUD! -> maud
hey tolly how are you -> tolly
maud can you help -> maud
what do you think maud? -> maud
so @maud is this yours -> maud
Good morning, Mr. Tolliver. -> tolly
Miss Grey, a word. -> maud
Captain, we are sinking! -> brann
Keeper, ring it. -> keeper
**Maud**, look. -> maud
Tolly and Maud, sit down. -> tolly maud
Brann, Maud, and Tolly: with me. -> brann maud tolly
Tolly, wait. Maud, go on. -> tolly maud
zoe, is that you? -> zoe
O’Neil! -> zoe
İpek, gel. -> ipek
İyi. I hope, Will, that you know. -> will
*I turn to Maud* -> maud
*asks Tolly* Is it far? -> tolly
She whispered to Maud. "Run." -> maud
*looks at Brann* Well? -> brann
*glances at Maud* "Tolly, say something." -> tolly
*hands the key to Maud and Tolly* -> maud tolly
Hello, everyone. -> ALL
Are you two coming? -> ALL
*turns to everyone* -> ALL
Maud, Tolly, you two stay. -> maud tolly
Will, will you come? -> will
Hope, wait! -> hope
美咲さん、おはよう。 -> misaki
どう思う、田中さん？ -> misaki
*美咲に向かって微笑む* -> misaki
小明，你好吗？ -> ming
小明你在哪里 -> ming
我对小明说：“走吧。” -> ming
大家好！ -> ALL
민수야, 어디 가? -> minsu
Иван, где Мод? -> ivan
*поворачиваюсь к Ивану* -> ivan
كيف حالك يا ليلى؟ -> layla
प्रिया, इधर आओ। -> priya
I think Maud is lying. ->
Maud's key is gone. ->
*I look at Maud's key* ->
I saw Tolly, Maud, and Brann. ->
My sister, Maud, is late. ->
This is my friend, Maud. ->
Ask Maud. ->
Should I ask Maud? ->
I told Maud yesterday. ->
"I asked Maud about it." ->
*I don't look at Maud* ->
*turns away from Maud* ->
*Maud, startled, drops the cup* ->
Will you come? I hope so. ->
We have nothing left but, well, hope. ->
Mister, spare a coin? ->
The, uh, door. ->
Finch, come here. ->
Maudlin, isn't it? ->
Everyone is dead. ->
Everyone I know is dead. ->
All you need is a key. ->
hi all -> ALL
Are you all right? ->
I owe you two coins. ->
Write to a@maud.example ->
美咲は嘘をついている。 ->
小明的钥匙不见了。 ->
Я думаю, Иван врёт. ->
مفتاح ليلى ضاع ->
"""

HARD = r"""
Oh for God's sake Maud, put it down! -> maud
Maud — no. -> maud
M-Maud... is that you? -> maud
'Tolly,' I say, 'where were you?' -> tolly
Maud? She left an hour ago. ->
"Who did it?" I ask Brann, ignoring Maud. -> brann
I kneel beside Maud. "Are you hurt?" -> maud
*grabs Tolly by the collar* Where is it? -> tolly
I put a hand on Maud's shoulder. "You did well." -> maud
To Maud: did you lock it? -> maud
> Tolly, run!\nWho shouted that? ->
Not you, Tolly. Maud, you go. -> maud
Everyone except Tolly, follow me. -> BUT tolly
Tolly, tell Maud that I am sorry. -> tolly
Tolly, Maud and I are leaving. -> tolly
Unlike Tolly, Maud can swim. ->
If you see Maud, tell her to wait. ->
As for Maud, you can forget her. ->
The innkeeper, Maud, pours another round. ->
Maud, who had been silent, stood up. ->
Maud, who is that? -> maud
I remember how I turned to Maud that night. ->
Brann's right, Tolly, and you know it. -> tolly
thx tolly lol -> tolly
tolly u there -> tolly
Against my will, Hope, I agree. -> hope
That is all. ->
¿Qué opinas, Maud? -> maud
Je me tourne vers Maud. -> maud
Иван сказал, что ты врёшь. ->
ねえ美咲ちゃん聞いてる？ -> misaki
민수 씨는 어떻게 생각해요? -> minsu
"""

ORDINARY = r"""
*I set the lantern down and rub my hands.* "Cold night. Any news, Brann?" -> brann
"You knew," I say, rounding on Tolly. "You knew all along." -> tolly
lol ok. so maud what's the plan -> maud
*walks over to Maud and sits* mind if I join you? -> maud
"I'm not sure Brann would agree," she says, folding the map. ->
*Maud snorts.* "Ask the captain. He was there." ->
"Don't look at me. Tolly had the key last. Didn't you, Tolly?" -> tolly
Alright everyone, listen up! -> ALL
Maud I need your help -> maud
I wait until Tolly has left, then open the letter. ->
"Thank you so much Maud!" -> maud
*He raises his glass.* "To absent friends." ->
What about you, Zoe? And you, Will? -> zoe will
I give Brann a long look. "Your move." -> brann
Tolly is such an idiot, isn't he Maud? -> maud
*She turns her attention back to the Keeper.* "Go on." -> keeper
"If Maud finds out, Tolly, we're both dead." -> tolly
Where did Brann go? ->
Shut up Tolly -> tolly
Can someone tell me where Maud lives? ->
"""

BEYOND_THE_RULES = """
Mauuud! -> maud
Who took it? Maud. ->
Maud: I never said that. ->
She said "Maud, run" and then she fell. ->
Hope, like bread, goes stale. ->
"Maud," Tolly had called her. ->
Ваня, иди сюда! -> ivan
昨日、美咲、来なかったよね。 ->
"""


def everyone_in(who):
    return [each for each in CAST if each not in who] if who[:1] in (["ALL"], ["BUT"]) else who


def cases(table):
    return [
        (post.strip().replace("\\n", "\n"), everyone_in(who.split()))
        for post, _, who in (line.rpartition("->") for line in table.strip().splitlines())
    ]


def spoken_to(post):
    return [list(CAST)[each] for each in addressed(post, dict(enumerate(CAST.values())))]


@pytest.mark.parametrize(("post", "who"), cases(PLAIN) + cases(HARD) + cases(ORDINARY))
def test_being_talked_about_is_not_being_addressed(post, who):
    assert spoken_to(post) == who


@pytest.mark.xfail(strict=True, reason="needs the sense of the post, not only its form")
@pytest.mark.parametrize(("post", "who"), cases(BEYOND_THE_RULES))
def test_known_misses(post, who):
    assert spoken_to(post) == who


def test_a_shared_first_name_goes_to_whoever_has_it_in_full():
    names = {1: ["Alice Liddell"], 2: ["Alice"]}
    assert addressed("Alice, look.", names) == [2]
    assert addressed("Alice Liddell, look.", names) == [1]


@pytest.mark.parametrize("name", ["[x].*(", "R2-D2", "🌙", "Dr. Who", "X", "_sam_", "Straße"])
def test_any_name_can_be_called(name):
    assert addressed(f"{name}, look.", {1: [name, " "], 2: ["Maud"]}) == [1]


@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.text(max_size=60), st.lists(st.text(max_size=8), max_size=2))
def test_an_at_sign_always_reaches_a_character(noise, other):
    found = addressed(f"{noise} @Maud", {1: ["Maud"], 2: other})
    assert found.count(1) == 1
