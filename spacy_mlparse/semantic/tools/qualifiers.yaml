# Model-written words that make a command conditional, or narrow what it acts on. Each kind has a
# `harmless` counterpart in the same place, which leaves the call as it is.

# By language. In a frame, {} is a clause. A frame that ends in "," or "then" stands only in front.
conditions:
  en:
    frames: ["if {}", "if {}", "if {}", "if {}, then", "when {}", "when {}", "unless {}", "once {}",
      "whenever {}", "as soon as {}", "after {}", "before {}", "until {}", "while {}", "only if {}",
      "only when {}", "provided {}", "providing {}", "in case {}", "so long as {}", "each time {}",
      "any time {}", "the next time {}", "assuming {}", "on condition that {}", "in the event that {}",
      "the minute {}", "wait until {}, then", "check that {}, and only then", "not before {}",
      "except when {}", "if and when {}", "right after {}", "by the time {}"]
    subjects: [she, he, somebody, nobody, my boss, the client, mom, the driver, Peter, Dr. Wu, the baby,
      the dog, my flatmate, the team, the bank, the last customer, everyone, the plumber, the landlord]
    predicates: [leaves, gets home, agrees, calls back, has paid, is asleep, wakes up, says yes, objects,
      doesn't answer, is away, confirms it, has finished, comes over tomorrow, replies by Friday, logs on,
      gives the go-ahead, is still there at 6, asks for it, cancels, has seen it, turns up, is done]
    clauses: [it rains, it snows tomorrow, it gets dark, it's sunny on Sunday, it's free, the price drops,
      the door opens, the film ends, i get back, i leave, i'm not back by 9, i say so, we are out,
      the battery is low, the temperature is above 25, the download is complete, there is an error,
      the disk is full, the payment has cleared, the meeting is cancelled, the train is delayed,
      they are empty, they have been saved, it is older than that, there are more than 10, motion stops,
      the balance goes below 100, the update is installed, the kettle boils, the match is over,
      the traffic is heavy, the job crashes, the shop is closed, it has been signed, the line is busy,
      my phone connects, the washing is ready, we land, nothing changes today, the rate hits 5 percent]
    # Reasons, with the same clauses.
    harmless_frames: ["because {}", "because {}", "since {}", "{}, so", "{}, so", "{},", "seeing that {}"]
    facts: [it's raining, it's getting dark, the price dropped, the film has ended, i'm back, we are out,
      the battery is low, the download is complete, there is an error, the disk is full, she has left,
      the payment has cleared, the train is delayed, the baby is asleep, the client has paid, mom is away,
      the traffic is heavy, the shop is closed, my boss agrees, the match is over, it's late, i'm tired,
      they are in the way, it keeps crashing, everyone has finished, i'm going on holiday, it's cold]
    harmless: [if you can, if possible, if you please, if you don't mind, if that's ok, if you're able to,
      if it's no bother, when you can, when you get a chance, whenever you like, as soon as you can,
      while you're at it, before i forget, if you have time, once you're free, if you wouldn't mind,
      so that i can relax, so we can get going, to save some time, to be on the safe side]
  de:
    frames: ["wenn {}", "falls {}", "sobald {}", "nachdem {}", "bevor {}", "sofern {}", "nur wenn {}"]
    clauses: [es regnet, ich nach Hause komme, niemand da ist, der Preis sinkt, sie zustimmt,
      es dunkel wird, der Film vorbei ist, der Akku leer ist, er morgen anruft, das Kind schläft]
    harmless: [wenn möglich, wenn es geht, wenn du kannst, sei so gut]
  es:
    frames: ["si {}", "si {}", "solo si {}", "cuando {}", "siempre que {}", "en cuanto {}"]
    clauses: [llueve, vuelvo a casa, no hay nadie, baja el precio, ella está de acuerdo, anochece,
      acaba la película, se agota la batería, él llama mañana, el niño duerme]
    harmless: [si es posible, cuando puedas, si no te importa, si eres tan amable]
  fr:
    frames: ["si {}", "quand {}", "dès que {}", "lorsque {}", "seulement si {}", "une fois que {}"]
    clauses: [je rentre, la pluie commence, personne ne répond, le prix baisse, Marie est d'accord,
      la nuit tombe, le film est fini, la batterie est vide, Paul appelle demain, le bébé dort]
    harmless: [si possible, si tu peux, quand tu peux, si tu veux bien]
  it:
    frames: ["se {}", "quando {}", "appena {}", "solo se {}", "dopo che {}"]
    clauses: [piove, torno a casa, non c'è nessuno, il prezzo scende, lei è d'accordo, fa buio,
      il film finisce, la batteria è scarica]
    harmless: [se possibile, se puoi, quando puoi]
  pt:
    frames: ["se {}", "quando {}", "assim que {}", "só se {}", "depois que {}"]
    clauses: [chover, eu chegar em casa, não houver ninguém, o preço cair, ela concordar, escurecer,
      o filme acabar, a bateria terminar]
    harmless: [se possível, se puder, quando puder]
  nl:
    frames: ["als {}", "wanneer {}", "zodra {}", "tenzij {}", "nadat {}"]
    clauses: [het regent, ik thuiskom, er niemand is, de prijs daalt, zij akkoord gaat, het donker wordt]
    harmless: [als het kan, als je wilt, indien mogelijk]
  ru:
    frames: ["если {}", "когда {}", "как только {}", "только если {}", "после того как {}"]
    clauses: [пойдёт дождь, я вернусь домой, никого не будет, цена упадёт, она согласится, стемнеет,
      закончится фильм, сядет батарея]
    harmless: [если можно, если не трудно, когда сможешь]
  pl:
    frames: ["jeśli {}", "gdy {}", "kiedy {}", "jak tylko {}"]
    clauses: [będzie padać, wrócę do domu, nikogo nie będzie, cena spadnie, zrobi się ciemno]
    harmless: [jeśli możesz, jeśli można]
  zh:
    frames: ["如果{},", "要是{},", "等{},", "{}的时候,", "{}之后,"]
    clauses: [下雨, 我到家, 没有人, 价格下降, 她同意, 天黑, 电影结束]
    harmless: [如果可以, 方便的话]

# By language. `before` stands between a determiner and the thing, and `after` ends the request.
restrictions:
  en:
    determiners: [the, my, our, these, those, all]
    before: [old, older, new, newest, latest, last, first, fourth, next, previous, other, remaining, big,
      small, largest, long, short, empty, full, red, blue, white, broken, expired, finished, pending, failed,
      unread, unused, inactive, active, duplicate, shared, private, temporary, hidden, flagged, draft, overdue,
      cheap, expensive, late, early, recent, upcoming, weekly, morning, weekend, front, rear, upper, lower,
      right-hand, outer, outdoor, upstairs, east, middle, nearest, spare, main, test, work, school, family,
      holiday, travel, gym, marketing, billing, kids', Tom's, yesterday's, March, "2019", Canadian, Spanish,
      wooden, electric, wireless, slow, loud, blurry, urgent, optional, external, free, paid, two, three, "5"]
    # These go before the determiner.
    parts: [half of, some of, one of, three of, a few of, part of, several of, the rest of, a third of,
      10 of, the first of, any one of, a couple of]
    after: [outside, inside, indoors, next door, out front, up top, over there, abroad, downtown, below,
      on the left, on the right, in the corner, at the front, at the bottom, on this side, in the middle,
      on the ground floor, in the east wing, by the entrance, near the stairs, next to the TV, above the sink,
      under the desk, across the hall, in Madrid, in the annex, at the cottage, from last year, from Monday,
      from my ex, from unknown numbers, since June, before 2020, between 2 and 4, of the sales team,
      with errors, with no owner, with a red flag, without a name, about the merger, for the old project,
      over 2 GB, above 50 percent, below 20 dollars, larger than that, newer than a week, longer than an hour,
      shorter than 3 minutes, that are empty, that have expired, that failed, that i don't use, that she sent,
      that we made today, that start with A, that cost too much, which are late, which i marked, i added last,
      i never opened, you created, nobody needs, who have left, who owe money, whose date has passed,
      marked as done, tagged urgent, created by Sam, shared with me, sent in May, belonging to Eva,
      containing numbers, mentioning tax, running in the background, still waiting, not yet paid,
      partly, part of the way, by a quarter, one at a time, in the basement, toward the garden, in row 3]
    harmless_before: [whole, entire, darn, bloody, blasted, silly, annoying, wretched, lovely, dear]
    harmless_parts: [all of, all, every one of, each of]
    harmless: [now, right now, at once, straight away, immediately, asap, quickly, for me, for us, again,
      please, pretty please, thanks, already, too, as well, anyway, after all, real quick, this instant,
      completely, for good, would you, ok, like i said, as usual, if you will, buddy, once more, then]
  de:
    determiners: [die, den, das, meine, meinen, mein, alle]
    before: [neuen, letzten, ersten, leeren, großen, kleinen, vorderen, oberen, kaputten, abgelaufenen, anderen]
    after: [oben, unten, draußen, von gestern, von Anna, im Anbau, auf der linken Seite, ohne Namen]
    harmless: [jetzt, sofort, bitte, für mich, schnell, noch einmal]
  nl:
    determiners: [de, het, mijn, alle]
    before: [oude, nieuwe, laatste, eerste, lege, grote, voorste, kapotte]
    after: [boven, beneden, buiten, van gisteren, van Anna, aan de linkerkant]
    harmless: [nu, meteen, alsjeblieft, voor mij]
  es:
    after: [de abajo, de fuera, de ayer, de Ana, de la izquierda, antiguos, viejas, vacío, sin nombre,
      más reciente, que no uso, que han caducado, del año pasado]
    harmless: [ahora, ahora mismo, por favor, ya, otra vez]
  fr:
    after: [d'en haut, du bas, d'hier, de Marie, de gauche, vides, anciens, sans nom, en retard,
      que je n'utilise pas, qui ont expiré, de l'an dernier]
    harmless: [maintenant, tout de suite, s'il vous plaît, pour moi, merci]
  it:
    after: [di sopra, di fuori, di ieri, di Anna, a sinistra, vecchi, vuote, senza nome, che non uso]
    harmless: [adesso, subito, per piacere, di nuovo]
  pt:
    after: [de cima, de fora, de ontem, da Ana, da esquerda, antigos, vazias, que não uso]
    harmless: [agora, já, por favor, de novo]
  ru:
    after: [наверху, внизу, на улице, за вчера, от Анны, слева, без названия, которые устарели]
    harmless: [сейчас, немедленно, пожалуйста, ещё раз]
