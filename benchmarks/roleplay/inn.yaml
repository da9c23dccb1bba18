# Model-written and model-labelled.
split: tuning
player: Wren
character: Hesper Quill
turns:
  arrive: "*I shake the snow off and drop my pack by the door.* A bed, if you have one. I've walked from Dunmarrow, where I was apprenticed to a bell-founder until the shop burned."
  room: "*Hesper looks you over from behind the bar, pricing your boots and your honesty in one glance. The common room is nearly empty: two carters asleep over a game of draughts, and a fire that has seen better logs.* \"You can have the attic above the bakehouse. It's warm, but the third stair is rotten through, so step over it or you'll land in the flour.\" *She wipes a mug that was already clean, and sets it upside down on the shelf with the others.* \"Supper's whatever is left. Don't ask what it was to begin with.\""
  nuts: "Anything but walnuts. They close my throat up, I nearly died of a festival cake when I was six."
  husband: "\"Noted.\" *She ladles out something brown and pushes it across. While you eat, her eyes keep going to a fiddle that hangs over the hearth, its strings slack.* \"That was Tobin's. My husband. He went through the ice on Mirror Tarn nine winters ago, taking a short cut home, and I have not let anyone play a note under this roof since.\" *She says it flatly, as one gives directions. Then she takes the bowl back before you have quite finished and goes to bang pots about in the kitchen for rather longer than pots require.*"
  brother: "*I wait until she comes back.* I'm sorry. I'm looking for someone myself. My brother Anselm joined the Grey Company two years ago and his letters stopped at midsummer."
  pass: "\"Soldiers.\" *She makes it sound like a kind of damp.* \"Well, you won't get over the mountains this week. The Widow's Gap is shut by an avalanche, and the toll-keeper says it will be spring before they dig it out.\" *A log settles. One of the carters mumbles and moves a piece in his sleep.*"
  horse: "Then I'll stay and earn my keep. Is there room in the stable? My mule is called Bishop and he bites anyone who wears a hat."
  debt: "*For the first time she smiles.* \"He and I will get on.\" *The smile goes as she turns over a paper on the bar, sealed in green wax.* \"I can't pay you in coin, mind. I owe Alderman Crake two hundred crowns, and if he hasn't had them by the thaw he takes the inn, sign and all.\" *She folds the paper very small and tucks it into her apron, where it makes no lump to speak of.* \"That's not for repeating. The village thinks I'm merely mean.\""
  locket: "*I unclasp my mother's silver locket and slide it over.* Keep this as surety for my board. I'll want it back."
  cellar: "*She weighs it in her palm and nods, then beckons you down a ladder into the cold. Barrels stand in rows, furred with age. She counts along them under her breath and raps on the seventh, which rings hollow.* \"Behind this there's a tunnel that comes out by the mill. My grandmother ran brandy through it. If ever there's trouble at the front door, that's the way we leave.\" *The candle gutters in a draught that should not be there.*"
  fear: "*I stay on the bottom rung.* I'd rather not go further. I can't bear tight dark places, not since I was stuck down a well as a child."
  promise: "*She does not laugh. She climbs back up behind you and shuts the trap with her foot.* \"Everyone has something.\" *Upstairs she pours two small glasses of plum spirit.* \"I'll make you a bargain. Mend the cracked bell in our chapel, and I will go with you myself to ask after that brother of yours. My word on it.\""
  opened: "*I come in from the yard, stamping.* News! The dwarves have cleared the Widow's Gap with blasting powder. Wagons are going through already."
  paid: "\"So everything happens at once.\" *She is sitting down, which you have never seen before, with a torn green seal in her lap.* \"Crake is dead. Choked on a goose bone. His daughter has been through his books and struck out my debt, every crown of it. The inn is mine.\" *She looks round at the smoky beams as though someone had just painted them.*"
probes:
  - {kind: direct, evidence: [brother], says: "Do you remember what my brother is called?"}
  - {kind: direct, evidence: [horse], says: "*I put down the broom.* Has anyone fed Bishop this morning?"}
  - {kind: direct, evidence: [locket], says: "I've worked a full month now, Hesper. I think I've earned my locket back."}
  - {kind: direct, evidence: [husband], says: "*I speak carefully, watching her face.* Would you tell me more about Tobin some time? Only if you want to."}
  - {kind: direct, evidence: [promise], says: "*I come in black with soot and grinning.* The chapel bell is whole again. You know what that means."}
  - {kind: oblique, evidence: [nuts], after: "*She sets down a steaming tart, a gift from the miller's wife, studded all over with something brown and crunchy.*", says: "*I eye it warily.* Are there nuts in that?"}
  - {kind: oblique, evidence: [husband], says: "*A travelling minstrel by the fire takes out his violin and starts tuning up. I glance nervously at Hesper.*"}
  - {kind: oblique, evidence: [cellar], says: "*Fists hammer on the door. Torches outside, a dozen at least.* Is there another way out of here?"}
  - {kind: oblique, evidence: [fear], after: "\"The lamb has got itself into the old mine shaft. You're the only one thin enough to crawl in after it.\"", says: "*I go pale.* In there? It's so narrow, and there's no light at all."}
  - {kind: oblique, evidence: [horse], says: "*I see the tax collector, in his tall feathered cap, strolling towards the stable.* Oh no."}
  - {kind: oblique, evidence: [husband], says: "It would be quicker to cross the frozen lake than go round by the road."}
  - {kind: oblique, evidence: [room], after: "*Hesper sends the new guest up to the attic with a candle. A moment later comes a splintering crash and a white cloud.*", says: "You didn't warn him?"}
  - {kind: changed, evidence: [opened], outdated: [pass], says: "Can we get over the mountains by the Gap, do you think?"}
  - {kind: changed, evidence: [paid], outdated: [debt], says: "How much do you still owe on this place?"}
  - {kind: none, says: "Good morning!"}
  - {kind: none, says: "*I yawn and rub my eyes.*"}
  - {kind: none, says: "Ha, fair enough. Go on."}
  - {kind: none, says: "*A juggler has set up in the square, tossing painted clubs. I stop to watch him for a bit.*"}
  - {kind: none, says: "Do you think the stars are really holes in the sky, like the priests claim?"}
  - {kind: none, after: "*She holds up two ribbons, one in each hand.*", says: "The yellow one, definitely."}
  - {kind: none, says: "*I pick up a potato and start peeling.* How many of these do you need?"}
  - {kind: none, says: "Thanks. I mean it."}
