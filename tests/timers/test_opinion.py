"""The second opinion, and its say in a verdict."""

import pytest

from sopguard_validators.timers.analysis import analyse
from sopguard_validators.timers.opinion.tracing import Event
from sopguard_validators.timers.opinion.weights import regressions
from sopguard_validators.timers.opinion.words import of_text

CHAIN = "If the user has not replied for 10 minutes, send a follow-up. After another 20 minutes, close the chat."
FOLLOW_UP = Event("idle", 600, "message")


def test_the_cached_text_score_is_the_fitted_regression():
    for sentence in analyse(
        f"Be kind, be very very kind. Refunds take 5 days. 用户10分钟不回复就关闭。 {CHAIN}"
    ).sentences:
        statement = sentence.statement
        fitted = regressions()["text"].chances(of_text(statement.words, statement.possible))
        assert statement.timeliness == pytest.approx(fitted["timeouts"])


@pytest.mark.parametrize(
    "others",
    [[Event("idle", 1200, "close")], [Event("idle", 1800, "handoff")], []],
    ids=["unsummed", "other action", "dropped"],
)
def test_it_backs_the_right_schedule_over_a_wrong_one(others):
    opinion = analyse(CHAIN).opinion
    right, wrong = opinion.backing([FOLLOW_UP, Event("idle", 1800, "close")]), opinion.backing([FOLLOW_UP, *others])
    assert right.chance > 0.8 > 0.2 > wrong.chance
    assert wrong.weakest.span.of(CHAIN) == "After another 20 minutes, close the chat."


def test_a_delay_that_no_wait_yields_has_no_backing():
    assert analyse(CHAIN).opinion.backing([FOLLOW_UP, Event("idle", 1740, "close")]) is None
