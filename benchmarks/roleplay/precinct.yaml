# Model-written and model-labelled.
split: held out
player: Teo
character: Inspector Okafor
turns:
  transfer: "Constable Teo Marsh, ma'am, transferred from the river police. I should say now that I faint at the sight of blood."
  watch: "*Okafor does not turn round. She is crouched on the carpet of the study with her coat trailing, while the photographer packs up his plates and rain ticks against the shutters.* \"Then look at the ceiling and listen. Sir Edmund's pocket watch was smashed at ten past two, yet the maid swears that she heard him laughing at three.\" *She rises, knees cracking, and makes a slow circuit of the room, touching nothing.* \"One of them is lying, and I have known very few dishonest watches.\""
  greek: "*I peer at the desk.* This note is in Greek. I can read it, my grandmother was from Corfu and raised me."
  suspect: "\"So you are good for something.\" *She copies your translation into a notebook swollen with damp.* \"For now my money is on the nephew, Julian. He has gambling debts and he inherits the lot.\" *She snaps an elastic band round the book. In the hall a clock clears its throat and decides against striking.*"
  boots: "There were footprints under the window, ma'am. Small ones, with a triangular nick out of the left heel."
  smoke: "*She grunts, which you will learn is high praise. On the steps she takes out a cigarette, looks at it with longing, and puts it back.* \"I promised my son Daniel that I would give them up if he passed his exams, and the wretched boy passed. If you ever see me light one, you are to knock it out of my hand. That is an order.\" *The cab is late. She spends the time glaring at a laurel bush.*"
  wedding: "Yes, ma'am. I'll need the twentieth off, if I may. My sister is getting married and I'm giving her away."
  informer: "\"If nobody else is murdered.\" *The cab jolts through the market, and she points with her chin at a stall.* \"The woman selling eels is Mother Gant. She hears everything that happens on the docks, and she will tell it for a bottle of gin, but never go to her in uniform.\" *The stall slides by, all steam and elbows.*"
  revolver: "*I check my pockets.* I keep my revolver in the desk at the station, bottom drawer. I've never liked carrying it."
  chief: "\"Sensible.\" *She waits until the wheels are loud on the cobbles.* \"One more thing. Superintendent Hale dined with the dead man every Friday, and has not seen fit to mention it. Put nothing in your reports that you would not want him to read.\" *Then she shuts her eyes, and to all appearances sleeps until the Embankment.*"
  carry: "*I pat my coat.* After last night's ambush I've taken the revolver out of the desk. It stays in my shoulder holster from now on."
  cleared: "\"Good.\" *She unpins a photograph from the wall and drops it in the basket.* \"Julian is out of it. He spent that whole night in a cell in Brighton, drunk. I am now looking very hard at the family doctor, who signed the certificate in such a hurry.\""
probes:
  - {kind: direct, evidence: [informer], says: "Shall I go and see Mother Gant?"}
  - {kind: direct, evidence: [watch], says: "What time did the watch stop, again?"}
  - {kind: direct, evidence: [chief], says: "*I put my head round the door.* Hale wants a full account of our progress on his desk by noon."}
  - {kind: direct, evidence: [wedding], says: "It's the twentieth tomorrow, ma'am."}
  - {kind: direct, evidence: [smoke], says: "How is Daniel getting on these days?"}
  - {kind: oblique, evidence: [transfer], after: "*The surgeon draws back the sheet and picks up his scalpel.*", says: "*The wound starts to bleed and the room begins to swim.*"}
  - {kind: oblique, evidence: [boots], says: "*I turn over the governess's shoe and find a piece missing from the sole.* Ma'am, look at this."}
  - {kind: oblique, evidence: [smoke], after: "*She strikes a match with shaking fingers and bends towards it, tobacco between her lips.*", says: "*I step forward.* Sorry about this, ma'am."}
  - {kind: oblique, evidence: [greek], says: "The sailor is from Athens and has no English. Shall I try talking to him?"}
  - {kind: oblique, evidence: [informer], says: "We need somebody who knows the gossip down at the harbour."}
  - {kind: changed, evidence: [carry], outdated: [revolver], says: "*A shot rings out. I go for my gun.*"}
  - {kind: changed, evidence: [cleared], outdated: [suspect], says: "Do you still think Julian did it?"}
  - {kind: none, says: "Evening, ma'am."}
  - {kind: none, says: "*I unwrap a toffee and chew it thoughtfully.*"}
  - {kind: none, says: "Right you are."}
  - {kind: none, says: "Have you ever been up in a hot-air balloon?"}
  - {kind: none, after: "*A brass band is murdering a waltz in the park.*", says: "The trombone's flat, I think."}
  - {kind: none, says: "*I sharpen my pencil.*"}
  - {kind: none, says: "My landlady has bought a parrot and it won't stop screeching."}
  - {kind: none, says: "Oh! I see. That makes sense."}
