"""What the timer reader and the timer check hand to the other validators."""

from dataclasses import dataclass, field

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.findings import Finding
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.analysis import Analysis


@dataclass(frozen=True, slots=True)
class Reading:
    """What the word tables make of an SOP's timeout rules."""

    source: str
    analysis: Analysis = field(repr=False, compare=False)
    timers: tuple[Timer, ...] = ()
    """Only those read with certainty, each with its `rule`."""
    sure: bool = True
    """Whether `timers` is certainly the whole schedule."""
    cut: tuple[Span, ...] = ()
    """The text of `timers`, which the rules engine takes out: sentences, clauses, and headings left empty."""
    uncut: tuple[Span, ...] = ()
    """Clauses that could be business or part of a rule of `timers`, so that the rule's sentence stays."""
    passages: tuple[Span, ...] = ()
    """Everything that is or may be a timeout rule, read or not. One span covers a whole sequence of steps."""


@dataclass(frozen=True, slots=True)
class TimerCheck:
    """The verdict on a candidate's timers, and on the text that it may take out for them."""

    findings: tuple[Finding, ...]
    timers: tuple[Timer, ...]
    """The candidate's timers in its order, with `rule` filled, and `message` too where the SOP quotes one."""
    should_go: tuple[Span, ...] = ()
    """Whole sentences or rows that are certainly nothing but rules of these timers."""
    may_go: tuple[Span, ...] = ()
    """Text that can be removed at no loss: the rules, as sentences or clauses, their headings, remarks on them."""
    undecided: tuple[Span, ...] = ()
    """Removed text that may or may not be part of a timeout rule."""
    summed: tuple[Timer, ...] | None = None
    """The right timers, if the candidate's one fault is a plainly stated chain that it did not add up."""
    derivable: bool = True
    """False if a delay is no duration of the source, nor a sum or multiple of its durations."""
