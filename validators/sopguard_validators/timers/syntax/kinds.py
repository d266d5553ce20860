"""What a word or phrase can mean to the timer reader. Each kind is one bit, so that a set of them is one `int`.

A key in a language table's `[timers]` section is the name of a kind in lower case. These are plain integers because
`enum.Flag` makes every test twenty times slower.
"""

from itertools import count
from typing import TypeAlias

Kinds: TypeAlias = int

_bits = (1 << position for position in count())

# Who or what
USER = next(_bits)  # customer, caller, guest
THEY = next(_bits)  # a pronoun, which stands for whoever was just named
PARTY = next(_bits)  # driver, seller: the user of some bots, a third party to others
STAFF = next(_bits)  # agent, human, front desk
CHAT = next(_bits)  # conversation, call, ticket
THING = next(_bits)  # order, cart, router: things that have timeouts of their own

# Silence
SILENCE = next(_bits)  # idle, goes quiet
IGNORED = next(_bits)  # unanswered: said of the bot's message
OTHER_SILENCE = next(_bits)  # on hold, response time: the user is the one waiting
REPLY = next(_bits)  # what a silent user does not do
RECEIVE = next(_bits)  # turns "no reply" around: the user has not received one
LACK = next(_bits)  # without, stops
NOT = next(_bits)
NOT_AFTER = next(_bits)  # a negation that follows its verb
DONT = next(_bits)  # a negation that gives an order

# What a wait counts from
LAST = next(_bits)
BEGIN = next(_bits)  # start, open: of anything
START = next(_bits)  # the start of the conversation
RUNNING = next(_bits)  # still open, has lasted: a hint of the same
REGARDLESS = next(_bits)
RESTART = next(_bits)
CAP = next(_bits)  # at most, limit
TIMER = next(_bits)  # timeout, clock, counted

# How waits relate
MORE = next(_bits)  # another, after that
AGAIN = next(_bits)  # an "another" that counts only before its wait
LATER = next(_bits)
THEN = next(_bits)
STILL = next(_bits)
SAME = next(_bits)  # as long again
TOTAL = next(_bits)
STACKED = next(_bits)  # from the previous step
AFTER = next(_bits)
AFTERWARD = next(_bits)  # an "after" that follows its noun
AT = next(_bits)  # any small word that can introduce a wait
MARK = next(_bits)  # one that makes it a point on the clock: "at 10 minutes"
WITHIN = next(_bits)  # under, usually, valid: the words of targets and facts
BEFORE = next(_bits)
UNTIL = next(_bits)
BETWEEN = next(_bits)
WAIT = next(_bits)
EVERY = next(_bits)
REPEAT = next(_bits)
TIMES = next(_bits)
TWICE = next(_bits)
THRICE = next(_bits)
FIRST = next(_bits)
SECOND = next(_bits)
THIRD = next(_bits)
STEP = next(_bits)  # step, rule, that: a way to point at another step
VAGUE = next(_bits)  # a while, eventually

# What happens
SAY = next(_bits)  # any verb that sends something
REMIND = next(_bits)  # one that is typical of timers: nudge, follow up
BYE = next(_bits)
CLOSE = next(_bits)
HANDOFF = next(_bits)
ROUTE = next(_bits)  # pass, connect: a handoff if a person is at the other end
REFUSED = next(_bits)  # an action that is forbidden
KEPT_OPEN = next(_bits)
SOON = next(_bits)  # about to: an ending is announced, not done
LABEL = next(_bits)  # tag, mark as: the quotation after it is no message

# Conditions and grammar
IF = next(_bits)
AND = next(_bits)
OR = next(_bits)
SO = next(_bits)  # joins a condition or a reason to its action
UNLESS = next(_bits)
ONLY = next(_bits)
QUALIFIER = next(_bits)  # VIP, office hours
UNRESOLVED = next(_bits)
PAST = next(_bits)  # used to: a rule that no longer holds
UNSETTLED = next(_bits)  # to be confirmed: the author says that the rule is not decided
OTHER = next(_bits)  # means nothing; listed to keep a shorter phrase from matching

# Not in the tables: worked out from punctuation, digits and neighbouring cues
COMMA = next(_bits)
STOP = next(_bits)
QUOTE = next(_bits)
NUMBER = next(_bits)
CLOCK = next(_bits)
COUNT = next(_bits)
DURATION = next(_bits)
LAST_MESSAGE = next(_bits)
MAYBE_SILENCE = next(_bits)  # the user fails to do something that no table lists
AWAITED = next(_bits)  # a reply that the bot waits for
THING_SILENCE = next(_bits)
THING_ACTION = next(_bits)
FROM_REMINDER = next(_bits)
FROM_PREVIOUS = next(_bits)
FROM_EVENT = next(_bits)  # after something that no table lists
BEFORE_END = next(_bits)
RESTATED = next(_bits)  # the sum of the waits so far, in brackets after the latest
ANNOUNCED = next(_bits)  # an ending or a duration that is only spoken of

BY_NAME: dict[str, Kinds] = {name.lower(): bit for name, bit in globals().items() if name.isupper()}

NOUNS = USER | PARTY | STAFF | THING
THINGS = THING | THING_SILENCE | THING_ACTION
NEGATORS = NOT | NOT_AFTER | DONT | LACK
MESSAGES = SAY | REMIND | BYE
ENDINGS = CLOSE | HANDOFF
ACTIONS = MESSAGES | ENDINGS
VERBS = ACTIONS | ROUTE
TYPICAL = ENDINGS | REMIND | BYE | QUOTE  # the actions that timers have and business rules seldom do
WAITS = DURATION | VAGUE
AMOUNTS = WAITS | NUMBER | SAME
IDLE = SILENCE | LAST_MESSAGE
FIXED = START | REGARDLESS
CHAINS = FROM_PREVIOUS | FROM_REMINDER | STILL
ORDINALS = FIRST | SECOND | THIRD | LAST
BREAKS = COMMA | STOP | AND | SO | THEN
