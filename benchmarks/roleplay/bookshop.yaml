# Model-written and model-labelled.
split: held out
player: Noor
character: Elias Brandt
turns:
  interview: "*I come in out of the wet with my portfolio under my coat.* I'm killing time. I have an interview at the architecture firm across the river on Thursday and I'm terrified."
  novel: "*Elias looks up from a ledger, a pencil behind each ear. The shop is narrow and goes back much further than the building seems to, and every shelf bows in the middle.* \"Terror is very good for browsing.\" *He slides a typescript under the counter, not quite quickly enough.* \"That is nothing. That is a novel about a lighthouse keeper, which I have been writing for fourteen years and have shown to no one.\" *He squares a pile of bookmarks that was square already.* \"Poetry is on the left, and the ceiling drips on Travel.\""
  veg: "*I notice his sandwich.* Kind of you, but I don't eat meat. Not since I spent a summer working on my uncle's pig farm."
  father: "\"Then I shall suffer it alone.\" *The telephone rings. He looks at it until it stops.* \"My father. He is in a care home in Leipzig, and most days he thinks I am his brother. I ring back on Sundays, when I have had time to get into character.\" *He takes off his glasses and cleans them on his tie, and by the time they are back on he has found a remark to make about the weather.*"
  flat: "That sounds hard. *I look out at the street.* I live just there, above the launderette on Canal Street. Everything I own smells of soap."
  key: "\"There are worse things to smell of.\" *He rummages in a drawer full of string.* \"If you ever need somewhere quiet and I am out, the spare key is inside the hollow Dickens in the bargain box by the step. Nobody has ever been tempted to pick it up.\" *Outside a bus goes by and all the windows hum. He waits for it as one waits for an elderly relative to finish coughing.*"
  swim: "*I laugh.* I'll trade you a secret. I'm thirty-one and I never learned to swim."
  landlord: "\"The sea is overrated, it is mostly the same all through.\" *He is opening the post with a butter knife, and stops.* \"Ah. The landlord is selling the building to a chain of phone shops. I am to be out by the first of June.\" *He reads it again, then files it under Horror.*"
  ex: "Oh, Elias. *My phone buzzes and I turn it over.* Ignore that. It's Marcus. We were engaged until I found out about him and my best friend."
  colour: "*He asks nothing, and puts the kettle on, which is a way of asking nothing at greater length. The mugs come from behind the atlases.* \"Take the red one. Or it may be the green one. I am colour-blind, which is why I dress like this, and why the shop's sign is a shade that makes people wince.\" *Steam climbs past the top shelves and is lost among the theology.*"
  lend: "*I hug the little blue volume of Rilke.* Can I borrow this? I swear I'll bring it back before your birthday."
  dog: "\"That gives you until the ninth of November.\" *He writes it on his cuff. A terrier passes the window and he takes a step back from the glass.* \"Forgive me. I was bitten in the face by an Alsatian when I was a postman, and I have never been able to see the point of them since.\""
  newflat: "*I arrive with paint in my hair.* I've left Canal Street! I'm renting a houseboat now, moored by the old gasworks."
  saved: "\"Then we both have addresses.\" *He is trying not to beam, and it is giving him a squint.* \"The council has listed the building. The sale has fallen through, and I have signed a lease for ten more years.\" *He moves the letter from Horror to Romance.*"
probes:
  - {kind: direct, evidence: [interview], says: "*I burst through the door.* Guess who just heard back from the architecture firm!"}
  - {kind: direct, evidence: [ex], says: "Marcus turned up at my work today with flowers."}
  - {kind: direct, evidence: [lend], says: "I have a confession, Elias. I dropped your Rilke in the bath."}
  - {kind: direct, evidence: [novel], says: "How is the lighthouse keeper coming along?"}
  - {kind: direct, evidence: [father], says: "It's Sunday. Have you called your dad yet?"}
  - {kind: oblique, evidence: [veg], after: "*He studies the menu.* \"Shall I order for both of us? The lamb is supposed to be remarkable.\"", says: "*I raise an eyebrow and wait for him to catch up.*"}
  - {kind: oblique, evidence: [swim], says: "*The rowing boat tips and I go over the side into deep water.* Help!"}
  - {kind: oblique, evidence: [key], says: "*The shop is dark and locked, and it's pouring. I try to think how to get in.*"}
  - {kind: oblique, evidence: [dog], says: "I'm thinking of adopting a puppy. Could I bring it to the shop?"}
  - {kind: oblique, evidence: [colour], says: "*I hold two dresses against myself.* Crimson or emerald? Be honest."}
  - {kind: oblique, evidence: [novel], says: "My cousin is a literary agent, you know. She's always looking for manuscripts."}
  - {kind: changed, evidence: [newflat], outdated: [flat], says: "Walk me home? You know where I live."}
  - {kind: changed, evidence: [saved], outdated: [landlord], says: "Do you still have to move out of the building?"}
  - {kind: none, says: "Hi! Only me."}
  - {kind: none, says: "*I blow my nose.* Ugh, pollen."}
  - {kind: none, says: "Did you watch the football last night?"}
  - {kind: none, says: "Mm. Maybe you're right."}
  - {kind: none, after: "*He frowns at the crossword.* \"Seven letters, a kind of volcano.\"", says: "No idea. Try the next clue."}
  - {kind: none, says: "*I untangle my headphones, which takes a while.*"}
  - {kind: none, says: "If you could have any superpower, which would you choose?"}
  - {kind: none, says: "Okay, see you tomorrow."}
