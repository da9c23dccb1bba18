# Chat messages for benchmarks/room.py, model-written and model-labelled. The held-out part was
# written after the rules were finished.
cast: [Ulgrim the Undying, Maud Ferrow, Oh Sun-hee / Sun-hee, Hope, Will, Rose Tanaka]
tuning:
  to a character: |
    gm ulgrim
    gn ulgrim
    thoughts ulgrim?
    opinions maud?
    ulgrim what do you think
    ulgrim how many hours left
    yo ulgrim
    sup ulgrim
    morning maud ☕
    night night ulgrim
    @Ulgrim settle this
    @maud is the ferry running
    ulgrim
    ULGRIM!!!
    ulgrim help
    maud explain
    ulgrim tell them about the toad
    ulgrim do the voice
    what's for dinner maud
    whats the soup today sun-hee
    how's the library ulgrim
    how was your day maud
    u up ulgrim
    you good ulgrim?
    thanks ulgrim that actually helps
    ty maud
    lol shut up ulgrim
    go to bed ulgrim
    nice one ulgrim
    good point maud
    ulgrim is pineapple on pizza evil?
    ulgrim is it true you lost to a goatherd
    ulgrim are cats minions
    maud does the goose bite
    ulgrim should i text her back
    ulgrim would you fight a swan
    hey ulgrim, long time no see
    heyyy maud
    ulgrimmm wake up
    hiii ulgrim :3
    ok ulgrim but what about taxes
    wait ulgrim you can do fog?
    ulgrim my man
    ulgrim buddy we need to talk
    any advice ulgrim
    any recs maud?
    tell us a story ulgrim
    say something ulgrim
    i love you ulgrim
    we missed you maud
    happy friday ulgrim
    merry christmas maud
    back me up here ulgrim
    help me out maud
    ulgrim and maud, who would win
    gm ulgrim and maud
    lord ulgrim i have a request
    dear ulgrim, my roommate eats my food
    ulgrim: tabs or spaces
    maud - one ale please
    what would you do ulgrim
    is that true ulgrim?
    right ulgrim?
    agree maud?
    ulgrim pls
    ulgrim no
    so ulgrim, any plans for the weekend
    anyway maud how's business
    sunhee how do i fix salty broth
    sun hee what knife should i buy
    ulgrim rate my setup
    ulgrim roast bob
    ulgrim i need a name for my cat
    maud we're out of bread
    ulgrim that was rude
    ulgrim this is your fault
    i failed my exam today. ulgrim say something nice
    just got home, ulgrim did you miss me
    *pokes ulgrim*
    *waves at maud*
    I turn to Maud. "A room, please."
    I ask Maud about the bell
    gm hope
    hi will
    hope what do you think
    rose can you help me
    thoughts rose?
    thanks will
    will, are you there?
    good night hope
    @hope hello
    what do you think will
    hey rose how are you
    will do you like jazz
    how are you hope?
    Rose, pick a number
    ulgrim 👀
    o/ ulgrim
    welcome back ulgrim
    congrats ulgrim
    ulgrim who's your favourite author
    ulgrim whats 9 + 10
    you're the best ulgrim
    never change ulgrim
    ulgirm you there
    cheers maud
    hola ulgrim
    ulgrim, que opinas?
    sorry ulgrim i didn't mean it
    be honest maud is this a bad idea
    ulgrim give me a quest
    ulgrim can dogs eat grapes
    what do you reckon, ferrow?
    calm down ulgrim
    question for you ulgrim: why a cardigan
    ulgrim look at this
    afternoon ulgrim, hows tricks
    care to weigh in ulgrim
    ulgrim thoughts
    ulgrim ^
    good morning ulgrim
    Good evening, Ulgrim.
    hey there ulgrim!
    ulgrim?
    ulgrim, thoughts?
    what say you ulgrim
    what do u think ulgrim
    ulgrim don't do that
    ulgrim have a biscuit
    ulgrim have you eaten
    ulgrim did bob win?
    ulgrim u there
    ulgrim got any tips?
    ulgrim any thoughts on this
    your take ulgrim?
    morning ulgrim
    ulgrim is that you
    ulgrim was that a threat
    ulgrim will it rain
    thank you so much ulgrim
    well done ulgrim
    lol ulgrim
    hi ulgrim how's it going
    how's it going ulgrim
    what's up ulgrim
    ulgrim stop
    ulgrim — thoughts?
    Hola Maud, ¿qué tal?
    goodnight ulgrim sleep well
    love you ulgrim
    ulgrim help me with this
    hey will what's up
    ulgrim you're wrong
    help ulgrim
    can you help ulgrim
    ulgrim settle an argument
    ulgrim tell us
    yeah ulgrim why
    good luck ulgrim
    ulgrim needs to answer this: cats or dogs?
    what about you ulgrim
    hbu ulgrim
    wdyt ulgrim
    g'morning ulgrim
    ulgrim 2+2?
    UlGrIm HeLLo
    **ulgrim** hello
    ulgrim, the library is on fire
    ulgrim the library is on fire
    ulgrim in your opinion whats best
    ulgrim good morning
    is it raining ulgrim
    who's right ulgrim
  not to one: |
    ulgrim said that yesterday
    maud told me the same thing
    ulgrim is so funny
    ulgrim is the best bot here
    i love ulgrim
    i miss maud
    did you see what ulgrim wrote
    have you guys talked to ulgrim yet
    ask ulgrim
    you should ask maud about it
    ulgrim's cardigan is iconic
    ulgrims hours are never getting signed
    who added ulgrim
    who is ulgrim
    is ulgrim down?
    does maud ever sleep
    ulgrim would hate this
    ulgrim will never finish those hours
    lol ulgrim just roasted bob
    maud always says that
    that's such an ulgrim thing to say
    you sound like ulgrim
    i asked ulgrim and he said no
    i told maud about my day earlier
    someone tell ulgrim to chill
    don't encourage ulgrim
    ulgrim and maud were arguing earlier
    me and ulgrim are besties now
    i drew ulgrim last night
    fanart of maud coming soon
    classic ulgrim
    poor ulgrim
    ulgrim hates mondays
    ulgrim thinks phones are sorcery
    what do you think of ulgrim
    how do you talk to maud
    ulgrim has a point tbh
    ulgrim can be a bit much
    ulgrim doesn't know what wifi is
    maud isn't real bro
    wait ulgrim called me overseer
    ok ulgrim was right
    my cat looks like ulgrim
    we need more bots like maud
    i think ulgrim likes you
    apparently maud runs an inn
    ulgrim when he sees a library fine
    ulgrim be like
    gm everyone
    hi all
    anyone up for valorant?
    you guys are the worst
    hey guys, what's up
    does anybody have the notes
    !play ulgrim theme
    .rank ulgrim
    oh, really?
    oh you would say that
    oh no
    oh what do you mean
    my undying love for pizza
    the sun is finally out
    hope you feel better
    hope everyone is ok
    i hope so
    hey hope you're doing well
    there is no hope
    never lose hope
    hope it works out
    thanks, hope that helps
    will you be on later?
    will do
    i will
    what do you think will happen
    will it rain tomorrow
    ok will check tonight
    against my will
    yeah he will
    will anyone be around at 8
    free will is a myth
    prices rose again
    she gave me a rose
    rose gold is overrated
    i'd go with the rose
    Hope that's alright with you
    Will try again tomorrow.
    the temperature rose, so we left
    one can only hope
    ulgrim made me laugh so hard
    maud gave me a room for free
    remember when ulgrim fought the toad
    can we get ulgrim in the other channel
    why is maud so grumpy
    where did ulgrim go
    good thing ulgrim can't read this
    bob keeps poking ulgrim
    i was talking with maud, she's great
    ulgrim, the skeleton guy, said no
    team ulgrim
    ulgrim for president
    not even ulgrim could fix this
    stop bullying ulgrim
    just say "gm ulgrim" and he answers
    check https://example.com/ulgrim
    ulgrim needs a nap
    sun-hee yelled at me about onions
    sorry ulgrim took so long to set up
    did ulgrim answer you?
    if ulgrim says so
    bob you and ulgrim would get along
    honestly ulgrim kinda scares me
    i'd trust maud
    lmao ulgrim really said that
    my favourite is ulgrim
    ulgrim dijo eso ayer en la biblioteca
    hablé con ulgrim
    ich habe gestern mit ulgrim
    ulgrim is weird
    i think ulgrim is broken
    have you seen ulgrim
    has anyone seen ulgrim today
    ulgrim was here earlier
    bob sounds like ulgrim
    i hope it works
    hope so
    will be there
    ulgrim probably thinks so
    ulgrim and i talked
    i heard ulgrim got fined
    my friend maud is visiting
    talked to ulgrim lol
    ulgrim cracks me up
    ulgrim lol
    i can't stand ulgrim
    everyone loves ulgrim
    nobody asked ulgrim
    i agree with ulgrim
    maybe ulgrim knows
    ulgrim the undying is a great name
    Ulgrim sat down.
    what did ulgrim say
    how old is ulgrim
    i wonder what ulgrim thinks
    i wonder if ulgrim can hear us
    i know ulgrim will say no
    bob hates ulgrim
    she adores maud
    do you like ulgrim
    do you remember ulgrim
    i prefer maud over ulgrim
    apparently ulgrim
    ulgrim > maud
    rip ulgrim
    is that ulgrim
held out:
  to a character: |
    ulgrim u awake
    maud got a sec
    hey maud quick one
    nighty night ulgrim
    good afternoon maud
    ulgrim what even is a lich
    ulgrim why are you like this
    maud can i pay tomorrow
    ulgrim pick one, cake or pie
    ulgrim guess what
    ulgrim i did the thing
    maud my train got cancelled
    ulgrim bob is being mean
    ulgrim read any good books lately
    whats your favourite colour ulgrim
    do you ever sleep maud
    where do you live ulgrim
    you ok maud
    have a nice day ulgrim
    take a break maud
    that's rich coming from you ulgrim
    big if true ulgrim
    fair enough maud
    no way ulgrim
    see ya ulgrim
    later maud
    tysm ulgrim
    ayy ulgrim
    oi ulgrim get in here
    @ulgrim ???
    @Sun-hee how much garlic
    ulgrim!! it's my birthday
    ok but ulgrim what about the toad
    guys watch this. ulgrim, sing
    ulgrim maud says hi
    sun-hee teach me to dice an onion
    ms ferrow, a word
    ulgrim verdict?
    yes or no ulgrim
    pizza or tacos maud?
    hope, you around?
    yo will
    will how was work
    morning rose
    what about you hope
    rose what's the plan
    ty hope
    you there will?
    ulgrim do u like me
    ulgrim is a hotdog a sandwich
    maud was the river angry today?
    ulgrim hi
    alright ulgrim your turn
    over to you maud
    come on ulgrim
    please ulgrim
    i'm sorry maud
    i blame you ulgrim
    ulgrim, be serious
    hey ulgrim i have a question
  not to one: |
    ulgrim ignored me earlier
    maud seems nice
    ulgrim is growing on me
    i got roasted by ulgrim
    bob made ulgrim cry
    we should get ulgrim a hat
    anyone else find maud scary
    lol did ulgrim just say that
    what's ulgrim on about
    ulgrim has been quiet today
    maud would know
    ulgrim can't count apparently
    i bet ulgrim cheats
    pretty sure maud hates me
    i screenshotted what ulgrim said
    that was ulgrim not me
    you and maud have the same energy
    he thinks he's ulgrim
    are you talking about ulgrim
    were you there when ulgrim lost it
    my mum would love maud
    they nerfed ulgrim
    ulgrim memes go in the other channel
    ulgrim fan club meets friday
    new ulgrim lore just dropped
    the ulgrim bot is back
    who wrote maud
    how does ulgrim work
    can someone ask maud for me
    i'm dressing as ulgrim for halloween
    i named my cactus ulgrim
    everybody fears maud
    gotta respect ulgrim
    justice for ulgrim
    ulgrim supremacy
    ulgrim or maud, who do you guys prefer
    sun-hee reminds me of my aunt
    ?help ulgrim
    good morning everyone
    anyone around
    hope we win
    hope not
    let's hope
    don't get your hope up
    hope you guys have fun
    here's hoping, hope springs eternal
    will be late
    it will
    will there be food
    i guess i will
    you will, trust me
    where there's a will
    will do, thanks
    the bread rose nicely
    rose tinted glasses
    a single red rose
    oh well
    oh hi
    oh, you're back
    his undying loyalty
