# Model-written things and arguments, from which invented.py makes schemas and requests.

# An argument has `names` and `descriptions` to choose from, and `phrases` in which {} is its value.
# A phrase that begins with < stands before the thing. Strings may be `closed` at times, and a
# `mapped` argument has closed values that are said in other words. # in a value is a number.
arguments:
  person:
    names: [person, contact, name, user, who, contact_name, attendee, member]
    descriptions: [The person concerned, Name of the contact, Who it is with, The other person]
    phrases: ["with {}", "for {}", "with {}"]
    values: &people [Anna, Tom, Priya Shah, Mr. Okafor, Luis, Mei Lin, Grace Miller, my sister, my dad,
      mom, grandma, Dr. Novak, the landlord, my boss, Kevin, Fatima, Jonas Berg, Aunt Carol, my wife,
      the plumber, Sam, Chloe Dupont, Mike, my best friend, Rachel Green, Omar, Yuki, uncle Pete, Beth]
  recipient:
    names: [recipient, to, receiver, contact, addressee, to_user, payee]
    descriptions: [Who gets it, The recipient, Person to send it to, Name of the receiver]
    phrases: ["to {}"]
    values: *people
  sender:
    names: [sender, from_contact, author, from_user]
    descriptions: [Who sent it, The sender, Person that it came from]
    phrases: ["from {}", "sent by {}"]
    values: *people
  guests:
    names: [attendees, guests, participants, people, invitees]
    descriptions: [The people who take part, List of guests, Who is invited]
    phrases: ["with {}", "and invite {}", "for {}"]
    values: *people
    list: true
  group:
    names: [group, team, channel, group_name]
    descriptions: [The group of people, Name of the group]
    phrases: ["to {}", "for {}", "with {}", "in {}"]
    values: [the family chat, my team, the book club, marketing, the whole class, my coworkers, the neighbours]
  date:
    names: [date, day, due_date, when, start_date]
    descriptions: [The date, Day on which it happens, The day]
    phrases: ["{}", "for {}", "on {}"]
    format: date
    values: &days [today, tomorrow, Monday, Friday, next Tuesday, this Saturday, March 3rd, the 14th, June 21,
      the day after tomorrow, Sunday, 2 May, next Wednesday, Thursday, 12/24, October 9th, "2025-04-18"]
  time:
    names: [time, at, start_time, hour_of_day]
    descriptions: [The time of day, When it should happen, The time]
    phrases: ["at {}", "for {}", "<{}", "around {}"]
    format: time
    values: ["# am", "# pm", "#:30", "#:15 pm", "#:45 am", noon, midnight, half past seven, six thirty,
      "# o'clock", five in the morning, quarter to nine, "# in the evening", "18:20", eight, "#"]
  when:
    names: [date_time, when, datetime, moment, period]
    descriptions: [The date and time, When it is due, The day or time in the user's words]
    phrases: ["{}"]
    values: ["tomorrow at #", tonight, "at # pm", this weekend, next week, "on Friday at #:30", "in # minutes",
      this afternoon, every morning, for tomorrow, "for # am on Monday", right now, in two hours, today, in May,
      on weekdays, tomorrow morning, "at # tonight", later today, next month, on the 5th, this evening]
  duration:
    names: [duration, length, how_long, period]
    descriptions: [How long it lasts, The length of time, Duration]
    phrases: ["for {}", "of {}", "<{}", "lasting {}"]
    format: duration
    values: ["# minutes", "# hours", half an hour, an hour and a half, "# seconds", "# mins", ten minutes,
      two days, "# minute", "1 hour # minutes", forty five minutes, a week]
  minutes:
    names: [minutes, duration_minutes, length_minutes]
    descriptions: [The length in minutes, Number of minutes]
    phrases: ["for {} minutes", "<{} minute", "of {} minutes", "for {} seconds", "for {} hours", "<{} second", "for {} min"]
    type: integer
  city:
    names: [location, city, place, where, area, region]
    descriptions: [The city, The place in question, "The location, e.g. Paris", Where it is]
    phrases: ["in {}", "near {}", "for {}", "around {}", "<{}"]
    values: &cities [Berlin, Lagos, San Diego, New York, Kyoto, Lisbon, Denver, "Austin, Texas", Mumbai, Oslo, Cape Town,
      Scotland, Chicago, Buenos Aires, Florida, Toronto, Canada, downtown, Salt Lake City, Sydney, Ohio, Rome]
  origin:
    names: [origin, from_location, departure, start, source, pickup]
    descriptions: [Where the trip starts, Place of departure, The starting point]
    phrases: ["from {}", "leaving {}", "out of {}", "starting at {}"]
    values: *cities
  destination:
    names: [destination, to_location, arrival, end, dropoff]
    descriptions: [Where the trip ends, Place of arrival, The destination]
    phrases: ["to {}", "going to {}", "arriving in {}"]
    values: *cities
  room:
    names: [room, area, location, zone]
    descriptions: [The room, Where in the house, The area of the building]
    phrases: ["in the {}", "<{}", "<{}", "in my {}", "for the {}"]
    values: [kitchen, bedroom, living room, garage, office, bathroom, hallway, basement, attic, porch,
      dining room, study, guest room, garden, laundry room, lobby, workshop, balcony, den, playroom]
    closed: true
  label:
    names: [name, title, label, subject]
    descriptions: [What it is called, Its name, A short title]
    phrases: ["called {}", "named {}", "<{}", "for {}", "titled '{}'", "labelled \"{}\""]
    values: [laundry, pasta, gym, school run, Summer 2024, weekly sync, dentist, budget, road trip, homework,
      Project Phoenix, yoga, birthday party, groceries, tax return, piano practice, lunch, eggs, soccer]
  text:
    names: [message, text, content, body, note]
    descriptions: [What it says, The text, The exact words, Content of the message]
    phrases: ["saying {}", "that says {}", "that {}", "with the text \"{}\"", ": {}"]
    values: [I am running late, dinner is ready, "I can't come tonight", "don't wait for me", happy birthday,
      the meeting was cancelled, call me when you land, thanks for the flowers, did you feed the dog,
      we are out of milk and bread, I already paid the bill, see you at 7, please do not lock the door,
      the keys are under the mat, turn off the oven, I love you, are you free tomorrow, good luck,
      I'll be there in 10 minutes, pick up the kids and buy some eggs, "no, not today", I deleted the file]
    last: true
  todo:
    names: [task, todo, what, description, text]
    descriptions: [What is to be done, The task, The thing to remember]
    phrases: ["to {}", "to {}", "that I must {}"]
    values: [buy milk, water the plants, call the bank, take out the trash, cancel my subscription, pay the rent,
      not eat after dinner, pick up the dry cleaning, send the report to Anna, turn off the heater, stretch,
      feed the cat and walk the dog, book a table, take my pills, renew my passport, delete the old photos,
      set the table, bring an umbrella, never skip breakfast, email the teacher, check the oven, get gas]
  topic:
    names: [topic, query, subject, keyword, search_term]
    descriptions: [What it is about, The subject, Words to search for]
    phrases: ["about {}", "on {}", "regarding {}", "<{}"]
    values: [climate change, the election, football, space travel, the housing market, gardening, Japan,
      electric cars, the new budget, machine learning, local schools, ancient Rome, sports, the royal family]
  item:
    names: [item, product, item_name, thing]
    descriptions: [The item, Name of the product]
    phrases: ["for {}", "with {}", "of {}"]
    values: &goods [milk, paper towels, AA batteries, a blue sweater, dog food, olive oil, running shoes, coffee beans,
      a phone charger, toothpaste, chicken, brown rice, lasagna, tomatoes, banana bread, garlic, salmon]
  items:
    names: [items, products, ingredients, things]
    descriptions: [The items, List of things to include]
    phrases: ["with {}", "for {}", "containing {}", "using {}"]
    values: *goods
    list: true
  excluded:
    names: [exclude, without, excluded_item, avoid]
    descriptions: [What to leave out, Something that it must not have]
    phrases: ["without {}", "with no {}", "except {}", "but not {}"]
    values: [nuts, onions, dairy, sugar, meat, gluten, eggs, ads, tolls]
  artist:
    names: [artist, author, creator, by]
    descriptions: [Who made it, The artist, Name of the author]
    phrases: ["by {}", "from {}", "<{}"]
    values: [Nina Simone, Coldplay, Bach, the Beatles, Dolly Parton, Stephen King, Shakira, Miles Davis, Drake, Jane Austen]
  title:
    names: [title, name, track, query]
    descriptions: [The title, Name of the work]
    phrases: ["called {}", "{}", "'{}'"]
    values: [Blue Moon, Don't Stop Me Now, The Long Goodbye, Let It Be, Call Me Maybe, Never Enough, Yesterday,
      Morning Light, No Time to Die, Thank You, Wake Me Up, A Tale of Two Cities, Turn the Page]
  genre:
    names: [genre, category, style, kind, type]
    descriptions: [The genre, What kind it is, The category]
    phrases: ["<{}", "<{}", "in the {} category"]
    values: [jazz, classical, comedy, horror, hip hop, country, documentary, science fiction, indie, rock, kids, folk]
    closed: true
  cuisine:
    names: [cuisine, food_type, category, diet]
    descriptions: [The kind of food, Style of cooking]
    phrases: ["<{}", "with {} food"]
    values: [Italian, Thai, vegan, Mexican, Greek, low carb, Indian, vegetarian, French, Korean]
    closed: true
  app:
    names: [app, service, provider, platform, source]
    descriptions: [The app to use, Which service, The provider]
    phrases: ["on {}", "using {}", "via {}", "through {}", "<{}"]
    values: [Signal, Slack, Zoom, Spotify, YouTube, Skype, Telegram, Netflix, Gmail, Dropbox, the BBC, Pandora, Teams]
    closed: true
  colour:
    names: [color, colour, shade]
    descriptions: [The colour, Which colour]
    phrases: ["in {}", "<{}", "to {}"]
    values: [red, blue, green, warm white, purple, yellow, orange, pink, black]
    closed: true
  level:
    names: [level, percent, value, brightness, volume, speed]
    descriptions: [The new level, Percentage from 0 to 100, The value to set]
    phrases: ["to {} percent", "to {}%", "to {}", "at {}", "to level {}"]
    type: integer
  degrees:
    names: [temperature, degrees, target_temperature]
    descriptions: [The temperature, Target in degrees]
    phrases: ["to {} degrees", "at {} degrees", "to {}"]
    type: number
  count:
    names: [count, quantity, number, limit, how_many]
    descriptions: [How many, The number of them, The most to give]
    phrases: ["<{}", "<{}", ", {} of them", ", at most {}"]
    type: integer
  party:
    names: [people, party_size, guests, passengers, seats]
    descriptions: [Number of people, How many are coming]
    phrases: ["for {} people", "for {}", "for {} adults", "for a party of {}"]
    type: integer
  amount:
    names: [amount, price, budget, sum, total]
    descriptions: [The amount of money, The sum in dollars]
    phrases: ["of ${}", "for {} dollars", "<${}", "worth {} euros", "of {}"]
    type: number
  code:
    names: [id, reference, number, code, identifier]
    descriptions: [Its unique identifier, The reference number, The ID]
    phrases: ["{}", "with id {}", "number {}", "with the reference {}"]
    values: [A-2291, "88412", XK77, INV-0042, "5531-9", ord_7781, B12, "20417"]
  address:
    names: [email, email_address, url, link]
    descriptions: [The address, Email or web address]
    phrases: ["at {}", "with the address {}", "to {}"]
    values: [ann@example.com, j.smith@example.org, example.net/docs, "https://example.com/a/b", info@example.com]
  path:
    names: [path, file, file_name, folder]
    descriptions: [Path of the file, Where it is stored]
    phrases: ["at {}", "in {}", "{}"]
    values: [/tmp/out.log, report.pdf, data/sales.csv, Documents, notes.txt, "C:/work/plan.docx"]
  language:
    names: [language, target_language, lang]
    descriptions: [The language, Language of the result]
    phrases: ["in {}", "into {}"]
    values: [French, Spanish, German, Japanese, English, Arabic, Polish]
    closed: true
  year:
    names: [year, season]
    descriptions: [The year, Which year]
    phrases: ["in {}", "from {}", "for {}", "<{}"]
    type: integer
    values: ["1999", "2020", "2015", "1984", "2023", "1970", "2008"]
  company:
    names: [company, brand, team, organization]
    descriptions: [Name of the company or team, Whose it is]
    phrases: ["of {}", "for {}", "<{}"]
    values: [Toyota, Acme Corp, the Lakers, Siemens, Real Madrid, Nike, AAPL, Delta, the Red Sox]
  priority:
    names: [priority, urgency, importance]
    descriptions: [How urgent it is, Priority level]
    mapped: {high: [with high priority, <urgent, as soon as possible, <important], low: [with low priority, ", no rush", <minor], normal: [with normal priority, <regular]}
  order:
    names: [sort, order, sort_by]
    descriptions: [How to sort the results, The order]
    mapped: {newest: [<latest, <most recent, newest first], oldest: [<earliest, oldest first], price: [<cheapest, sorted by price], rating: [<best, <top rated, by rating]}
  size:
    names: [size, portion]
    descriptions: [The size, How big]
    mapped: {small: [<small, <little, in size S], medium: [<medium, <mid-sized], large: [<large, <big, <huge]}
  unit:
    names: [unit, units, scale]
    descriptions: [The unit of measurement, Which units to use]
    mapped: {celsius: [in celsius, in centigrade, in degrees C], fahrenheit: [in fahrenheit, in degrees F]}
  repeat:
    names: [repeat, frequency, recurrence]
    descriptions: [How often it recurs, The frequency]
    mapped: {daily: [every day, <daily, each morning], weekly: [every week, <weekly, once a week], monthly: [every month, <monthly], once: [just once, <one-off]}
  mode:
    names: [mode, setting, program]
    descriptions: [The mode, Which programme to use]
    mapped: {eco: [in eco mode, on energy saving], turbo: [on turbo, at full power], quiet: [quietly, in silent mode], auto: [on auto, automatically]}
  weekdays:
    names: [days, weekdays, repeat_days]
    descriptions: [The days of the week, On which days]
    phrases: ["on {}", "every {}", "for {}"]
    values: [monday, tuesday, wednesday, thursday, friday, saturday, sunday]
    closed: true
    list: true
  private:
    names: [private, is_private, hidden]
    descriptions: [Whether it is private, If others cannot see it]
    mapped: {true: [<private, privately, and keep it secret], false: [<public, for everyone to see, ", not private"]}
  detailed:
    names: [detailed, include_details, verbose]
    descriptions: [Whether to give full details, Include more information]
    mapped: {true: [in detail, with all the details, <detailed, including details], false: [briefly, without details, <short]}
  notify:
    names: [notify, send_notification, alert]
    descriptions: [Whether to notify people, Send a notification]
    mapped: {true: [with a notification, and notify everyone], false: [silently, without notifying anyone, with no alert]}
  video:
    names: [video, use_video, camera]
    descriptions: [Whether to use video]
    mapped: {true: [<video, with video], false: [<voice, audio only, without video]}
  shuffle:
    names: [shuffle, random_order]
    descriptions: [Whether to shuffle]
    mapped: {true: [on shuffle, in random order], false: [in order, without shuffling]}

# Each kind has `actions`, of which the first is the usual one, and `things` with their arguments.
# After a bar come other words for the thing. `requests` are for the usual action, by thing.
kinds:
  - actions: [create, delete, list, update, postpone, enable, disable, stop]
    things:
      alarm|wake-up call: time date label repeat weekdays when
      reminder: todo when date time person repeat
      alert|notification: topic when priority
      routine|automation: label time weekdays room
  - actions: [create, delete, list, update, postpone, share, reply, decline]
    things:
      meeting: label guests date time minutes private
      appointment: person date time city when
      event|calendar entry: label when city guests repeat
      invitation|invite: recipient date label
      shift: person date time duration
      lesson|class: topic person when duration
      interview: person date time app
  - actions: [create, delete, list, update, share, search, download]
    things:
      note|memo: text label topic private
      task|to-do: todo date priority person
      contact: person address company group
      ticket|support case: topic priority code person
      invoice|bill: amount recipient date code
      document|file: label path topic private
      report: topic year detailed company
      expense: amount date label item
      account|profile: person address code
      project: label date group priority
      bookmark: address label topic
      photo|picture: person city when count
      goal: todo date amount
      customer|client: company address city code
      prescription: item person code repeat
      password: app label
      poll|survey: topic group date
      coupon|voucher: code amount item
      folder|directory: label path private
      database|table: label code
  - actions: [start, stop, pause, resume, restart, status, extend, shorten, delete]
    things:
      timer|countdown: duration minutes label
      stopwatch: label
      workout|exercise: duration label genre
      recording: label duration app
      backup: path when notify
      download: title path app
      wash cycle|laundry: mode degrees when
      sprinkler|irrigation: minutes room when
      parking session: duration city code
      navigation|route: destination origin excluded
      game|match: title guests
      server|virtual machine: label code
      build|deployment: label code notify
      vacuum|robot cleaner: room mode
      subscription|membership: app date
      meditation: minutes genre
      scan: path detailed
      dishwasher: mode when
  - actions: [enable, disable, status, increase, decrease, set_level, restart]
    things:
      light|lamp: room level colour
      fan: room level mode
      heating|heater: room degrees when
      air conditioning|AC: room degrees mode
      thermostat: degrees room unit
      TV|television: room app
      oven: degrees mode minutes
      humidifier: room level
      seat heater: level
      screen|display: level
      flashlight|torch: level
      pump: level code
  - actions: [enable, disable, status]
    things:
      wifi|wireless: room
      bluetooth: label
      airplane mode|flight mode: duration
      camera: room
      plug|socket: room label
      coffee machine: when
      cruise control: level
      dark mode: when
      away status: duration text
      subtitles|captions: language
      security system: mode
  - actions: [set_level, increase, decrease, mute, status]
    things:
      volume|sound: level room
      microphone: level
      speaker: level room
      ringer: level
  - actions: [open, close, lock, unlock, status]
    things:
      door: room
      window: room level
      gate: label
      blind|curtain: room level
      car|vehicle: label
      trunk|boot: label
      safe|locker: code
      valve: code level
  - actions: [play, pause, resume, stop, skip, go_back, repeat, rate, identify, download, share]
    things:
      song|track: title artist genre app room
      music: genre artist app shuffle room
      album: title artist app year
      podcast|episode: title topic app
      movie|film: title genre app year
      video|clip: topic app title
      audiobook: title artist
      radio station|station: genre label
  - actions: [send, read, reply, delete, share, search]
    things:
      message|text: recipient text app group sender
      email|mail: recipient text topic address priority sender
      voicemail|voice note: recipient sender when
      post|tweet: text app topic
      letter|postcard: recipient city
      payment|transfer: amount recipient date
      parcel|package: recipient destination code
      friend request: recipient app
  - actions: [start, stop, reply, decline, pause, resume, list, put_in, take_out]
    things:
      call|phone call: person app video group
      conference|video chat: guests app
      chat|conversation: person app topic
  - actions: [book, search, delete, update, list, status, rate]
    things:
      flight: origin destination date party company order
      hotel room|room: city date party amount order
      table|restaurant: cuisine party time date city
      taxi|ride: origin destination time party
      train ticket|train: origin destination date time
      rental car: city date duration size
      pizza: size items excluded count
      coffee|latte: size count
      delivery|order: items when code
      seat|concert ticket: artist date party city
      haircut: person date time
      tennis court|court: date time duration
      repair|service visit: date item priority
  - actions: [search, share, download, rate, create, delete]
    things:
      recipe: item items excluded cuisine party
      book|novel: artist topic genre count
      article|paper: topic year order count
      job|vacancy: city company topic
      apartment|flat: city amount size
      product: item amount colour company order
      gas station|petrol station: city order
      doctor|clinic: city language
      hiking trail|trail: city duration
      joke: topic genre
      course|tutorial: topic language
  - actions: [put_in, take_out, list, clear, create, delete, share]
    things:
      shopping list|grocery list: item items count
      playlist: title artist label
      cart|basket: item count size colour
      wish list: item label
      queue: title person
      team|group: person label
      inventory|stock: item count code
  - actions: [look_up, subscribe, share]
    things:
      weather|forecast: city when date unit
      news|headlines: topic app when count city
      traffic: city destination when
      stock price|share price: company date
      score|result: company date year
      exchange rate: date amount
      balance: code date
      time: city
      air quality: city date detailed
      horoscope: date person
      population: city year
      battery level|charge: label
      opening hours: company date city
      step count: when
      sunset time: city date
      pollen count: city when
      definition|meaning: topic language
      translation: text language
      distance: origin destination
      calorie content|nutrition facts: item size

# A function for the first thing serves these too.
covers:
  event: [meeting, appointment, lesson, interview, shift]
  meeting: [appointment, event, conference]
  appointment: [meeting, event, haircut]
  music: [song, album, radio station]
  song: [music, album]
  task: [reminder, goal]
  reminder: [alert]
  alert: [reminder]
  document: [report, note, invoice]
  message: [email, voicemail, post, letter]
  call: [conference]
  video: [movie]
  timer: [stopwatch]
  thermostat: [heating, air conditioning]
  heating: [thermostat]
  contact: [customer]
  door: [gate]
  volume: [speaker, ringer]
  delivery: [parcel, pizza]
  product: [book]
  news: [score]
  shopping list: [cart, wish list]

# Remarks about a thing, which ask for nothing.
remarks: ["{the} was great", "{the} is so annoying", "i hate {many}", "no {many} today", "i don't want {a}",
  "{many} make me nervous", "{the} saved my day", "my friend has {a}", "i've never had {a}",
  "thanks for {the}", "who needs {many} anyway", "{the} yesterday was awful", "i don't care about {the}",
  "{many} used to be simpler", "that was a lovely {it}", "sorry about {the}", "no more {many} for me",
  "my sister loves {many}", "why do people like {many}", "{the} reminded me of home", "i don't need {a}",
  "we talked about {the} for hours", "it's not about {the}", "a good {it} is hard to come by"]

requests:
  alarm: ["wake me up at {time}", "get me up by {time} {date}", "wake me {when}", "ring at {time}"]
  reminder: ["remind me to {todo}", "remind {person} to {todo}", "remind me {when} to {todo}",
    "don't let me forget to {todo}", "help me remember to {todo} {when}", "i need to remember to {todo}"]
  meeting: ["meet {guests} {date}", "get {guests} together at {time}"]
  note: ["write down that {text}", "note that {text}", "jot down {text}"]
  timer: ["time {duration}", "count down {minutes} minutes", "set a timer for {duration}",
    "create a {minutes} minute timer", "give me {duration} on the clock"]
  navigation: ["take me to {destination}", "navigate to {destination}", "how do i get from {origin} to {destination}"]
  light: ["light up the {room}", "it's too dark in the {room}"]
  song: ["play {title}", "play {title} by {artist}", "put on {title} on {app}"]
  music: ["play some {genre}", "play {artist}", "put on something by {artist}", "i want to listen to {artist}", "start {app}"]
  movie: ["i want to watch {title}", "show {title} on {app}"]
  message: ["text {recipient} {text}", "tell {recipient} that {text}", "message {recipient}", "ask {recipient} {text}",
    "let {recipient} know {text}", "send {recipient} a message saying {text}", "message {group} that {text}"]
  email: ["email {recipient} that {text}", "write to {recipient} about {topic}", "mail {address}"]
  payment: ["pay {recipient} {amount} dollars", "send ${amount} to {recipient}", "wire {amount} euros to {recipient}"]
  call: ["call {person}", "phone {person}", "ring {person} on {app}", "dial {person}", "give {person} a call",
    "get {person} on the phone", "make a call to {person}", "call {group}", "i want to talk to {person}"]
  flight: ["fly me from {origin} to {destination}", "i have to be in {destination} {date}"]
  taxi: ["pick me up at {time}", "get me to {destination}"]
  recipe: ["how do i make {item}", "what can i cook with {items}", "how long should i bake {item}",
    "what goes into {item}", "give me ideas for a {cuisine} dinner"]
  shopping list: ["add {items} to my shopping list", "we need {item}", "put {item} on the list"]
  playlist: ["add {title} to my {label} playlist"]
  cart: ["add {count} {item} to my cart"]
  weather: ["will it rain {when}", "is it cold in {city}", "do i need a coat {when}", "how hot is it in {city}",
    "is it going to snow in {city} {date}", "what's it like outside", "should i take an umbrella {date}"]
  news: ["what's happening in {city}", "what's new with {topic}", "catch me up on {topic}", "what did {app} report {when}"]
  stock price: ["how is {company} trading", "what is {company} worth"]
  score: ["did {company} win", "how did {company} do {date}"]
  time: ["what time is it in {city}", "how late is it"]
  translation: ["translate {text} into {language}", "how do you say {text} in {language}"]
  distance: ["how far is {destination} from {origin}"]
  population: ["how many people live in {city}"]

# What can be worked out, and from which numbers. A plural is a list of them.
quantities:
  area of a triangle: base height
  area of a circle: radius
  perimeter of a rectangle: length width
  volume of a cylinder: radius height
  volume of a box: length width depth
  surface of a cone: radius slant_height
  circumference of a wheel: diameter
  slope of a line: x1 y1 x2 y2
  square root: number
  logarithm: value base
  least common multiple: a b
  remainder of a division: dividend divisor
  sum of a series: first_term ratio terms
  median: values*
  standard deviation: numbers*
  largest element: numbers*
  weighted mean: scores* weights*
  number of combinations: n k
  probability of success: trials successes rate
  confidence interval: mean sample_size confidence_level
  kinetic energy: mass velocity
  force on an object: mass acceleration
  density of a substance: mass volume
  final speed of a car: initial_speed acceleration time
  electrical resistance: voltage current
  wavelength of a wave: frequency speed
  pressure of a gas: moles temperature volume
  heat absorbed: mass specific_heat temperature_change
  concentration of a solution: amount volume
  half life of an isotope: decay_constant
  body mass index: weight height
  daily calorie need: age weight height
  drug dose: weight dose_per_kg
  population growth: initial_population growth_rate years
  monthly loan payment: principal interest_rate term
  future value of savings: deposit annual_rate years
  return on an investment: cost revenue
  sales tax: price tax_rate
  discounted price: original_price discount
  tip: bill percent people
  fuel cost of a trip: distance consumption price
  paint needed for a wall: width height coats
  download time: file_size bandwidth
  carbon footprint: miles meals flights
  depreciation of an asset: cost salvage_value lifetime
  torque: force lever_length
  orbital period: radius mass
  tempo of a piece: beats seconds
