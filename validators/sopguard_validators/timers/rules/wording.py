"""Sort the text around the steps: what is a timeout rule, what only serves one, and what is business."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from sopguard_validators.text.passages import Span
from sopguard_validators.timers.rules.clauses import TIMER_TALK, gives_a_reason, sort_clauses
from sopguard_validators.timers.rules.neighbours import standing_of
from sopguard_validators.timers.rules.parts import Part, parts_of
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence


@dataclass(slots=True)
class Wording:
    """Whatever is in none of these is business."""

    rules: list[Span] = field(default_factory=list)
    """Whole sentences that are certainly nothing but timeout rules."""
    framing: list[Span] = field(default_factory=list)
    """Headings, lead-ins and remarks that make no sense without the rules."""
    optional: list[Span] = field(default_factory=list)
    """Text that can go with the rules or stay, such as a rule that shares its sentence with business."""
    unclear: list[Span] = field(default_factory=list)


def sort_wording(sentences: Sequence[Sentence], steps: Sequence[Step]) -> Wording:
    wording = Wording()
    parts = [part for step in steps if not step.is_conditional for part in step.parts]
    uncertain = {part.sentence for step in steps if not step.is_certain for part in step.parts}
    gone = {
        sentence.index
        for sentence, own in groupby(parts, key=lambda part: part.sentence)
        if _sort_rule_sentence(
            sentence, list(own), wording.optional if sentence in uncertain else wording.rules, wording
        )
    }
    ruled = {part.sentence.index for part in parts}
    seen = {part.sentence.index for step in steps for part in step.parts}
    for index in sorted(ruled):
        for direction in (1, -1):
            gone.update(_sort_neighbours(sentences, index, direction, ruled, seen, wording))
    if ruled:
        _sort_headings(sentences, ruled, gone, wording)
    markers = (sentences[index].marker for index in sorted(ruled | gone))
    wording.optional += [marker for marker in markers if marker.start < marker.end]
    return wording


def _sort_rule_sentence(sentence: Sentence, parts: list[Part], whole: list[Span], wording: Wording) -> bool:
    """Returns whether the sentence is timeout rules from end to end, in which case it joins `whole`."""
    clauses = [clause for part in parts for clause in sort_clauses(part)]
    covered = sum(part.run.end - part.run.start for part in parts) == len(sentence.statement.words)
    if covered and all(verdict == "rule" for _, verdict in clauses):
        whole.append(sentence.span)
        return True
    wording.optional += [span for span, verdict in clauses if verdict == "rule"]
    wording.unclear += [span for span, verdict in clauses if verdict == "unclear"]
    _sort_other_parts(sentence, parts, wording)
    # Cutting the first clause of two leaves the "and" that joined them with nothing to join.
    wording.optional += [sentence.locate(cue.start, cue.end) for _, cue in sentence.statement.run.each(k.AND)]
    return False


def _sort_other_parts(sentence: Sentence, own: list[Part], wording: Wording) -> None:
    """A wait that is no step may still give the reason for one: "farmers are out all day, so…"."""
    starts = {part.run.start for part in own}
    parts = parts_of(sentence)
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part.run.start in starts:
            continue
        if following and following.run.start in starts and gives_a_reason(following.run.cues[:2]):
            wording.optional.append(part.span)
        elif part.kinds & (TIMER_TALK | k.VAGUE) and not part.kinds & k.THINGS:
            wording.unclear.append(part.span)


def _sort_neighbours(
    sentences: Sequence[Sentence], start: int, direction: int, ruled: set[int], seen: set[int], wording: Wording
) -> list[int]:
    """Walk away from a rule for as long as the sentences are about the timers. Returns those that can go."""
    places = {"framing": wording.framing, "optional": wording.optional, "unclear": wording.unclear}
    can_go = []
    index = start + direction
    while 0 <= index < len(sentences) and index not in seen:
        sentence = sentences[index]
        if sentence.role == "heading":
            if direction > 0 and sentence.kinds & k.LAST_MESSAGE:  # a comment in an SOP written as code
                wording.optional.append(sentence.span)
            break
        standing = standing_of(sentences, index, direction, ruled)
        if standing == "business":
            break
        places[standing].append(sentence.span)
        seen.add(index)
        if standing != "unclear":
            can_go.append(index)
        index += direction
    return can_go


def _sort_headings(sentences: Sequence[Sentence], ruled: set[int], gone: set[int], wording: Wording) -> None:
    """A heading may go when nothing is left under it, or when it names the timers. Read from the bottom up."""
    has_rule, is_empty = False, True
    for sentence in reversed(sentences):
        if sentence.role != "heading" or sentence.index in ruled:
            has_rule = has_rule or sentence.index in ruled
            is_empty = is_empty and sentence.index in gone
            continue
        names_timers = has_rule and sentence.kinds & (TIMER_TALK | k.REMIND)
        if names_timers or (has_rule and is_empty):
            (wording.framing if names_timers and is_empty and sentence.text[0] != "<" else wording.optional).append(
                sentence.span
            )
        empties_its_parent = (
            has_rule and is_empty and sentence.index and sentences[sentence.index - 1].role == "heading"
        )
        if not empties_its_parent:
            has_rule, is_empty = False, True
