"""Which words may leave `instructions` once timers carry them."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile

from sopguard_validators.text.cues import states_rule
from sopguard_validators.text.fold import fold
from sopguard_validators.text.layout import Sentence
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.find import CLAUSE_END, DOUBTFUL, SURE, RuleText
from sopguard_validators.timers.read import Reading

_ABOUT_TIMERS = ("last_message", "start", "total", "stacked", "restart", "regardless")
_LABEL = re.compile(r"[^\d.!?。,，]{1,30}")
_LETTER = re.compile(r"[^\W\d_]")


def may_go(reading: Reading) -> Iterator[Span]:
    """What a draft may take out: timeout text with its bullets, remarks on the clock, and a heading that they empty."""
    rules = [
        *reading.rules,
        *(each for each in reading.unlikely if each.chance >= DOUBTFUL or _is_label(reading, each)),
    ]
    sentences, taken = reading.layout.sentences, {rule.index for rule in rules}
    for rule in rules:
        yield rule.span
        if rule.span == rule.sentence.span:
            yield Span(rule.sentence.bullet_start, rule.span.end)
        above = rule.index - 1
        if above >= 0 and above not in taken and sentences[above].is_title and _empties(reading, above, taken):
            yield sentences[above].span


def might_go(reading: Reading) -> Iterator[Span]:
    """What is not certainly business: a sentence with any mark of timeout text, one between two such, and an aside."""
    sentences = reading.layout.sentences
    marked = {rule.index for rule in (*reading.rules, *reading.unlikely)}
    between = {index + 1 for index in marked if index + 2 in marked}
    beside = {rule.index + 1 for rule in reading.rules if rule.sentence.following}
    beside |= {rule.index - 1 for rule in reading.rules if sentences[rule.index - 1].following is rule.sentence}
    asides = {index for index in beside if _is_an_aside(sentences[index].span.of(reading.source))}
    for index in marked | between | asides:
        yield Span(sentences[index].bullet_start, sentences[index].span.end)


def _is_an_aside(words: str) -> bool:
    """It gives no figure and lays down no rule, as the reason for a timeout does."""
    return not any(map(str.isdecimal, words)) and not states_rule(fold(words))


def must_go(reading: Reading) -> Iterator[Span]:
    """The sentences that are certainly a step and nothing else."""
    waits = [step.wait.span for step in reading.tables.steps]
    for rule in reading.rules:
        if rule.chance >= SURE and rule.span == rule.sentence.span and any(map(rule.span.holds, waits)):
            yield rule.span


def certain_cut(reading: Reading) -> list[Span]:
    """What both readers take for the steps, and the words that only frame them. Nothing, if a step must stay."""
    parts = [span for step in reading.tables.steps for span in step.parts]
    steps = [rule for rule in reading.rules if any(map(rule.span.overlaps, parts))]
    if not reading.is_sure or not all(_is_whole_clause(reading.source, rule) for rule in steps):
        return []
    cut = {rule.index: rule.span for rule in dropwhile(lambda rule: _stands_alone(reading, rule), steps)}
    for rule in reversed(reading.rules):
        if rule.index not in cut and rule.chance >= SURE and _only_frames(reading, rule, cut):
            cut[rule.index] = rule.span
    return sorted(cut.values())


def _stands_alone(reading: Reading, rule: RuleText) -> bool:
    """A whole sentence with no wait and no word of silence. Before the first step, that is an order of its own."""
    marks = [wait.span for wait in reading.waits] + [cue.span for cue in reading.cues if cue.is_("silence")]
    return reading.source[rule.span.end - 1] in ".!。" and not any(map(rule.span.holds, marks))


def _is_whole_clause(source: str, rule: RuleText) -> bool:
    (start, end), sentence = rule.span, rule.sentence.span
    opens = start == sentence.start or CLAUSE_END.match(source[sentence.start : start].rstrip()[-1:])
    return bool(opens and (end == sentence.end or CLAUSE_END.match(source[end - 1])))


def _only_frames(reading: Reading, rule: RuleText, cut: Collection[int]) -> bool:
    """A heading, a lead-in or a table's head over nothing but steps, or a remark that speaks only of the clock."""
    words, heads_a_step = rule.span.of(reading.source), rule.index + 1 in cut
    if rule.sentence.is_title:
        return heads_a_step and _empties(reading, rule.index, cut)
    if rule.sentence.list_end or words.startswith("|") or not _LETTER.search(words):
        stays = _first_kept(reading, rule.index, cut)
        is_in_list = stays and stays.span.end <= (rule.sentence.list_end or 0)
        is_under = is_in_list or (stays and reading.source[stays.span.start] == words[0] == "|")
        return heads_a_step and not is_under
    cues = [cue for cue in reading.cues if rule.span.holds(cue.span)]
    orders = any(cue.is_("say", "close", "handoff", "dont", "label") and not cue.is_("reply") for cue in cues)
    names_the_rule = heads_a_step and words[-1] not in ".!。" and any(cue.is_("silence") for cue in cues)
    return names_the_rule or (any(cue.is_(*_ABOUT_TIMERS) for cue in cues) and not orders)


def _is_label(reading: Reading, rule: RuleText) -> bool:
    """A few words with no number and no stop, right above a sentence that was read."""
    is_above = any(other.index == rule.index + 1 for other in reading.rules)
    return is_above and _LABEL.fullmatch(reading.source, *rule.span) is not None


def _empties(reading: Reading, title: int, taken: Collection[int]) -> bool:
    stays = _first_kept(reading, title, taken)
    return stays is None or stays.is_title


def _first_kept(reading: Reading, after: int, taken: Collection[int]) -> Sentence | None:
    sentences = reading.layout.sentences
    return next((sentences[index] for index in range(after + 1, len(sentences)) if index not in taken), None)
