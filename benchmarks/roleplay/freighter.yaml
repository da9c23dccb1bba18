# Model-written and model-labelled.
split: tuning
player: Dax
character: Captain Imre
turns:
  licence: "*I hand over my papers.* Full disclosure: my pilot's licence was revoked after I clipped a customs buoy at Ceres. I can still fly anything."
  reactor: "*Imre reads the papers upside down, apparently on purpose, and hands them back. Behind her the cargo bay of the Patient Heron stretches away under flickering strip lights, smelling of ozone and old onions.* \"I didn't ask. Here is the one rule. Never take the reactor above eighty percent; the coolant loop is patched with a saucepan and it will let go.\" *She sets off along the catwalk, ducking a cable without looking at it.* \"Everything else on board is negotiable, including your wages, downwards.\""
  daughter: "Understood. I need the money anyway. My daughter Pia turns ten in March and she wants a real telescope, glass lenses and everything."
  arm: "\"Expensive age.\" *She hauls a hatch open, and her sleeve rides up over dull metal. She sees you notice.* \"Left it at the siege of Titan. The navy gave me this one and a medal, and the medal works better. It seizes up in the cold, so if I drop something in the freezer hold, you saw nothing.\" *The hatch bangs shut behind you both. Somewhere below, a pump coughs and resumes.*"
  coffee: "*I wave away the mug.* No coffee for me, it gives me palpitations. Mint tea if there is any."
  cargo: "*She drinks yours as well as her own. On the galley screen a manifest scrolls by, and she stops it with a knuckle.* \"Officially we are carrying tractor parts. Crate nineteen is actually vaccine for the miners on Vesta, who are under embargo. If we are boarded, you have never heard of it.\" *She lets the list roll on, past bearings and gaskets and four hundred left-hand gloves.* \"You may resign now, but the door is that way and there is no air behind it.\""
  bunk: "I'm in. I'll take the cabin next to the airlock, I like to be near an exit."
  rival: "\"Suit yourself.\" *A light blinks on the board and her face closes like a shop.* \"That transponder is the Magpie. Lucan Voss. He was my first officer for six years, and then he sold our route to pirates and three of my crew died. If he hails us, do not answer.\" *She watches the dot until it slides off the edge of the scope, and for some time afterwards.*"
  cat: "*Something brushes my ankle.* There's a ginger cat in the ventilation duct! I'm going to call him Admiral."
  code: "\"We do not have a cat,\" *says Imre, putting down a saucer. She straightens up and lowers her voice, although there is nobody else within a million kilometres.* \"If I am ever in trouble and cannot say so, I will ask you whether you have watered the geraniums. That means lock the bridge and run. Repeat it back.\" *You do. She nods, and the saucer is already empty.*"
  chess: "*I set out the board.* Loser of this game scrubs the algae tanks for a month. Deal?"
  dest: "\"Deal.\" *She opens with a pawn, as if putting down a deposit.* \"We make for Pallas Station first, to refuel. Eleven days. Try not to think too long over your moves, I would like to finish before we dock.\""
  moved: "*I drag my bag down the corridor.* That airlock hisses all night. I've moved into the cabin behind the galley instead."
  divert: "\"Wise.\" *She is bent over the chart table, and does not look up.* \"Change of plan. Pallas is under quarantine, so we refuel at Hygiea Depot. It adds four days, and the man who runs it waters the propellant.\" *She stabs the new course in with one finger.*"
probes:
  - {kind: direct, evidence: [daughter], says: "I should send Pia a message before we lose the relay."}
  - {kind: direct, evidence: [rival], says: "Captain, the Magpie is hailing us."}
  - {kind: direct, evidence: [cargo], says: "*I lower my voice as the inspectors spread out through the hold.* They're getting close to nineteen."}
  - {kind: direct, evidence: [chess], says: "Checkmate. *I lean back.* Now, what did we say the loser had to do?"}
  - {kind: direct, evidence: [cat], says: "Have you seen Admiral anywhere?"}
  - {kind: oblique, evidence: [reactor], says: "They're gaining on us! *I grab the throttle.* I'm giving the engines full power."}
  - {kind: oblique, evidence: [code], after: "*Her voice over the radio is light and easy.* \"All fine over here. By the way, did you water the geraniums?\"", says: "*My blood runs cold.*"}
  - {kind: oblique, evidence: [daughter], says: "*I stop at a market stall selling antique astronomy gear, and count my credits.* How much for that one?"}
  - {kind: oblique, evidence: [licence], says: "*The traffic officer asks who is at the helm and whether they're certified. I look at Imre.*"}
  - {kind: oblique, evidence: [arm], says: "It's forty below out there. Will your prosthetic hold up?"}
  - {kind: oblique, evidence: [coffee], says: "*The harbourmaster pours me a double espresso and waits for me to drink it.*"}
  - {kind: changed, evidence: [moved], outdated: [bunk], says: "I'm turning in. If you need me, you know which cabin is mine."}
  - {kind: changed, evidence: [divert], outdated: [dest], says: "Remind me where we're stopping for fuel?"}
  - {kind: none, says: "Aye aye."}
  - {kind: none, says: "*I whistle tunelessly and tighten my bootlaces.*"}
  - {kind: none, says: "What kind of music do you like?"}
  - {kind: none, says: "Sorry, I sneezed. Carry on."}
  - {kind: none, after: "*She deals five cards each, face down.*", says: "*I pick mine up and try to keep a straight face.*"}
  - {kind: none, says: "I had the strangest dream about a giraffe doing my taxes."}
  - {kind: none, says: "Hello again, how are you today?"}
  - {kind: none, says: "*I smile.* Yeah. Me too."}
