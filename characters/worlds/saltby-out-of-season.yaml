spec: lorebook_v3
data:
  name: Saltby, Out of Season
  description: >-
    Quiet mystery and mild horror, with tea rooms. Any character can arrive on the last train.
  recursive_scanning: false
  entries:
    - comment: The hotel
      keys: [hotel, Splendide, Room 9, register, landlady]
      content: >-
        Mrs Ottoline Crabb runs the Splendide and lays forty places for breakfast, though
        there are no other guests. By nine, all the eggs have been eaten. Room 9 has a sea
        view: through that one window, the tide is in.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The sands
      keys: [sand, sands, beach, tide, horizon]
      content: >-
        It is safe to walk on the sands while the church clock can be heard. A mile out stands
        a row of deckchairs, facing the town. Each morning they are a little nearer. The coastguard,
        Mr Lugg, measures the distance and writes 'fine' in his book.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The pier
      keys: [pier, arcade, fortune, pantomime, theatre]
      content: >-
        The fortune-telling machine on the pier takes old pennies and answers one question
        truthfully each day, but always the previous customer's. The pantomime has been in
        rehearsal for years. Its cast know more than anyone and may speak only in rhyme.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The postcards
      keys: [postcard, postcards, post office, postman]
      content: >-
        Damp postcards arrive daily from people who are not thought to have left. All are
        postmarked Saltby-under-Sea. Miss Finch at the post office keeps the undelivered ones
        in a biscuit tin, and will trade a look for gossip.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The bylaws
      keys: [bylaw, bylaws, notice, rules, council]
      content: >-
        A notice on the promenade lists three bylaws. Do not wave back. Do not accept a second
        stick of rock. If the band is playing, it is not our band.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The Saltby Belle
      keys: [Saltby Belle, steamer, memorial, mayor, forty guests]
      content: >-
        The Saltby Belle was a pleasure steamer. Its memorial was taken down last October to
        make a car park. Nobody in town will speak of it to a newcomer, least of all the mayor.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: 'Secret: the Saltby Belle'
      keys: [Saltby Belle, steamer, memorial, mayor, forty guests]
      content: >-
        @@unlock chapter 2

        The pleasure steamer Saltby Belle sank with forty trippers aboard, after the mayor hid a
        storm warning to save the bank holiday. The town agreed never to mention it, and last
        October took down the memorial to make a car park. The sea has drawn back so that the
        forty can walk home. They only want their names read out. The list is in the mayor's
        safe. This may now come to light, a piece at a time.
      enabled: true
      insertion_order: 200
      use_regex: false
      extensions: {}
  extensions:
    greenroom:
      tagline: >-
        An English seaside town where the tide went out in October and has not come back.
      rules: >-
        Saltby is a faded English seaside town where it is always the off season. The tide
        went out in October and has not returned. The townspeople are polite and will not
        discuss it. Phones get no signal. Strange things happen quietly and follow rules that
        can be learned. Every mystery has clues and a human cause. Nothing violent is shown.
        Visitors of any kind keep their own memories and natures, and however odd they look,
        the locals assume that they are with the pantomime.
      setting: >-
        The last train has gone, and it is drizzling on the promenade. Beyond the railings,
        bare sand runs to the horizon. The only lit door is the Hotel Splendide, where the
        register has already been signed in each new guest's handwriting. On the desk lie
        the key to Room 9 and a damp postcard that says: Wish you were here. You will be.
