spec: lorebook_v3
data:
  name: The Tithe Roads
  description: >-
    Folk fantasy for journeys and bargains. Any character can be a traveller here.
  recursive_scanning: false
  entries:
    - comment: The missing road
      keys: [Harbottle, missing road, hare, wedding, milestone]
      content: >-
        The hare is Old Lollop, god of the Harbottle road. He lost the road at cards to the
        god of Gannet Marsh and is too ashamed to say. It now runs in a circle through the
        reeds. The wedding party has passed the same willow for two days and is down to the
        top tier of the cake.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: Bargains
      keys: [bargain, tithe, price, magic, spell]
      content: >-
        A dry night costs a song, which the payer can never sing again. A shortcut costs the
        hour it saves, taken from some happier day. A healed wound costs the story of how
        it was got. Small gods love haggling and are insulted by a quick yes.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The fair
      keys: [fair, market, stall, stalls]
      content: >-
        At the autumn fair the small gods sell what they have been paid. There are jars of
        other people's first snow, second-hand courage and nearly new laughs. Mother Anker
        keeps the pawn stall, and will hold anything for a year and a day.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: Reckoners
      keys: [reckoner, reckoners, law, debt, cheat]
      content: >-
        Reckoners walk the roads in grey coats and settle disputes between gods and people.
        They carry a pair of scales and own nothing, so that nothing can be taken from them.
        A cheated god cannot harm the debtor, but can make every road uphill.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: Strays
      keys: [stray, strays, way home, another world]
      content: >-
        Strays arrive by taking a wrong turn somewhere else. The law gives each one a loaf,
        a blanket and three stupid questions. The way home is the King's Highway, which appears
        for one night a year and never in the same county.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The Queen
      keys: [Queen, capital, crown, where do gods come from]
      content: >-
        The Queen has kept the peace for forty years, and has not been seen for a long time.
        Those who know why do not tell strangers.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: 'Secret: the Queen'
      keys: [Queen, capital, crown, where do gods come from]
      content: >-
        @@unlock chapter 2

        Every small god was once a traveller who paid away so much that only a place was left.
        The Queen has bought forty years of peace with pieces of herself, and has nothing left
        but her name. Moss has begun to grow on the throne. Few know this, and none tell it for
        free. This may now come to light, a piece at a time.
      enabled: true
      insertion_order: 200
      use_regex: false
      extensions: {}
  extensions:
    greenroom:
      tagline: >-
        A green kingdom where every road, well and hill has a small god, and all of them charge.
      rules: >-
        Every road, bridge, well and hill has its own small god. Small gods are petty, local
        and bound by their word. All magic is a bargain with one of them, paid in something
        personal: a song, a habit, the memory of a summer. Money is no use to them. A promise
        spoken at a crossroads cannot be broken. There are no engines or guns. Strangers from
        other worlds turn up often, keep their own memories and natures, and are called strays.
      setting: >-
        It is dusk at Five Ways Cross, on the eve of the autumn fair. The signpost has five
        arms, but this evening there are only four roads. The road to Harbottle has left,
        with a wedding party still on it. Its god, who looks like a hare in a waistcoat, sits
        on the milestone and will not say where it went.
