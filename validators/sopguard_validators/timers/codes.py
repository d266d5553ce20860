"""The findings of the timer check."""

from sopguard_validators.contract.findings import Code

CHAIN_NOT_SUMMED = Code(
    "timer.chain_not_summed",
    "error",
    "A wait that follows another was given its own length as its delay. Timers all start together, so it fires early.",
    "Set the delay to the sum of the waits. `enhance` does this itself when both readers see the chain.",
)
WRONG_DELAY = Code(
    "timer.wrong_delay",
    "error",
    "A timer's delay is not the one its rule gives: the unit is wrong, or an independent wait was added to another.",
    "Use the delay in the finding. If the SOP meant something else, say there what the wait counts from.",
)
WRONG_MODE = Code(
    "timer.wrong_mode",
    "error",
    "A rule about the user's silence became a `fixed` timer, or one that counts from the start became `idle`.",
    "Use the mode in the finding.",
)
WRONG_ACTION = Code(
    "timer.wrong_action",
    "error",
    "A timer does something other than its rule says. A goodbye followed by a close is one `close`.",
    "Use the action in the finding.",
)
MESSAGE_CHANGED = Code(
    "timer.message_changed",
    "error",
    "A timer's message is not the text that its rule quotes.",
    "Copy the quoted text exactly, or leave `message` null if the SOP quotes none.",
)
MISSING = Code(
    "timer.missing",
    "error",
    "The SOP has a timeout rule that no timer carries out.",
    "Add the timer: one entry for each firing, repeats included.",
)
INVENTED = Code(
    "timer.invented",
    "error",
    "No timeout rule of the SOP yields this timer. Its duration may be a business fact or a staff target.",
    "Remove the timer, or state the rule in the SOP: whose silence, how long, and what happens.",
)
DEAD = Code(
    "timer.dead",
    "error",
    "A timer can never fire, because a close or a handoff always comes first.",
    "Add up chained waits. If the SOP itself puts a step after the end, correct the SOP.",
)
AMBIGUOUS = Code(
    "timer.ambiguous",
    "error",
    "The SOP does not settle a timer: the wait is vague, a range, blank or without a unit, or two rules conflict.",
    "Put the finding's question to the SOP's author, and write the answer into the SOP.",
)
CONDITION_DROPPED = Code(
    "timer.condition_dropped",
    "error",
    "A rule that holds only for some users or at some times became a timer, which would fire for all of them.",
    "Copy the condition into the timer's `when`, or remove the timer and leave the rule in `instructions`.",
)
CONDITION_UNSURE = Code(
    "timer.condition_unsure",
    "warning",
    "Some words may put a condition on a timer that does not carry them. Until that is settled, no timer is served.",
    "Copy the condition into the timer's `when`, or approve the draft if the words are no condition on it.",
)
CONDITIONAL = Code(
    "timer.conditional",
    "warning",
    "A timeout rule has a condition, and was left in `instructions` with no timer, so nothing schedules it.",
    "Name a model, which can draft the condition, or enter the timer with its condition in review.",
)
ORDER_DROPPED = Code(
    "timer.order_dropped",
    "warning",
    "A timeout rule orders something that no timer carries: a team, a tag, a template, a note, or once only.",
    "Add it to the timer's `tasks` or `once`, or approve the draft without it.",
)
NOT_A_COPY = Code(
    "timer.not_a_copy",
    "error",
    "A timer's condition, or a task's value, is not a word-for-word copy of the SOP.",
    "Copy the SOP's wording.",
)
NEEDS_HOST = Code(
    "timer.needs_host",
    "warning",
    "A verified timer has a condition, a task, `once` or working time, and the host has not said that it honours them.",
    "Make the host do what the finding says, and set `timers.extended: true`. Or take that part out of the SOP.",
)
IN_SKILL = Code(
    "timer.in_skill",
    "warning",
    "A skill holds a timeout rule. Skills pass through untouched, so no timer will ever carry it out.",
    "Move the rule into the SOP, with the skill's case as its condition.",
)
UNDECIDED = Code(
    "timer.undecided",
    "warning",
    "Neither reader confirms the timers, or a wait or a quotation of a timeout rule is not accounted for.",
    "Compare the timers with the rule and approve them, or reword the rule to answer the finding's question.",
)
READERS_DIFFER = Code(
    "timer.readers_differ",
    "error",
    "With no model, the two readers must give the same schedule, and they do not. The finding shows both.",
    "Name a model with `--model`, word the rule as the finding suggests, or enter the timers in review.",
)
POSSIBLE_RULE = Code(
    "timer.possible_rule",
    "info",
    "Text that was left in `instructions` is probably business, but has some marks of a timeout rule.",
    "If it is a timeout rule, say whose silence it is about, how long, and what happens. If not, nothing.",
)
PACING = Code(
    "timer.pacing",
    "info",
    "The SOP sets a target for the conversation's length but orders no ending, so it is no timer.",
    'For a hard limit, write: "Close the conversation 5 minutes after it started."',
)
MESSAGE_BLANK = Code(
    "timer.message_blank",
    "warning",
    "A quoted message has a blank such as `[Name]`, which would be sent as it stands.",
    "Fill it in, or use one of the host's `{{variables}}`.",
)
UNKNOWN_LANGUAGE = Code(
    "timer.unknown_language",
    "warning",
    "A timeout rule is in a language with no word table, so its timers could not be checked.",
    "Have someone who reads the language compare the timers with the SOP.",
)
OUTSIDE_WINDOW = Code(
    "timer.outside_window",
    "info",
    "A message is due 24 hours or more after the user's last one. WhatsApp does not deliver free text that late.",
    "On WhatsApp, send an approved template or shorten the wait.",
)

CODES = (
    CHAIN_NOT_SUMMED,
    WRONG_DELAY,
    WRONG_MODE,
    WRONG_ACTION,
    MESSAGE_CHANGED,
    MISSING,
    INVENTED,
    DEAD,
    AMBIGUOUS,
    CONDITION_DROPPED,
    CONDITION_UNSURE,
    CONDITIONAL,
    ORDER_DROPPED,
    NOT_A_COPY,
    NEEDS_HOST,
    IN_SKILL,
    READERS_DIFFER,
    PACING,
    UNDECIDED,
    POSSIBLE_RULE,
    MESSAGE_BLANK,
    UNKNOWN_LANGUAGE,
    OUTSIDE_WINDOW,
)
