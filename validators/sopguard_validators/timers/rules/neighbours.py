"""A sentence beside a timeout rule is a remark about the timers, which may go with them, or business, which may not."""

from collections.abc import Container, Sequence
from typing import Literal, TypeAlias

from sopguard_validators.text.cues import states_rule
from sopguard_validators.timers.opinion.thresholds import PLAUSIBLE, RULED_OUT
from sopguard_validators.timers.rules.clauses import BUSINESS, TIMER_TALK
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

Standing: TypeAlias = Literal["framing", "optional", "unclear", "business"]
"""`framing` makes no sense without the rules; `optional` can go with them or stay."""

_LOOSE_TALK = k.ENDINGS | k.REPLY | k.WAIT | k.COUNT | k.STEP | k.CHAT | k.MORE | k.REPEAT | k.KEPT_OPEN
_LIMITS = k.TIMES | k.COUNT | k.CAP | k.MORE | k.ONLY | k.STEP | k.ORDINALS | k.REFUSED | k.DONT | k.NOT
_LONGEST_REMARK = 120
_TITLE = 8
_FRAGMENT = 4


def standing_of(sentences: Sequence[Sentence], index: int, direction: int, ruled: Container[int]) -> Standing:
    """`direction` leads away from the rule: -1 for a sentence before it. `ruled` are the sentences of the rules."""
    sentence = sentences[index]
    if len(sentence.statement.words) > _LONGEST_REMARK:
        return "business"
    standing = _by_its_words(sentences, index, direction, ruled)
    is_layout = sentence.is_blank or sentence.introduces or sentence.role == "row" or _letters(sentence) < _FRAGMENT
    if standing == "business" or is_layout:
        return standing
    timeliness = sentence.statement.timeliness
    if timeliness < RULED_OUT:
        return "unclear"
    return "optional" if standing == "framing" and timeliness < PLAUSIBLE else standing


def _by_its_words(sentences: Sequence[Sentence], index: int, direction: int, ruled: Container[int]) -> Standing:
    sentence = sentences[index]
    shares_line = sentence.line == sentences[index - direction].line
    if sentence.is_blank:
        return "framing" if sentence.role == "row" else "optional"
    if sentence.role == "row":
        return "framing" if direction < 0 and not sentence.statement.durations else "business"
    if shares_line and direction < 0 and _is_a_label(sentence):
        return "framing"
    is_rule = states_rule(sentence.statement.folded) and not sentence.text.isupper()
    is_title = direction < 0 and not shares_line and _is_a_title(sentence) and not is_rule
    if _is_about_timers(sentence, is_title, is_rule):
        return _of_remark(sentence, shares_line, is_title, is_rule)
    if shares_line and sentence.kinds & (BUSINESS | k.STAFF) == k.OTHER_SILENCE:  # a driver may be this bot's user
        return "unclear"
    if sentence.kinds & BUSINESS:
        return "business"
    if not shares_line:
        return _of_own_line(sentence, is_title)
    beyond = index + direction
    is_between_steps = beyond in ruled and sentences[beyond].line == sentence.line
    ends_line = not 0 <= beyond < len(sentences) or sentences[beyond].line != sentence.line
    is_the_only_aside = is_between_steps or (ends_line and sentences[0].line != sentence.line)
    return _of_aside(sentence, is_rule, is_the_only_aside)


def _letters(sentence: Sentence) -> float:
    """Its length in words, where a Chinese character is half of one."""
    return sum(1 if word.isascii() or len(word) > 1 else 0.5 for word in sentence.statement.words if word[0].isalpha())


def _is_a_label(sentence: Sentence) -> bool:
    """Article 2. Rule B."""
    words = [word for word in sentence.statement.words if word[0].isalnum()]
    return len(words) == 2 and words[1].isascii() and (words[1][0].isdecimal() or len(words[1]) == 1)


def _is_a_title(sentence: Sentence) -> bool:
    return _letters(sentence) <= _TITLE and sentence.text[-1] not in ".。!！"


def _is_about_timers(sentence: Sentence, is_title: bool, is_rule: bool) -> bool:
    """One word is not enough outside a title: "never reset a password" and "note the meter count" are business."""
    talk, mentions = sentence.kinds & TIMER_TALK, sentence.statement.mentions
    if not talk or is_title:
        return bool(talk & ~k.MAYBE_SILENCE)
    if talk & k.IDLE:
        is_an_order = is_rule or (
            sentence.statement.run.cues[0].start == 0 and sentence.text[-1] in ".。" and mentions & k.NOT
        )
        return not is_an_order or bool(mentions & (k.USER | k.CHAT | k.TIMER | k.IF) or talk & k.LAST_MESSAGE)
    if talk in (k.MAYBE_SILENCE, k.START, k.RUNNING):
        return not is_rule and bool(mentions & (k.CHAT | k.USER)) and not mentions & k.THING
    if talk.bit_count() > 1 or (talk & (k.STACKED | k.TIMER) and not is_rule and not mentions & k.THING):
        return True
    return bool(mentions & (k.REPLY | k.STEP | k.REMIND | k.CLOSE | k.WAIT | k.CHAT))


def _of_remark(sentence: Sentence, shares_line: bool, is_title: bool, is_rule: bool) -> Standing:
    said = sentence.kinds
    if said & (BUSINESS & ~k.NUMBER):
        if said & k.WAITS and said & k.THINGS:
            return "business"
        return "optional" if shares_line and not said & k.QUALIFIER else "business" if said & k.DURATION else "unclear"
    is_an_aside = shares_line and not is_rule and (said & TIMER_TALK != k.TIMER or said & (k.STEP | k.REPLY | k.CHAT))
    is_plain = (is_title and sentence.introduces) or is_an_aside or said & (k.RESTART | k.LAST_MESSAGE)
    return "framing" if is_plain and not said & k.REFUSED else "optional"


def _of_own_line(sentence: Sentence, is_title: bool) -> Standing:
    mentions = sentence.statement.mentions
    if mentions & k.REMIND and mentions & _LIMITS and _letters(sentence) <= _TITLE:
        return "optional" if mentions & (k.TIMES | k.COUNT | k.CAP | k.ONLY | k.MORE) else "unclear"
    if is_title and (sentence.introduces or (sentence.index and mentions & (k.REMIND | k.CLOSE))):
        return "optional"
    is_numbered_title = is_title and sentence.index and sentence.text.isupper() and _letters(sentence) <= _FRAGMENT
    return "optional" if is_numbered_title and mentions & k.CHAT else "unclear" if is_numbered_title else "business"


def _of_aside(sentence: Sentence, is_rule: bool, is_the_only_aside: bool) -> Standing:
    """On the same line as a rule, with no word that is only about timers."""
    mentions = sentence.statement.mentions
    is_a_fragment = _letters(sentence) <= _FRAGMENT
    if mentions & k.REMIND and mentions & _LIMITS:
        return "optional"
    if is_a_fragment and (mentions & (k.TIMES | k.COUNT | k.IF | k.STEP | k.MORE) or sentence.text[-1] in "?？"):
        return "optional"
    loose_talk = (mentions & (_LOOSE_TALK | k.REMIND)).bit_count()
    if is_the_only_aside and (loose_talk > is_rule or mentions & k.WAIT):
        return "optional"
    return "unclear" if loose_talk >= 2 + is_rule or (is_the_only_aside and not is_rule) else "business"
