# Model-written phrases, from which training makes requests to refuse, and harder ones to answer.
# In a frame, {} is a command. {past}, {done} and {ing} are the command with its verb in that form.

# Verbs that open a command. An irregular one has its past, its participle and its -ing form.
verbs: >-
  accept activate add adjust announce answer approve archive arrange ask assign block book boost
  brighten calculate call cancel:cancelled:cancelled:cancelling change check clean clear close
  compute confirm continue convert copy count create deactivate decline decrease delay delete dial
  dim:dimmed:dimmed:dimming disable dismiss display download drop:dropped:dropped:dropping edit
  email empty enable end erase extend fetch find:found:found:finding forward
  get:got:gotten:getting give:gave:given:giving go:went:gone:going halt hang:hung:hung:hanging
  hold:held:held:holding ignore increase invite launch let:let:let:letting like list lock
  log:logged:logged:logging look lower make:made:made:making mark message modify move mute
  navigate notify open order pause pay:paid:paid:paying phone pick place
  plan:planned:planned:planning play post postpone print pull push put:put:put:putting raise rate
  read:read:read:reading reboot record reduce reject remind remove rename rent repeat replay reply
  reschedule reserve reset:reset:reset:resetting respond restart resume retrieve return rewind
  ring:rang:rung:ringing run:ran:run:running save schedule search send:sent:sent:sending
  set:set:set:setting share shorten show:showed:shown:showing shuffle shut:shut:shut:shutting
  silence skip:skipped:skipped:skipping snooze start stop:stopped:stopped:stopping
  submit:submitted:submitted:submitting subscribe switch take:took:taken:taking
  tell:told:told:telling text transfer:transferred:transferred:transferring translate turn unlock
  unmute unpause unsubscribe update upload wake:woke:woken:waking wipe write:wrote:written:writing
  buy:bought:bought:buying bring:brought:brought:bringing begin:began:begun:beginning
  build:built:built:building throw:threw:thrown:throwing

# What may stand before a command's verb.
openings: [please, can you, could you, would you, will you, i want to, i want you to, i need to,
  i need you to, i would like to, i'd like to, i'd like you to, hey, ok, now, kindly]

commands:
  - please {}
  - "{} please"
  - can you {}?
  - could you please {}?
  - would you {} for me?
  - i want you to {}
  - i'd like to {}
  - i need to {}
  - is it possible to {}?
  - would you mind {ing}?
  - do you mind {ing} for me?
  - how about {ing}?
  - go ahead and {}
  - let's {}
  - help me {}
  - don't forget to {}
  - do not forget to {}, please
  - why don't you {}?
  - why not {}?
  - won't you {}?
  - can't you just {}?
  - make sure you {}
  - be sure to {}
  - it would be great if you could {}
  - i was wondering if you could {}
  - i was hoping you'd {}
  - i asked you to {}, so do it
  - i told you to {}!
  - i forgot to {}, can you do it?
  - you didn't {}, do it now
  - if you don't mind, {}
  - if it's not too much trouble, {}
  - "{}, thanks"
  - "{}, thank you very much"
  - "{}, will you?"
  - "{}, i don't want to miss it"
  - "{} because i can't do it myself"
  - "{}, i haven't had time"
  - "{} so that i don't forget"
  - time to {}
  - any chance you could {}?
  - would you be so kind as to {}?
  - do me a favour and {}
  - be a dear and {}
  - do you think you could {}?
  - mind {ing}?
  - i'd appreciate it if you'd {}
  - i'd love it if you {past}
  - what i need is for you to {}
  - i keep forgetting to {}, so do that for me
  - my doctor told me to {}, so please do
  - i'm trying to {}
  - i have to {}, can you handle it?
  - remember to {}
  - try to {}
  - don't hesitate to {}
  - we should {} now

# What may be said before any request.
preambles: [hey there, ok, okay so, um, "thank you,", "thanks. now", "great, thanks. also",
  "that worked, now", "no,", "no no,", "not that,", "nope.", "never mind that,", "forget it,",
  "sorry,", "actually,", "on second thought,", "i changed my mind,", "i'm not sure, but",
  "i don't have much time, so", "i can't reach it,", "i almost forgot,", "before i forget,",
  "i didn't sleep well,", "i was out all day yesterday.", "my boss said it's urgent, so",
  "she told me it's important.", "we just got home,", "don't ask why,", "don't wait,",
  "i haven't done it yet, so", "i've been busy.", "hello,", "yes,", "one more thing,",
  "i can't be late, so", "i won't be home,", "nobody else will do it, so", "it's been a long week.",
  "i don't know how this works, but", "i'm working on a project for a client.", "that wasn't it.",
  "we're planning something for the family and need some help.", "good morning!", "no problem,",
  "i have a deadline coming up and i'm a bit lost.", "the last one didn't work,", "nice, now",
  "my colleague mentioned that this was possible.", "as we discussed,", "he never answers, so"]
# And after it.
closings: [It's for my boss., I need it for a report., Thanks in advance!, That would help a lot.,
  I don't trust my memory., Let me know how it goes., Can you help me with that?, I'm in a hurry.,
  Last time it didn't work., I've never done this before., Is that possible?, It's important.]

# Requests for nothing to be done, by kind. Each kind is drawn equally often.
statements:
  negated: ["don't {}", "do not {}", "dont {}", "please don't {}", "never {}", "don't ever {}",
    "no need to {}", "you don't have to {}", "i don't want you to {}", "i don't want to {}",
    "there's no need to {}", "better not {}", "i'd rather you didn't {}", "don't bother {ing}",
    "do not {} yet", "you shouldn't {}", "let's not {}", "whatever you do, don't {}",
    "i didn't ask you to {}", "i never told you to {}", "hold off on {ing}", "avoid {ing}",
    "{}, no, never mind", "{}, actually don't", "{}... no wait, forget it", "you must not {}",
    "can you not {}?", "make sure you don't {}", "no, don't {}", "forget about {ing}",
    "don't you dare {}", "under no circumstances {}", "there's no point {ing}", "spare me {ing}",
    "i forbid you to {}", "refrain from {ing}", "i'd prefer you not {}", "quit trying to {}"]
  negated again: ["don't {}", "do not {}", "please do not {}", "i decided not to {}",
    "you needn't {}", "i don't need you to {}", "don't {} just yet", "it's too late to {}"]
  asked: ["did i {}?", "did you {}?", "did i already {}?", "have i {done}?", "have you {done} yet?",
    "did anyone {}?", "who {past}?", "why did you {}?", "when did i last {}?", "did she {}?",
    "did i forget to {}?", "was it you who {past}?", "has he {done}?", "didn't we {}?",
    "why are you {ing}?", "are you {ing}?", "did you remember to {}?", "how often do i {}?"]
  past: ["i {past}", "i already {past}", "i just {past}", "i've already {done}", "she {past}",
    "we {past} yesterday", "somebody {past} earlier", "you {past} by mistake", "i used to {}",
    "my brother {past} last week", "they have {done}", "i was {ing} when it happened",
    "i wish i had {done}", "i should have {done}", "he never {past}", "it took ages to {}",
    "you already {past}", "you {past}", "he {past} this morning", "i was about to {} but gave up",
    "my mother {past} once", "i've just {done}", "it seems that you {past}", "everyone {past}"]
  thanks: ["thanks for {ing}", "thank you for {ing}", "good job {ing}", "i'm glad you {past}",
    "it was nice of you to {}", "sorry for {ing}", "i appreciate you {ing}", "cheers for {ing}"]
  reported: ["he said \"{}\"", "she wrote '{}' on a card", "the sign says {}", "they told him to {}",
    "my neighbour asked her to {}", "in the film he shouts \"{}\"", "people often say {}",
    "my son keeps telling the speaker to {}", "what does \"{}\" mean?", "she offered to {}"]
  supposed: ["what would happen if i {past}?", "if i {past}, would it matter?", "i might {} later",
    "maybe some day i'll {}", "i'll {} myself", "should i {}?", "is it a bad idea to {}?",
    "suppose you {past}", "how much would it cost to {}?", "what if someone {past}?",
    "i'm thinking about whether to {}", "is it legal to {}?", "my wife is going to {}",
    "how does one {}?", "explain how to {}", "i can {} on my own", "what happens when you {}?"]
  opinion: ["i hate {ing}", "{ing} is boring", "i love {ing}", "it's hard to {}", "nobody likes {ing}",
    "i always {} on weekends", "people usually {}", "{ing} was a mistake", "kids like to {}"]

# Answers to a question about a missing value, and ways to give it up.
replies: ["{}", "{}", "{}", "{}", "{} please", "make it {}", "it's {}", "um, {}", "{}, i think",
  "let's say {}", "{} would be good", "i'd like {}", "the {}", "for {}", "oh, {}", "just {}"]
withdrawals: [never mind, forget it, "no, cancel that", i don't know, stop, no thanks, leave it,
  i changed my mind, "wait, what?", why do you ask?, not sure yet, cancel, nothing, "no"]

# By language: what joins two commands or two values, corrects a value, and makes an exception.
joiners:
  en: [and, and, and, and then, ", then", ", and also", ". also", ". then", and after that, ". next,", ",", "."]
  de: [und, und dann, ", dann", und danach]
  es: ["y", y luego, y después, ", luego"]
  fr: [et, puis, et ensuite, ", puis"]
  it: [e, e poi, ", poi"]
  pt: [e, e depois]
  nl: [en, en dan, en daarna]
  ru: [и, а потом, ", затем"]
  pl: [i, a potem]
  cs: [a, a pak]
  sv: [och, och sedan]
  da: [og, og så]
  tr: [ve, sonra]
  hi: [और, और फिर]
  th: [และ, แล้วก็]
  zh: [然后, 并且, ，再]
conjunctions:
  en: [and, and, and, or, and the, and also, as well as, plus, and one for, and another]
  de: [und, oder, sowie]
  es: ["y", o]
  fr: [et, ou]
  it: [e, o]
  pt: [e, ou]
  nl: [en, of]
  ru: [и, или]
  zh: [和]
corrections:
  en: ["no", ", no,", ", no wait,", ", sorry,", i mean, ", actually", ", or rather", ", make that", ", oops,", ", scratch that,"]
  de: [nein, ", nein,", ", ich meine"]
  es: [", no,", ", digo,", ", mejor"]
  fr: [", non,", ", pardon,", ", plutôt"]
  it: [", no,", ", anzi"]
  pt: [", não,", ", quer dizer"]
  nl: [nee, ", ik bedoel"]
  ru: [", нет,", ", то есть"]
  zh: [，不对，, ，不是，]
exceptions:
  en: [except, except for, except the, but not, but not the, apart from, other than, excluding, not the, except in the]
  de: [außer, aber nicht, mit Ausnahme von]
  es: [excepto, menos, pero no]
  fr: [sauf, mais pas]
  it: [tranne, ma non]
  pt: [exceto, menos]
  nl: [behalve, maar niet]
  ru: [кроме, но не]

# Words after which a command is not complete. `particles` gives verbs whose command may end in one.
unfinished:
  en:
    articles: [the, a, an, my, our, your, every]
    prepositions: [in, "on", at, to, for, from, of, with, by, about, called, named, and]
    particles: {turn: "on", switch: "on", put: "on", check: in, log: in, sign: in}
  de: {articles: [der, die, dem, den, im, am, meine, meinen, einen], prepositions: [in, für, von, um, und]}
  es: {articles: [el, la, los, las, del, al, mi, mis, un], prepositions: [de, en, a, para, con, "y"]}
  fr: {articles: [le, la, les, du, au, mon, ma, mes], prepositions: [de, dans, à, pour, et]}
  it: {articles: [il, la, le, del, della, nel, nella], prepositions: [di, in, a, per, alle]}
  pt: {articles: [o, a, os, as, do, da, "no", na], prepositions: [de, em, para, com]}
  nl: {articles: [de, mijn, een], prepositions: [in, van, voor, om, naar]}

# What can be asked of a thing. `verbs` are those of a function's name that does it. In a request,
# {a}, {the} and {all} are the thing. An action is never a wrong answer for those in its `like`.
actions:
  create:
    verbs: [create, add, new, set, make, schedule, register]
    like: [start, book, put_in, send, play, enable, set_level]
    requests: ["create {a}", "set up {a}", "make {a}", "add {a}", "set {a}", "i need {a}",
      "put in {a}", "new {it}", "can i have {a}", "add another {it}", "give me {a}"]
  delete:
    verbs: [delete, remove, cancel, erase, discard]
    like: [stop, disable, clear, take_out, decline]
    requests: ["delete {the}", "remove {the}", "cancel {the}", "get rid of {the}", "erase {the}",
      "delete {all}", "cancel {all}", "clear {the}", "i no longer need {the}", "drop {the}",
      "take {the} off"]
  list:
    verbs: [list, get, show, view, query, fetch]
    like: [status, read, search, look_up, identify]
    requests: ["show me {all}", "list {all}", "what {many} do i have", "which {many} are there",
      "do i have any {many}", "how many {many} do i have", "check {all}", "tell me about {the}",
      "when is {the}", "is there {a}", "what is {the}", "pull up {all}", "what are my {many}",
      "did i get any {many}", "what was my last {it}", "who is {the} with", "where is {the}"]
  update:
    verbs: [update, edit, change, modify, rename]
    like: [postpone, extend, shorten, set_level]
    requests: ["change {the}", "update {the}", "edit {the}", "modify {the}", "rename {the}",
      "adjust {the}", "switch {the} to something else", "make a change to {the}", "correct {the}"]
  postpone:
    verbs: [postpone, reschedule, snooze, delay, move]
    like: [update, extend]
    requests: ["postpone {the}", "snooze {the}", "reschedule {the}", "push {the} back",
      "move {the} to later", "delay {the}", "put {the} off a bit"]
  start:
    verbs: [start, run, launch, begin]
    like: [create, enable, play, resume, restart, open]
    requests: ["start {a}", "start {the}", "run {the}", "begin {a}", "launch {the}",
      "get {the} going", "kick off {a}"]
  stop:
    verbs: [stop, end, abort, terminate, dismiss]
    like: [delete, disable, pause, close, mute, decline]
    requests: ["stop {the}", "end {the}", "halt {the}", "shut {the} down", "quit {the}",
      "dismiss {the}", "that's enough of {the}", "abort {the}", "finish {the} now", "kill {the}"]
  pause:
    verbs: [pause, hold, suspend]
    like: [stop]
    requests: ["pause {the}", "put {the} on hold", "hold {the}", "suspend {the}", "freeze {the}",
      "stop {the} for a moment"]
  resume:
    verbs: [resume, continue, unpause]
    like: [start, play]
    requests: ["resume {the}", "continue {the}", "unpause {the}", "keep {the} going",
      "carry on with {the}", "go back to {the}", "take {the} off hold"]
  restart:
    verbs: [restart, reset, reboot, replay]
    like: [start, repeat]
    requests: ["restart {the}", "reset {the}", "start {the} over", "begin {the} again",
      "run {the} again from the beginning"]
  status:
    verbs: [get, check, status, track, query]
    like: [list, look_up, identify]
    requests: ["what's the status of {the}", "is {the} on", "check {the}", "how is {the} doing",
      "is {the} still running", "how much is left on {the}", "how long until {the} is done",
      "is {the} off", "is {the} open", "did i leave {the} on", "where is {the} at"]
  extend:
    verbs: [extend, prolong, lengthen]
    like: [update, increase, postpone]
    requests: ["extend {the}", "add more time to {the}", "make {the} longer", "prolong {the}",
      "add 10 minutes to {the}", "give {the} another hour", "put 3 more minutes on {the}"]
  shorten:
    verbs: [shorten, trim, cut]
    like: [update, decrease]
    requests: ["shorten {the}", "take some time off {the}", "make {the} shorter",
      "subtract 5 minutes from {the}", "remove 2 minutes from {the}", "cut {the} by half"]
  enable:
    verbs: [enable, turn on, activate, switch on]
    like: [start, create, play, resume]
    requests: ["turn on {the}", "switch {the} on", "enable {the}", "activate {the}", "{it} on",
      "put {the} on", "power up {the}", "i want {the} on", "turn {all} on"]
  disable:
    verbs: [disable, turn off, deactivate, switch off]
    like: [stop, delete, mute]
    requests: ["turn off {the}", "switch {the} off", "disable {the}", "deactivate {the}", "{it} off",
      "shut off {the}", "power down {the}", "i want {the} off", "turn off {all}"]
  increase:
    verbs: [increase, raise, turn up, boost]
    like: [set_level, extend]
    requests: ["turn up {the}", "increase {the}", "raise {the}", "boost {the}", "make {the} stronger",
      "{it} up a bit", "{the} is too low"]
  decrease:
    verbs: [decrease, lower, turn down, reduce]
    like: [set_level, shorten]
    requests: ["turn down {the}", "decrease {the}", "lower {the}", "reduce {the}", "make {the} weaker",
      "{it} down a bit", "{the} is too high"]
  set_level:
    verbs: [set, adjust, configure]
    like: [update, increase, decrease, create]
    requests: ["set {the}", "put {the}", "adjust {the}", "change {the}", "turn {the}"]
  mute:
    verbs: [mute, silence]
    like: [stop, disable, decrease]
    requests: ["mute {the}", "silence {the}", "make {the} quiet", "shut {the} up"]
  open:
    verbs: [open]
    like: [unlock, start]
    requests: ["open {the}", "open up {the}", "open {all}", "i want {the} open"]
  close:
    verbs: [close, shut]
    like: [lock, stop]
    requests: ["close {the}", "shut {the}", "close {all}", "i want {the} closed"]
  lock:
    verbs: [lock, secure, block]
    like: [close]
    requests: ["lock {the}", "secure {the}", "lock up {all}", "block {the}"]
  unlock:
    verbs: [unlock, unblock]
    like: [open]
    requests: ["unlock {the}", "unblock {the}", "take the lock off {the}"]
  play:
    verbs: [play, stream]
    like: [start, resume, enable, repeat]
    requests: ["play {a}", "put on {a}", "play {the}", "i want to hear {a}", "start playing {a}",
      "stream {a}", "let me listen to {a}", "play me some {many}", "i'm in the mood for {a}"]
  skip:
    verbs: [skip, next, forward]
    like: []
    requests: ["skip {the}", "next {it}", "go to the next {it}", "play the next {it}",
      "fast forward {the}", "move on to another {it}"]
  go_back:
    verbs: [rewind, previous, back]
    like: [repeat, restart]
    requests: ["previous {it}", "go back one {it}", "rewind {the}", "play the {it} before this one",
      "return to the last {it}"]
  repeat:
    verbs: [repeat, loop]
    like: [restart, go_back]
    requests: ["repeat {the}", "loop {the}", "play {the} again", "put {the} on repeat", "replay {the}"]
  rate:
    verbs: [rate, like, review, favorite]
    like: []
    requests: ["rate {the}", "give {the} a thumbs up", "i like {the}, save it", "mark {the} as a favorite",
      "give {the} a thumbs down", "dislike {the}"]
  identify:
    verbs: [identify, describe, current]
    like: [list, status, look_up]
    requests: ["what {it} is this", "who made {the}", "what's the name of {the}", "identify {the}",
      "when did {the} come out", "who is in {the}", "how long is {the}"]
  send:
    verbs: [send, write, compose, post]
    like: [create, reply, share]
    requests: ["send {a}", "write {a}", "compose {a}", "shoot {a}", "i need to send {a}",
      "get {a} out", "fire off {a}"]
  read:
    verbs: [read, get, check, fetch]
    like: [list, search, status, look_up]
    requests: ["read {the}", "read me {all}", "any new {many}", "what does {the} say", "open {the}",
      "who sent {the}", "did anyone send me {a}", "show {the}", "have i received {a}"]
  reply:
    verbs: [reply, answer, accept, respond]
    like: [send]
    requests: ["reply to {the}", "answer {the}", "accept {the}", "pick up {the}", "take {the}",
      "respond to {the}"]
  decline:
    verbs: [decline, reject, ignore]
    like: [stop, delete]
    requests: ["decline {the}", "reject {the}", "ignore {the}", "turn {the} away", "refuse {the}",
      "say no to {the}"]
  share:
    verbs: [share, forward, export]
    like: [send]
    requests: ["share {the}", "forward {the}", "pass {the} on", "export {the}", "send a copy of {the}"]
  download:
    verbs: [download, save, archive]
    like: []
    requests: ["download {the}", "save {the} for later", "archive {the}", "keep a copy of {the}",
      "print {the}"]
  search:
    verbs: [search, find, browse, recommend]
    like: [list, look_up, read]
    requests: ["find {a}", "search for {many}", "look for {a}", "i'm looking for {a}",
      "recommend {a}", "are there any good {many}", "suggest some {many}", "where can i find {a}"]
  book:
    verbs: [book, reserve, order, buy, request]
    like: [create]
    requests: ["book {a}", "reserve {a}", "order {a}", "buy {a}", "get me {a}", "arrange {a}",
      "i'd like to book {a}", "i'll take {a}"]
  put_in:
    verbs: [add to, append to, insert in]
    like: [create, update]
    requests: ["add something to {the}", "put this on {the}", "include that in {the}",
      "add one more to {the}", "bring someone into {the}"]
  take_out:
    verbs: [remove from, drop from]
    like: [delete, update, clear]
    requests: ["remove that from {the}", "take this off {the}", "delete one item from {the}",
      "drop him from {the}"]
  clear:
    verbs: [clear, empty, wipe]
    like: [delete, take_out]
    requests: ["clear {the}", "empty {the}", "wipe {the}", "remove everything from {the}"]
  look_up:
    verbs: [get, check, fetch, lookup, report]
    like: [list, status, search, read, identify]
    requests: ["what's the {it}", "tell me the {it}", "get the {it}", "how is the {it}", "{it}",
      "check the {it}", "give me the latest {it}", "i'd like to know the {it}", "look up the {it}",
      "what will the {it} be", "show the {it}", "any word on the {it}"]
  subscribe:
    verbs: [subscribe to, follow, watch]
    like: []
    requests: ["subscribe to the {it}", "follow the {it}", "alert me whenever the {it} changes",
      "unsubscribe from the {it}", "stop sending me the {it}", "change the settings of the {it}"]
