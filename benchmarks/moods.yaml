# Model-written and model-labelled: how the character, Maud, looks as each reply begins.
# The held-out openings were scored once, after the word lists were finished.
tuning:
  happy:
    - '*Maud grins and slides the mug across.* "On the house."'
    - '"Ha! I knew you had it in you."'
    - "*A slow smile spreads across her face.*"
    - "*She can't help but laugh.* \"You are impossible.\""
    - '*She looks at you and smiles.* "Back again?"'
    - "*Tears of laughter run down her face.*"
    - "*She laughs until the tears come.*"
    - "*She is crying with laughter.*"
    - "*Happy tears fill her eyes.*"
    - "*She trembles with excitement.*"
    - "*She gives you a mock glare and grins.*"
  tender:
    - "*Her gaze softens.* \"Come here, you're frozen.\""
    - '"I missed you," she says into your shoulder.'
  sad:
    - '*She smiles sadly.* "He always said that."'
    - "*Tears well in her eyes, and she turns to the window.*"
  angry:
    - '*Maud slams the ledger shut.* "Say that again."'
    - '"How dare you bring that here."'
    - "*You laugh, and her jaw tightens.*"
    - "*Her face flushes with anger.*"
    - "*Tears of rage sting her eyes.*"
    - '"Out," she growls.'
  afraid:
    - '*The colour drains from her face.* "They are here already?"'
    - "\"I'm scared, all right? There, I said it.\""
  surprised:
    - '*Her eyes go wide.* "You walked? In this?"'
  shy:
    - "\"W-well, nobody asked you.\" *She busies herself with the taps.*"
    - "*She blushes and laughs into her sleeve.*"
  puzzled:
    - '*She tilts her head.* "Which brother?"'
  neutral:
    - "*She doesn't smile.* \"Two coppers.\""
    - '"You look sad. Sit down."'
    - "*The guard laughs. Maud goes on wiping the bar.*"
    - "*Tom grins from the corner. She counts the till.*"
    - "\"I'm afraid we are out of stew.\""
    - "\"I'm not angry. Just tell me where it is.\""
    - "*She notices your trembling hands and fetches a blanket.*"
    - "*She tears the bread in two.*"
    - "*His stomach growls.*"
    - "*Her belly lets out a loud growl.*"
    - "*Her dog snarls at the door.*"
    - "*She picks at a snarl of rope.*"
    - "*She shades her eyes from the glare of the sun.*"
    - "*She growls playfully.*"
    - "*She tears down the old notice.*"
    - "*She sits under the weeping willow.*"
    - "*Her cheeks are pink from the cold.*"
    - "*She flushes out the drain.*"
    - "*She trembles with cold.*"
    - "*She wrings out the cloth.*"
    - "*She gulps her tea.*"
    - "*She surfaces, gasping for air.*"
    - "*She hugs the wall and edges along.*"
    - "*She ducks under the oak beams.*"
held out:
  happy:
    - '*She throws her head back and laughs.* "A goose? You lost to a goose?"'
    - '"You came!" *Maud hurries round the bar, wiping her hands on her apron.*'
    - "*The corner of her mouth lifts despite herself.* \"Not bad, for a clerk.\""
    - 'Maud chuckled, shaking her head. "You never learn, do you?"'
    - "\"Oh, that's the best news I've had all winter.\""
    - '*hums to herself, practically bouncing on her toes* guess what arrived today'
    - '*I lean on the counter with a smirk.* "Took you long enough."'
    - '"Well, look who it is," she says, beaming. "Sit, sit."'
    - "*Her whole face lights up at the sight of the parcel.*"
    - "\"I'm so glad you stayed. The place was dull without you.\""
  tender:
    - '*She brushes a wet strand of hair from your forehead.* "There. Better."'
    - '*Maud takes your hand in both of hers and holds it.* "Stay a while."'
    - '*She watches you eat with a fond shake of the head.*'
    - '"Hush now, my love. It was only a dream."'
    - "*Without a word she wraps her arms around you.*"
    - '*Her voice softens.* "You kept it. All these years."'
  sad:
    - '*Her shoulders sag.* "That was the last of his letters."'
    - '*She stares into the cold hearth for a long time.* "He would have been forty today."'
    - '"Go, then." *Her voice cracks on the second word.*'
    - "*Maud wipes her eyes with the heel of her hand.* \"It's only the onions.\""
    - '*Her smile fades.* "Oh. I thought you were staying until spring."'
    - "She sank onto the stool, and a sob escaped before she could stop it."
    - "\"It's my fault. I should have kept the lamp lit.\""
  angry:
    - '*She glares at you over the rim of the glass.* "Finished?"'
    - '"Out. Now. Before I fetch the poker."'
    - '*Her knuckles whiten around the rag.* "You sold it. You sold my mother''s ring."'
    - '"I told you to stay away from the cellar," she snaps.'
    - "*Maud's eyes narrow to slits.* \"Choose your next words carefully.\""
    - '*She folds her arms and scowls at the mud on her floor.*'
    - '"You lied to me. To my face, in my own house."'
    - '*She lets out an exasperated breath.* "For the third time, no."'
  afraid:
    - '*She flinches as the shutter bangs.* "Did you bar the door?"'
    - '"Put out the candle," she whispers. "Quickly. It can see the light."'
    - "*Maud's hands are shaking so badly that the key misses the lock.*"
    - '*She glances nervously at the stairs.* "Keep your voice down."'
    - '"Oh no. No, no, no. Not tonight."'
    - "*A chill runs down her spine. She knows that knock.*"
  surprised:
    - '*She nearly drops the tray.* "Married? You?"'
    - '*Maud blinks.* "That is... a great deal of gold."'
    - '"Wait, what? Since when can you read Elvish?"'
    - "*For once in her life, Maud is speechless.*"
    - "Her eyebrows shot up. \"The duke's daughter? Here?\""
    - '*She spins round, startled.* "I did not hear you come in."'
  shy:
    - "*Her cheeks turn pink.* \"It's only an old dress.\""
    - '*She looks anywhere but at you.* "I may have, um, saved you a slice."'
    - '"I-I was not staring."'
    - '*Maud gives a sheepish grin.* "You heard the singing, then."'
    - "*Heat creeps up her neck, and she scrubs a glass that is already clean.*"
  puzzled:
    - '*Her brow furrows as she turns the coin over.* "This is no king I know."'
    - '"Hmm. And you say the door was locked from inside?"'
    - '*She raises an eyebrow.* "And what would you want with forty eels?"'
    - '"Sorry, the what? You have lost me."'
    - '*Maud frowns at the map, then turns it the other way up.*'
  neutral:
    - '*She sets a bowl in front of you.* "Barley and mutton. Bread is extra."'
    - '"The ferry leaves at six. Miss it and you wait until Thursday."'
    - "*Maud nods towards the stairs.* \"Second on the left. Mind the beam.\""
    - '"Your brother was furious when he left here. Took the north road."'
    - "*A drunk by the fire is laughing at nothing. Maud trims the wick.*"
    - "\"Don't be scared of the dog. He only wants your crusts.\""
    - '*She neither laughs nor looks up.* "Name for the book?"'
    - "*The fire hisses as rain comes down the chimney. She adds a log.*"
    - '*She takes in your worried face and pulls out a chair.* "From the beginning."'
    - '"The Laughing Gull? Down by the quay, past the chandler."'
    - "*Wind slams the shutters. She latches them one by one.*"
    - '*She snaps the beans into a pot.* "Supper is at seven."'
    - '"If you want to be happy with the room, take the one at the back."'
    - "*She waits until you have stopped crying, then pours the tea.*"
    - '*Maud shrugs.* "Could be. People come and go."'
    - "*The floor trembles as a cart goes by. She steadies the bottles.*"
    - '"Three nights, paid ahead. Sign here."'
