"""Which sentences are worth reading closely. No test here needs a sentence to be tagged."""

from collections.abc import Sequence

from sopguard_validators.timers.opinion.thresholds import NEGLIGIBLE
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

_FRAMES = k.SILENCE | k.START | k.REGARDLESS | k.TIMER | k.RESTART | k.STACKED
_LEAD_IN = 3
"""How many sentences before a wait can frame it."""


def find_suspects(sentences: Sequence[Sentence]) -> set[int]:
    """The index of each sentence whose words could make a timeout rule, or frame a wait that follows."""
    suspects: set[int] = set()
    next_amount = len(sentences) + _LEAD_IN
    for sentence in reversed(sentences):
        index, possible = sentence.index, sentence.statement.possible
        if possible & k.AMOUNTS and not is_plain_business(sentence):
            next_amount = index
        if (_could_frame(possible) and _could_matter(sentence, next_amount - index)) or possible & k.UNSETTLED:
            suspects.add(index)
        elif next_amount == index:
            if _could_act(possible) or (index + 1 in suspects and _could_open_a_chain(possible)):
                suspects.add(index)
        elif (index + 1 in suspects and _could_introduce(possible)) or (possible & k.ENDINGS and sentence.has_blank):
            suspects.add(index)
    return suspects


def is_plain_business(sentence: Sentence) -> bool:
    """The second opinion costs a tenth of a close reading, and spares most sentences one."""
    return sentence.statement.timeliness < NEGLIGIBLE


def _could_matter(sentence: Sentence, distance_to_a_wait: int) -> bool:
    """A heading or a table's header can frame a wait in words that say little by themselves."""
    if distance_to_a_wait > _LEAD_IN:
        return bool(sentence.statement.possible & (k.ENDINGS | k.REMIND)) and not is_plain_business(sentence)
    return sentence.introduces or sentence.role == "row" or not is_plain_business(sentence)


def _could_frame(possible: Kinds) -> bool:
    negates_or_dates_a_reply = possible & k.REPLY and possible & (k.NEGATORS | k.LAST)
    dates_the_chat = possible & (k.BEGIN | k.LAST) and possible & (k.AFTER | k.AFTERWARD | k.CHAT | k.USER)
    return bool(possible & _FRAMES or negates_or_dates_a_reply or dates_the_chat)


def _could_act(possible: Kinds) -> bool:
    awaits_a_reply = possible & k.WAIT and possible & k.REPLY
    limits_the_chat = possible & k.CAP and possible & k.CHAT
    is_addressed = possible & k.USER and possible & (k.IF | k.NOT | k.LACK)
    tells_the_user = is_addressed and possible & (k.SAY | k.ROUTE | k.STAFF)
    return bool(possible & (k.TYPICAL | k.RUNNING) or awaits_a_reply or limits_the_chat or tells_the_user)


def _could_open_a_chain(possible: Kinds) -> bool:
    return bool(possible & (k.SAY | k.USER) and possible & k.DURATION)


def _could_introduce(possible: Kinds) -> bool:
    """As "Close the chat after:" does, or the header of a table."""
    return bool(possible & (k.ENDINGS | k.WAIT | k.TOTAL) and possible & k.COMMA)
