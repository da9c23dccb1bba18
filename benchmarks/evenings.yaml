# Two evenings in a channel, for benchmarks/room.py. Model-written and model-labelled, before the
# rules were. After a line's " | " stand the bundled characters whose interests it touches, or
# "heavy" where none should butt in. Nobody addresses a character.
tuning: |
  ana: evening all
  ben: yo
  cal: finally home, traffic was insane
  ana: same, took me an hour
  dee: anyone up for valorant later
  ben: maybe after dinner
  cal: i have three library books overdue and i'm scared to go back | Ulgrim
  ana: the librarian at mine is terrifying | Ulgrim
  ben: just pay the fine lol | Ulgrim
  dee: my wifi keeps dropping every ten minutes
  eli: did you try restarting the router
  dee: yes obviously
  eli: could be the cable then
  fay: trying to make chicken soup and it tastes like nothing | Sun-hee
  ana: more salt, always more salt | Sun-hee
  fay: how long do you simmer bones for a decent broth | Sun-hee
  ben: no idea i live on toast
  gus: new phone came today
  cal: which one
  gus: the green one, battery is way better
  dee: nice, mine dies by lunch
  hal: slugs ate every single one of my lettuces | Winston Ulgrim
  ana: my tomatoes never ripen either | Winston
  hal: thinking of getting an allotment next year | Winston
  eli: i have a meeting at 8 tomorrow kill the lights
  ben: who schedules that
  eli: my manager, who else
  ivy: dnd tonight and i rolled three nat 1s in a row | Sevens
  gus: our dungeon master keeps putting traps on every door | Sevens
  ivy: next campaign i'm playing a necromancer with a skeleton army | Ulgrim Sevens
  cal: what time is the stream
  dee: nine i think
  cal: cool thanks
  jo: hey sorry i've been quiet, my grandad passed away on sunday | heavy
  ana: oh jo i'm so sorry | heavy
  jo: he used to take me to the library every saturday | heavy
  ben: sending hugs, that's so hard | heavy
  jo: i still have his piano, can't look at it | heavy
  fay: we're here if you need anything | heavy
  jo: thanks all | heavy
  kit: did the patch drop yet
  dee: yeah they nerfed my main again
  kit: of course they did
  gus: i need a haircut so bad
  ben: do it yourself, what could go wrong
  lou: left my umbrella on the bus again, third one this year | Tolly
  ana: try the lost property office | Tolly
  lou: they never have anything
  eli: i keep saying i'll go to the gym and then i don't
  cal: same for two years now
  max: started piano lessons at 31, my left hand is useless | Idris
  ivy: mine is so out of tune it hurts | Idris
  max: i could never play in front of people though, stage fright | Idris
  dee: ok who changed the server icon
  kit: not me
  gus: it's an improvement tbh
  ned: watched a documentary on art forgery, guy fooled museums for decades | Florian
  ana: i love a good heist story | Florian
  ben: my rent is going up again
  cal: how much
  ben: two hundred a month
  fay: that's criminal
  oz: rereading murder on the orient express | Ziba Ulgrim
  ned: i never guess the killer in detective novels | Ziba
  kit: is it friday yet
  eli: it's tuesday
  pia: a goose chased me along the river today | Maud
  hal: we stayed at a tiny old inn by a ferry crossing last summer | Maud
  gus: my sister is visiting this weekend
  dee: fun or not fun
  gus: bit of both
  kit: you always do this, you bail and then act like it's my fault | heavy
  dee: don't you dare put that on me | heavy
  kit: you're such a selfish idiot honestly | heavy
  dee: go back to your stupid dungeon game then | heavy
  ana: guys please take it to dms | heavy
  kit: whatever | heavy
  ben: so anyway
  cal: anyone know a good laptop under 600
  eli: get a refurbished one
  quin: would you go on a colony ship if you had to sleep for a hundred years | Bisi
  max: only if somebody competent is fixing the spaceship | Bisi
  ben: i can't even sleep eight hours
  ray: camping alone in the forest and heard a voice at night, never again | Lorna
  oz: that's how every horror movie starts | Lorna
  fay: pizza just arrived brb
  gus: what toppings
  lou: my dream is to get a pilot licence and fly a little plane | Ines
  ned: expensive hobby
  ana: the key thing is to just start
  cal: did you get my message about saturday
  ben: yeah i'll be there
  eli: the world is so weird right now
  ivy: i have to cut my screen time
  max: good luck with that
  hal: it's been raining for six hours
  pia: my mum called me twice today for no reason
  quin: haha that's a good joke
  ray: ugh forgot to do laundry
  oz: i've been having panic attacks at work and i don't know what to do | heavy
  ana: that sounds awful, have you seen anyone about it | heavy
  oz: not yet, i can't even cook or read anymore | heavy
  fay: please be gentle with yourself | heavy
held out: |
  Ana: gm, or evening, whatever it is
  Ben: long day
  Cal: my boss moved the deadline up a week
  Dee: oof
  Eli: can you push back on it
  Cal: already tried
  Fay: anyone watching the match tonight
  Gus: yeah we're going to lose
  Fay: have some faith
  Hal: what's everyone reading, i need something for the library's book club | Ulgrim
  Ivy: a fantasy one where the dark lord is the main character | Ulgrim Sevens
  Hal: evil wizards are always the most fun | Ulgrim Sevens
  Jo: i only read the backs of cereal boxes
  Kit: my headphones broke on one side
  Lou: warranty?
  Kit: expired last month of course
  Max: they plan it that way
  Ned: i chopped onions for an hour and my knife is so blunt | Sun-hee
  Oz: what are you cooking | Sun-hee
  Ned: ramen from scratch, the stock has been going since noon | Sun-hee
  Pia: save me some
  Quin: parking ticket. again.
  Ray: how do you keep doing that
  Quin: the signs are confusing ok
  Sam: does anyone have the link to the spreadsheet
  Tess: pinned in the other channel
  Sam: found it ty
  Ana: my courgettes have taken over the whole garden | Winston
  Ben: my neighbour grows prize leeks and won't tell anyone how | Winston
  Cal: i can't keep a cactus alive | Winston
  Dee: the new season is so slow
  Eli: it picks up after episode four
  Dee: that's what you said last time
  Fay: GOAL
  Gus: offside
  Fay: i hate this sport
  Hal: vet just called. we have to put Biscuit to sleep tomorrow | heavy
  Ivy: oh no hal | heavy
  Hal: fourteen years, he's the best dog | heavy
  Jo: i'm so so sorry | heavy
  Hal: he loved digging up the garden | heavy
  Kit: give him all the treats tonight | heavy
  Hal: i will. thanks guys | heavy
  Lou: has anyone done their taxes yet
  Max: don't remind me
  Lou: the website logged me out three times
  Ned: i just pay someone
  Oz: bought a set of metal dice for the campaign | Sevens
  Pia: our party spent two hours arguing with a goblin | Sevens Ulgrim
  Oz: did you at least get the treasure | Sevens
  Quin: what's a good gift for a coworker i barely know
  Ray: candle
  Sam: gift card, be honest about it
  Tess: my back hurts from this chair
  Ana: standing desk changed my life
  Ben: found a wallet on the platform and handed it in | Tolly
  Cal: i wonder what happens to all the stuff nobody claims | Tolly
  Dee: i'd love a robot that just finds my things | Tolly
  Eli: is the voice channel lagging for anyone else
  Fay: fine for me
  Eli: must be my end
  Gus: going to run 5k tomorrow, hold me to it
  Ivy: we will not
  Jo: learning a waltz on the keyboard for my cousin's wedding | Idris
  Kit: i quit music at twelve and regret it | Idris
  Lou: what should i name my new account
  Max: anything but numbers at the end
  Ned: are you seriously calling me a liar | heavy
  Oz: i'm saying you made it up, yes | heavy
  Ned: screw you, i've had enough of your crap | heavy
  Oz: go cry into your soup | heavy
  Tess: both of you knock it off | heavy
  Ned: he started it | heavy
  Pia: sooo how about that weather
  Quin: cold
  Ray: i saw a fake vermeer at the gallery and honestly couldn't tell | Florian
  Sam: how does anyone even steal a painting that big | Florian
  Ana: need to be up at six, why am i still here
  Ben: one more game
  Cal: famous last words
  Dee: booked a sleeper train to vienna, feels like i should solve a murder on it | Ziba
  Eli: it's always the nephew who did it | Ziba
  Fay: my package says delivered and it's not here
  Gus: check with the people next door
  Fay: it was behind the bins
  Ivy: i've been playing a game where you sit in a fire lookout tower with a radio | Lorna
  Jo: woods at night creep me out so much | Lorna
  Kit: who wants to do a movie night next week
  Lou: me
  Max: depends on the day
  Pia: thursday works
  Quin: the water pump broke and i fixed the valve myself, basically an engineer now | Bisi
  Ray: space travel would be so lonely though | Bisi
  Sam: coffee at 10pm was a mistake
  Tess: you never learn
  Ana: my code works and i don't know why
  Ben: don't touch it
  Cal: went to an air show, the old propeller planes were gorgeous | Ines
  Dee: i'd get lost instantly, can't read a map | Ines
  Eli: should i dye my hair blue
  Fay: yes
  Gus: do it
  Ivy: the landlady at the village pub knows everyone's secrets | Maud
  Jo: geese are just angry security guards | Maud
  Kit: how do i mute a channel
  Lou: right click it
  Max: my mom's biopsy came back and it's not good | heavy
  Pia: max i'm so sorry | heavy
  Max: i'm taking the train home tonight | heavy
  Quin: do you need anything, we can cook for you | heavy
  Max: i don't know. i'm just scared | heavy
  Ray: thinking of you both | heavy
  Sam: going to head off soon
  Tess: same, early start
  Ana: does anyone remember the wifi password at the cafe
  Ben: it's on the receipt
  Cal: my nan knitted me a purple cardigan and i'm never taking it off | Ulgrim
  Dee: if i had minions i'd conquer the world by friday | Ulgrim
  Eli: you can't even conquer your inbox
  Fay: harsh but fair
  Gus: ok one more and then bed
  Ivy: night everyone
