import math

import pytest

from sopguard import InputError, Schedule, Timer

REMIND = Timer(mode="idle", delay_seconds=1200, action="message")
CLOSE = Timer(mode="idle", delay_seconds=1800, action="close")
OFFER = Timer(mode="fixed", delay_seconds=300, action="message")
LIMIT = Timer(mode="fixed", delay_seconds=3600, action="handoff")


def played(timers, **conversation):
    return [(firing.at, firing.timer) for firing in Schedule(timers, **conversation).firings]


def test_timers_start_together():
    assert played([CLOSE, REMIND], started_at=100) == [(1300, REMIND), (1900, CLOSE)]


def test_activity_restarts_idle_timers_and_not_fixed_ones():
    assert played([OFFER, REMIND, CLOSE], activity=[1500, 200]) == [
        (300, OFFER),
        (1400, REMIND),
        (2700, REMIND),
        (3300, CLOSE),
    ]


def test_nothing_fires_after_an_ending():
    assert played([REMIND, CLOSE, LIMIT], activity=[1000, 2000, 3000]) == [(3600, LIMIT)]
    assert played([REMIND, CLOSE, LIMIT], activity=[2000]) == [(1200, REMIND), (1800, CLOSE)]


def test_a_user_who_writes_at_the_last_instant_is_not_idle():
    assert played([CLOSE], activity=[1800]) == [(3600, CLOSE)]


def test_a_message_goes_out_before_a_close_at_the_same_instant():
    last_word = Timer(mode="fixed", delay_seconds=1800, action="message")
    assert played([CLOSE, last_word]) == [(1800, last_word), (1800, CLOSE)]


def test_a_scheduler_gets_each_firing_once_and_the_time_to_wake():
    schedule = Schedule([REMIND, CLOSE])
    assert (schedule.due(1199), schedule.next(1199).at, schedule.ended(1199)) == ((), 1200, False)
    assert [firing.timer for firing in schedule.due(1200)] == [REMIND]
    assert [firing.timer for firing in schedule.due(5000, after=1200)] == [CLOSE]
    assert (schedule.next(1800), schedule.ended(1800)) == (None, True)


@pytest.mark.parametrize("moment", [math.nan, math.inf, "12:00", None, True])
def test_a_time_that_is_no_number_is_refused(moment):
    with pytest.raises(InputError, match="activity must be a finite number"):
        Schedule([CLOSE], activity=[moment])
