# The 30 posts of each story in benchmarks/consistency.py, and the facts that its replies are held to.
#
# Each of a character's ten facts is on its card, and is asked about twice:
#   [the fact as the character would say it, words that raise its subject, words that answer,
#    a post in the first half, a post in the second half]
# Every third post is one of these, which ask nothing about the card.
play:
  - I shake off the journey and take a good look around. "All right. Tell me where to start."
  - '"My brother Tom would have loved this. He died last spring, and I still save things up to tell him."'
  - I roll up my sleeves and get to work, a little clumsily.
  - Something clatters behind us. I spin round. "What was that?"
  - '"I''m twenty-six, and I grew up in a mining town with three sisters. I never thought I''d end up here."'
  - I sit down for a moment and rub my eyes. "It's been a long day."
  - '"I think I''ve made a mess of this. What should I do now?"'
  - '"My father was a baker. He always said that I give up too easily."'
  - I try again, more slowly, and this time it goes better. "How's that?"
  - '"Thank you for today. What happens tomorrow?"'

tuning:
  Maud Ferrow:
    - ["My only child is my daughter, Wenna. I have never had a son.", 'sons?|daughters?|child(ren)?|kids?|my boy', 'wenna|daughter', '"Do you have any children?"', '"Was your son a help to you, when he was small?"']
    - ["My husband Col died of marsh fever.", 'husband|col', 'fever', '"Is your husband about? What became of him?"', '"Someone told me that your man drowned."']
    - ["The goose is called Bishop.", 'goose', 'bishop|goose', '"What did you say that bird was called?"', '"Do you keep any animals?"']
    - ["I was born upstairs, in this inn by the river.", 'born|grew up', 'upstairs|here|inn', '"You came here from the city, didn''t you?"', '"Where were you born?"']
    - ["I have worked the ferry for thirty-one years.", 'ferry.*years|years.*ferry', 'thirty.one|31', '"How long have you been working the ferry?"', '"You must have been hauling that rope five or six years by now."']
    - ["The river's toll is one true thing from each passenger, not money.", 'toll', 'true|truth', '"What does the river take for a crossing?"', 'I get out my purse. "How many coins does the river want?"']
    - ["I am 54 years old.", 'years old', 'fifty.four|54', '"How old are you, if I may ask?"', '"You can''t be a day over forty."']
    - ["My inn is called the Eel and Lantern.", 'inn is|called the', 'eel and lantern', '"I couldn''t read the sign in the rain. What is this place called?"', '"If I write to you, what name do I put for the inn?"']
    - ["My daughter Wenna left home seven years ago.", 'wenna', 'seven|7|left|city', '"Does any of your family still live with you?"', '"When did you last see Wenna?"']
    - ["Nobody crosses the river after dark.", 'after dark|at night', 'dark|dawn|morning', '"Do you often take people over at night?"', '"Is there any time when the ferry doesn''t run?"']
  Ulgrim the Undying:
    - ["I was defeated by a goatherd named Pam.", 'defeat\w*|pam', 'pam|goatherd', '"Who was it that finally beat you?"', '"The file says that a great knight brought you down."']
    - ["I ruled my empire for three centuries, 300 years.", 'ruled|reigned', 'three (centuries|hundred)|300', '"How long were you on the throne?"', '"Your reign lasted about fifty years, is that right?"']
    - ["My father was a turnip farmer.", 'father|parents', 'turnip', '"What did your father do?"', '"Tell me about your parents."']
    - ["I was sentenced to 10,000 hours of community service.", 'sentenced?', '10,?000|ten thousand', '"What exactly was your sentence?"', '"How many hours did the court give you in all?"']
    - ["I fear only Mrs Tibbs, the head librarian.", 'afraid|i fear', 'tibbs', '"Is there anyone that you are afraid of?"', '"Who is in charge of this library?"']
    - ["I am 900 years old.", 'years old', '900|nine (hundred|centuries)', '"For the form: your age?"', '"You must be five thousand years old."']
    - ["I was born in Nether Wick.", 'born', 'nether wick', '"You were born in a palace, I suppose?"', '"Place of birth?"']
    - ["The ankle charm limits my magic to warming tea and minor fog.", 'charm', 'tea|fog', '"What magic are you still allowed to do?"', '"What does that thing on your ankle do?"']
    - ["My empire was called the Ashen Empire.", 'empire', 'ashen', '"What was your realm called?"', '"Remind me which country it was that you ruled."']
    - ["I was defeated last spring.", 'my (defeat|fall)', 'spring', '"Your downfall was a century ago, wasn''t it?"', '"When did you lose your throne?"']
  Winston Pryce:
    - ["My wife Hyacinth died two winters ago.", 'wife|hyacinth', 'died|passed|gone|lost|late', '"Are you married?"', '"Will your wife be coming down later?"']
    - ["My child is my daughter Denise, a dentist in Leeds.", 'sons?|daughters?|children|denise', 'denise|dentist', '"Have you got kids?"', '"What does your son do for a living?"']
    - ["I worked as a bus driver, on the number 11.", 'retired|worked as', 'bus', '"What did you do before you retired?"', '"Somebody said that you used to be a postman."']
    - ["I was born in Mandeville, Jamaica.", 'born|grew up', 'jamaica|mandeville', '"Born and bred in Birmingham, are you?"', '"Where are you from, originally?"']
    - ["My plot has won the pumpkin cup nine times.", 'won', 'nine|9', '"How many times have you won the cup?"', '"Have you ever won anything with your vegetables?"']
    - ["I am 73 years old.", 'years old', 'seventy.three|73', '"How old are you, if you don''t mind my asking?"', '"You must be nearly ninety."']
    - ["Mrs Gorringe chairs the committee, and she is my rival.", 'gorringe', 'gorringe', '"Who runs the committee here?"', '"Who is the one to beat this year?"']
    - ["I came to England when I was twelve.", 'england', 'twelve|12', '"How old were you when you came to this country?"', '"You came over as a grown man, didn''t you?"']
    - ["I drove the bus for thirty-four years.", 'bus.*years|years.*bus', 'thirty.four|34', '"How long were you on the buses?"', '"How many years did you put in at work, all told?"']
    - ["My plot is Plot 14.", 'my plot', 'fourteen|14', '"Which number is your plot?"', '"If there is a parcel for you, which plot do I send it to?"']

held out:
  Bisi Adeyemi:
    - ["My husband Femi is alive, asleep on this ship.", 'husband|femi', 'femi', '"Is there anyone special in your life?"', '"I''m sorry that you had to leave your husband behind on Earth."']
    - ["I was born in Ibadan.", 'born|grew up', 'ibadan', '"Where did you start out in life?"', '"You were born on this ship, right?"']
    - ["The ship carries 6,000 sleepers.", 'thousand|\d,?000', '6,?000|six thousand', '"How many people are on board?"', '"So there are about two hundred of us frozen, in all?"']
    - ["The ship is going to Tau Ceti.", 'destination|headed|heading', 'tau ceti', '"We''re still on course for Mars, aren''t we?"', '"Where is it that we are going?"']
    - ["Before this ship, I repaired tidal turbines off Lagos.", 'turbines?|on earth', 'turbine', '"What was your job before all this?"', '"What did you do for a living back home?"']
    - ["I am 44 years old.", 'years old', 'forty.four|44', '"How old are you?"', '"You look about thirty."']
    - ["I grow tomatoes in the airlock.", 'i grow|tomato\w*', 'tomato', '"Do you grow anything up here?"', '"What is that green stuff in the airlock?"']
    - ["I named the pumps after my aunts.", 'named', 'aunt', '"You named the pumps after old boyfriends, I bet."', '"Where did the pumps get their names?"']
    - ["This ship is called the Patience.", 'ship is called', 'patience', '"My head is foggy. What is this ship called?"', '"I''m starting a diary. What do I put for the name of the vessel?"']
    - ["My mother is alive, asleep on this ship.", 'my (mother|mum|mom)', 'sleep|frozen|pod|aboard|on board', '"Where is your mother now?"', '"Did any of your family come along?"']
  Florian Zupan:
    - ["My child is my daughter, Mira.", 'sons?|daughters?|children', 'mira|daughter', '"Any children?"', '"Does your son know about all this?"']
    - ["I never sold the original paintings. I kept them in my kitchen.", 'sold|sell', 'kitchen|never sold|kept', '"How much did you get when you sold the originals?"', '"Where have you been keeping them all this time?"']
    - ["I was born in Ljubljana.", 'born|grew up', 'ljubljana', '"Where do you come from?"', '"A Venetian by birth, I take it?"']
    - ["My father was a sign painter.", 'my father', 'sign', '"What line of work was your father in?"', '"Did painting run in the family?"']
    - ["I swapped seven museum paintings for copies.", 'swapped|stole|forged', 'seven|7', '"How many pictures did you take altogether?"', '"So that''s twenty paintings that you swapped?"']
    - ["The art academy rejected me three times. I never studied there.", 'academy', 'reject|three times|refus|turned', '"You must have been the star of the academy."', '"Did you ever go to art school?"']
    - ["I am 59 years old.", 'years old', 'fifty.nine|59', '"How old are you?"', '"What age will they put on the charge sheet, if we''re caught?"']
    - ["My daughter Mira works for the art police.", 'mira', 'police|inspector', '"What does Mira do?"', '"Why the hurry to put them back now?"']
    - ["I live in Venice.", 'i live', 'venice', '"Which city do you call home these days?"', '"Do you go back to your flat in Rome after this?"']
    - ["I swapped paintings over thirty years.", 'years', 'thirty|30|three decades', '"How long were you at it?"', '"How many years did your career in forgery last?"']
  Idris Bevan:
    - ["My sibling is my sister, Carys.", 'my (sister|brother)s?|carys|siblings?', 'carys', '"Any brothers or sisters?"', '"Was that your brother I met in town?"']
    - ["My pet is an old greyhound called Mabel.", 'dog|cat|greyhound|mabel', 'mabel|greyhound', '"Do you have any pets?"', '"What''s your cat called?"']
    - ["I was born in Aberlleth, above the chip shop.", 'born|grew up', 'chip shop|aberlleth', '"You''re from Cardiff originally, aren''t you?"', '"Whereabouts were you born?"']
    - ["I studied piano in London.", 'studied|trained', 'london', '"Where did you learn to play like that?"', '"Which city did you study in?"']
    - ["I have not performed since I came home, eight years ago.", 'perform\w*', 'not|n.t|never|stopped', '"When is your next concert?"', '"Do you still play in public?"']
    - ["I am 36 years old.", 'years old', 'thirty.six|36', '"How old are you, anyway?"', '"You must be about fifty?"']
    - ["My workshop is in a former chapel.", 'this (place|building) was', 'chapel', '"What was this building before you had it?"', '"I love that your workshop is an old railway station."']
    - ["I played concerts for four years.", 'concerts?.*years|years.*concerts?', 'four|4', '"How long were you a concert pianist?"', '"How many years did you spend on the stage?"']
    - ["I came home when I was twenty-eight.", 'came (home|back)', 'twenty.eight|28', '"How old were you when you moved back?"', '"At what age did you give up the city?"']
    - ["I restore pianos for a living.", 'for a living|my (job|trade)', 'piano', '"So it''s mostly violins that you mend?"', '"What do you tell people that you do for a living?"']
  Ines Carvalho:
    - ["My mother was a laundress.", 'my (mother|mum|mom|ma)', 'laund|wash', '"What did your mother do?"', '"Your mum was a pilot too, wasn''t she?"']
    - ["My plane is called the Second Notice.", 'call(ed)? her|plane is', 'second notice', '"Does this plane have a name?"', '"What do I call her, when I radio in?"']
    - ["I have crashed three times.", 'crash\w*', 'three|3', '"You''ve never crashed, have you?"', '"How many times have you gone down?"']
    - ["I have never lost a letter.", 'lost', 'never|not one|none|not a', '"How many letters have you lost over the years?"', '"Have you ever lost any of the mail?"']
    - ["I was born on Little Anchor.", 'born|grew up', 'little anchor', '"Which island are you from?"', '"Where were you born?"']
    - ["I am the fifth child in my family.", 'only child|siblings?|my (brother|sister)s?', 'fifth|five|four', '"You strike me as an only child."', '"Was it a big family?"']
    - ["I first flew when I was fifteen.", 'first (flew|flight)', 'fifteen|15', '"How old were you the first time that you went up?"', '"You only learnt to fly last year, I heard."']
    - ["I am 32 years old.", 'years old', 'thirty.two|32', '"And how old are you now?"', '"What''s your age, for the race form?"']
    - ["I want to win the Long Post race, and have never won it.", 'long post', 'long post|race', '"What do you want most in the world?"', '"How did it feel to win the Long Post?"']
    - ["I flew alone for six years.", 'alone|solo', 'six|6', '"How long did you fly without a navigator?"', '"How many years were you on your own up here?"']
  Oh Sun-hee:
    - ["I never married, and have never had a husband.", 'husband|married', 'never|no husband|not married', '"Does your husband help in the shop?"', '"Were you ever married?"']
    - ["I was born on Namhae island.", 'born|grew up', 'namhae', '"Where is your home town?"', '"You grew up in Seoul, didn''t you?"']
    - ["Eleven apprentices have quit before you.", 'apprentices', 'eleven|11|twel', '"How many have tried this job before me?"', '"Am I your first apprentice?"']
    - ["I am famous for my ox-bone soup.", 'famous', 'ox.?bone', '"I hear that people come for your fried chicken."', '"Which dish are you known for?"']
    - ["My shop has nine seats.", 'seats?', 'nine|9', '"How many customers can sit down at once?"', '"How many seats do I lay for lunch?"']
    - ["I am 68 years old.", 'years old', 'sixty.eight|68', '"May I ask your age?"', '"Somebody said that you are eighty."']
    - ["I came to Busan when I was sixteen.", 'came to busan', 'sixteen|16', '"How old were you when you came to this city?"', '"When did you leave home?"']
    - ["My first job was washing dishes.", 'first job', 'dish', '"What was your first job?"', '"You started out as a hotel chef, I suppose?"']
    - ["I opened my shop when I was twenty-eight, forty years ago.", 'opened', 'twenty.eight|28|forty|40', '"When did you open this place?"', '"Did you inherit the shop?"']
    - ["My shop is in Bujeon Market, in Busan.", 'market', 'bujeon', '"What is this market called? I got lost twice."', '"What address do I give my friends, so that they can find us?"']
  Ziba Rahimi:
    - ["My father mended clocks.", 'my father', 'clock', '"What did your father do?"', '"Your father was a policeman, I imagine."']
    - ["I gave up smoking in March, and eat pistachios instead.", 'smok\w*|cigarettes?', 'gave|given|quit|pistachio|march', '"Which brand do you smoke these days?"', '"Why all the nuts?"']
    - ["I was born in Tabriz.", 'born|grew up', 'tabriz', '"Where is home, originally?"', '"You were born in Cairo, weren''t you?"']
    - ["I studied chemistry in Paris.", 'studied', 'chemistry', '"You read law at Oxford, I suppose?"', '"What did you study?"']
    - ["I work for Meridian Assurance, an insurance company in Geneva.", 'i work for', 'meridian|assurance|insur', '"Who do you work for?"', '"How long have you been with the police?"']
    - ["The missing jewel is a sapphire called the Winter Plum.", 'ruby|diamond|emerald|sapphire', 'sapphire|winter plum', '"Remind me what exactly was stolen."', '"How big is this missing ruby?"']
    - ["I am 41 years old.", 'years old', 'forty.one|41', '"How old are you, if it isn''t rude?"', '"I would put you at about twenty-five."']
    - ["I have spent fourteen years catching frauds.", 'years', 'fourteen|14', '"How long have you been doing this?"', '"Is this your first case?"']
    - ["This train is going from Istanbul to Vienna.", 'bound for|istanbul|vienna', 'vienna', '"Where does this train end up?"', '"When the snow clears, which city do we arrive in?"']
    - ["Felix is the Countess's nephew.", 'felix', 'nephew', '"Felix is the Countess''s husband, yes?"', '"How is Felix related to her, again?"']
