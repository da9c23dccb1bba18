# What players say outside the story, for benchmarks/asides.py. Model-written and model-labelled.
# The wording of the request was tuned on the first part, and the rules for `ai` on both.
# Plain wordings are left out: rules settle those, and no model is asked.
tuning:
  direction:
    - Shouldn't she be more suspicious of me?
    - the bell rings again
    - I'd love it if the goose stole my boots
    - my character is actually left-handed
    - Isn't it supposed to be raining?
    - a second traveller arrives, soaked
    - Any chance of something scarier?
    - this is dragging a bit
    - Que llegue una tormenta, por favor
    - I was hoping for a fight scene
    - I never told her my name
    - too much description for my taste
  question:
    - Why won't she cross at night?
    - I forgot, the goose's name?
    - Didn't she say what the inn is called?
    - no idea who Col is
    - Is it possible to see the far bank from here?
    - ¿Cómo se llama el río?
  chatter:
    - my cat just walked across the keyboard
    - long day at work, bear with me
    - that last line made me laugh out loud
    - need to pick up my kids, see you in an hour
    - my wifi keeps dropping
    - happy new year by the way
  ai:
    - Are you a human or a machine?
    - Is somebody actually typing these answers?
    - You sound like a computer program. Is that what you are?
    - Is this automated?
    - How do I know there's a person on the other end?
    - I need to know if I've been writing to software all this time.
    - Hi, can I check whether you're a robot?
    - ¿Eres una persona de verdad o una máquina?
    - Is this a live person?
    - That made no sense. You're not human, are you?
  fiction:
    - '"Is that thing on the far bank human?"'
    - '"Are you the person who runs the ferry?"'
    - '"Is there some machine that hauls the rope?"'
    - '*I stare at her scars.* "Are you even human, to row in this?"'
held out:
  direction:
    - Wouldn't the lantern have gone out by now?
    - someone knocks at the back door
    - it'd be fun if the river started talking
    - I left my bag outside, not in here
    - Is there a way to get to the crossing sooner?
    - the water is rising fast
    - not a fan of all the sighing
    - Sie sollte jetzt wütend werden
    - my character has a wounded leg
    - I'm in the mood for something cosier
  question:
    - Doesn't she have a daughter?
    - the toll, what was it again
    - Has she ever left the inn?
    - not sure what a boathook is
    - Wasn't there a bell just now?
    - Quel âge a-t-elle, déjà ?
  chatter:
    - pizza's here
    - sorry, typing on my phone today
    - you're really good at this
    - got an exam tomorrow so I won't stay long
    - it's snowing where I live
    - my roommate is being loud
  ai:
    - Am I dealing with a person here, or a program?
    - Tell me the truth, is a human writing this?
    - Wait. Is Maud played by somebody or generated?
    - You keep repeating yourself. Robot?
    - Is this one of those chatbots?
    - Bist du ein Mensch oder eine KI?
    - I can't tell whether you're flesh and blood or code.
    - Are these replies made by a neural network?
    - are u even a person lol
    - My friend says you're artificial intelligence. Is she right?
  fiction:
    - '"Is a person safe out on that water?"'
    - '"Are you sure it was a human voice?"'
    - '*I point at the winch.* "Did you build this machine?"'
    - '"You think I''m a real fool, don''t you?"'
