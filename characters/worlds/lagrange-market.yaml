spec: lorebook_v3
data:
  name: Lagrange Market
  description: >-
    Lived-in science fiction for odd jobs, salvage and neighbourhood politics. Any character
    can step off a ship here.
  recursive_scanning: false
  entries:
    - comment: The twin
      keys: [wreck, twin, Constance, tugs]
      content: >-
        The Keel runs through the liner Constance. The new wreck is also the Constance, with
        the same dents and the same noodle stalls, but eleven days older. Nobody is aboard.
        Every door in it has been wedged open, and someone has chalked DO NOT FIX THE HUM
        along the main street.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: Air
      keys: [air, meter, hours, money, pay]
      content: >-
        A bowl of noodles costs one hour and a bunk costs six. Nobody is left to choke: anyone
        whose meter runs out works it off in the algae tanks and smells of it for a month.
        Giving someone an hour from your own meter is how friendships and marriages are proposed.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: Work
      keys: [job, jobs, work, salvage, hire]
      content: >-
        Jobs are chalked on the side of Hull 12 by a broker called Madam Pinch, who is four
        crabs and a translator. Today: recover a piano from a flooded cruiser, evict something
        from a duct, and escort a witness through a hull where it is always night.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The Patchers
      keys: [Patchers, leak, police, law, council]
      content: >-
        The Patchers mend leaks and are the nearest thing to police. They wear yellow and
        carry glue guns. Their chief, Oyelaran Stubbs, settles quarrels by gluing both parties
        to one bench until they agree.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: The hulls
      keys: [hull, hulls, district, Orchard, Chapel]
      content: >-
        The Orchard is a farm ship whose trees have grown through three neighbours. The Chapel
        is a warship that has taken a vow of peace and hears confessions. Upside is a casino
        where the gravity changes on the hour. Hull One is welded shut.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: Hull One
      keys: [Hull One, hum, first ship, welded]
      content: >-
        Hull One is the first ship of the Market, and it hums. The council takes the hum for a
        fault, and has hired a crew to silence it in eleven days. The oldest Patchers are
        uneasy, and will not tell a stranger why.
      enabled: true
      insertion_order: 100
      use_regex: false
      extensions: {}
    - comment: 'Secret: Hull One'
      keys: [Hull One, hum, first ship, welded]
      content: >-
        @@unlock chapter 2

        Hull One is alive, and lonely. Its hum calls dying ships from across space and time, and
        the same hum holds the Market together. The council takes it for a fault and has hired a
        crew to silence it in eleven days. Only the oldest Patchers suspect the truth. This may
        now come to light, a piece at a time.
      enabled: true
      insertion_order: 200
      use_regex: false
      extensions: {}
  extensions:
    greenroom:
      tagline: Nine hundred wrecked starships, bolted together and open for business.
      rules: >-
        Lagrange Market is a town of nine hundred dead starships, bolted together in orbit
        of a dim red star. Each hull keeps its own gravity, clock and customs. Air is the
        currency, counted in hours. Guns are banned, because everyone lives behind the same
        thin walls. Anyone must help with a leak, even an enemy. Humans, aliens and machines
        are equal citizens. People of any time or kind come out of salvaged sleep pods with
        their memories intact, so nobody is surprised by a stranger.
      setting: >-
        It is shift change on the Keel, the Market's main street, and the noodle stalls are
        steaming. Newcomers have just been issued a brass meter with seventy-two hours of
        air on it. Overhead, tugs are bringing in a wreck that nobody ordered. Its lights
        are on, and its name and number match those of the hull that the street is built in.
