"""Each named rule of the table reader applies to its example, and not to its counterexample."""

import pytest

from sopguard_validators.languages.detect import Mixture
from sopguard_validators.text.layout import Layout
from sopguard_validators.timers.by_tables import read_by_tables
from sopguard_validators.timers.clauses import clauses_of
from sopguard_validators.timers.cue_rules import MENTIONS, WAITS
from sopguard_validators.timers.cues import cues_of
from sopguard_validators.timers.step_rules import ACTIONS, ANCHORS, GAPS, MODES
from sopguard_validators.timers.waits import quotations_in, waits_in

RULES = (*MENTIONS, *WAITS, *MODES, *ANCHORS, *ACTIONS, *GAPS)


def applied(example):
    """The names of the rules that read the last step, and the questions that were asked."""
    text = example.replace("…", "After 10 minutes of silence, send a reminder.")
    spans = [sentence.span for sentence in Layout(text).sentences]
    quotations = [each for span in spans for each in quotations_in(text, span)]
    sentences = (cues_of(text, span, waits_in(text, spans), quotations, Mixture(text)) for span in spans)
    clauses = [clause for cues in sentences for clause in clauses_of(cues)]
    read = read_by_tables(clauses)
    last_sentence = spans[-1].start
    step = read.steps[-1] if read.steps else None
    on_cues = (cue.why for clause in clauses for cue in clause.cues if cue.span.start >= last_sentence)
    return {*on_cues, *(step.why if step else ()), *(gap.question for gap in read.gaps)}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_applies_to_its_example_alone(rule):
    trace = rule.gives if rule in GAPS else rule.name
    assert trace in applied(rule.example)
    assert trace not in applied(rule.counterexample)


def test_no_two_rules_share_a_name():
    assert len({rule.name for rule in RULES}) == len(RULES)
