"""The findings of the timer check."""

from sopguard_validators.contract.findings import Code

CHAIN_NOT_SUMMED = Code(
    "timer.chain_not_summed",
    "error",
    "A wait that follows another was given its own length as its delay. Timers all start together, so it fires early.",
    "Set the delay to the sum of the waits. `enhance` does this itself when the SOP plainly chains them.",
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
    "Remove the timer and leave the rule in `instructions`.",
)
CONDITIONAL = Code(
    "timer.conditional",
    "warning",
    "A timeout rule has a condition that no timer can express. It stays in `instructions`, and nothing schedules it.",
    "Enforce it in the host, or drop the condition from the SOP.",
)
UNDECIDED = Code(
    "timer.undecided",
    "warning",
    "The wording allows more than one reading, or the word tables do not know it, so the timers are unconfirmed.",
    "Compare the timers with the rule and approve them, or reword the rule to answer the finding's question.",
)
POSSIBLE_RULE = Code(
    "timer.possible_rule",
    "info",
    "Text that was left in `instructions` is probably business, but has some marks of a timeout rule. "
    "The rules engine holds such an SOP rather than guess.",
    "If it is a timeout rule, say whose silence it is about, how long, and what happens. If not, nothing.",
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
    "Some of the SOP is in a language with no word table, so only its digits could be checked.",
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
    CONDITIONAL,
    UNDECIDED,
    POSSIBLE_RULE,
    MESSAGE_BLANK,
    UNKNOWN_LANGUAGE,
    OUTSIDE_WINDOW,
)
