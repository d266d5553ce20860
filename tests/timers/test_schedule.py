import math
from datetime import datetime

import pytest

from sopguard import Hours, InputError, Schedule, Task, Timer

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


def idle(seconds, action="message", **fields):
    return Timer(mode="idle", delay_seconds=seconds, action=action, **fields)


def times(timers, **conversation):
    return [at for at, _ in played(timers, **conversation)]


VIP = ("Only for VIPs",)
TAG = (Task(kind="tag", value="dormant"),)


def test_once_holds_across_silences_and_the_close_keeps_its_time():
    assert times([idle(10, once=True), idle(20), idle(30, "close")], activity=[5, 26, 50]) == [15, 25, 46, 70, 80]


def test_once_is_spent_only_by_a_firing_that_was_allowed():
    timers, activity = [idle(10, once=True, when=VIP)], [20, 40]
    first, second, _ = Schedule(timers, activity=activity).firings
    assert times(timers, activity=activity, handled={first.id: False}) == [10, 30, 50]
    assert times(timers, activity=activity, handled={first.id: False, second.id: True}) == [10, 30]


@pytest.mark.parametrize("action", ["close", "handoff"])
def test_a_conditional_ending_ends_the_schedule_only_if_it_fired(action):
    timers = [idle(10, action, when=VIP), idle(20)]
    (ending,) = Schedule(timers).due(15)
    unknown, skipped, fired = (Schedule(timers, handled=each) for each in ({}, {ending.id: False}, {ending.id: True}))
    assert [each.ended(15) for each in (unknown, skipped, fired)] == [False, False, True]
    assert [[firing.at for firing in each.due(99)] for each in (unknown, skipped, fired)] == [[10, 20], [20], []]


def test_a_timer_after_a_skipped_one_keeps_its_own_time():
    timers = [idle(10, when=VIP), idle(15, "close")]
    assert Schedule(timers, handled={Schedule(timers).next(0).id: False}).next(0).at == 15


def test_an_exception_comes_before_the_general_rule_of_the_same_instant():
    timers = [idle(10, "close"), idle(10, "handoff", when=VIP), idle(10, "task", tasks=TAG)]
    firings = Schedule(timers).firings
    assert [firing.index for firing in firings] == [2, 1, 0]
    assert Schedule(timers, handled={firings[1].id: True}).firings == firings[:2]


def test_a_task_ends_nothing():
    schedule = Schedule([idle(10, "task", tasks=TAG), idle(20)])
    assert (len(schedule.firings), schedule.ended(99)) == (2, False)


def test_a_close_and_a_task_that_are_put_after_a_handoff_outlast_it():
    timers = [idle(5), idle(10, "handoff"), idle(20, "task", tasks=TAG), idle(30, "close")]
    assert times(timers) == [5, 10, 20, 30]
    assert times(timers, activity=[12]) == [5, 10, 32, 42]
    assert [Schedule(timers).ended(now) for now in (10, 30)] == [False, True]


def test_the_bots_own_close_does_not_reach_a_conversation_that_a_person_has():
    assert times([idle(10, "handoff"), Timer(mode="fixed", delay_seconds=60, action="close")]) == [10]


@pytest.mark.parametrize(
    ("conversation", "expected"),
    [
        ({"speech": [(0, 30)]}, [38, 46]),
        ({"activity": [5], "speech": [(7, 20), (21, 30)]}, [38, 46]),
        ({"speech": [(0, 30), (38, 41)]}, [38, 49]),
        ({"speech": [(0, 30), (38.5, 41.5)]}, [38, 49]),
        ({"activity": [10], "speech": [(5, 12), (0, 30)]}, [38, 46]),
        ({"activity": [40], "speech": [(0, 30), (38, 41)]}, [38, 49, 57]),
        ({"speech": [(0, 30), (38, None)]}, [38]),
        ({"speech": [[0, None]]}, []),
    ],
)
def test_the_idle_clock_starts_when_the_bot_stops_and_waits_while_it_reminds(conversation, expected):
    assert times([idle(8), idle(16, "close")], **conversation) == expected


def test_a_time_limit_runs_while_the_bot_talks():
    assert times([OFFER], speech=[(0, None)]) == [300]


@pytest.mark.parametrize("speech", [[5], [(5, 4)], [(1, 2, 3)], [("a", 2)], [(None, None)]])
def test_speech_that_is_no_stretch_of_time_is_refused(speech):
    with pytest.raises(InputError, match="speech must be"):
        Schedule([CLOSE], speech=speech)


@pytest.mark.parametrize(
    ("timers", "activity", "expected"),
    [
        ([idle(10), idle(20, "task", tasks=TAG), idle(30, "close")], [], [20, 30]),
        ([idle(10), idle(20), idle(500, "close")], [], [20]),
        ([idle(10), idle(20, "task", tasks=TAG)], [], [10, 20]),
        ([idle(10)], [95], []),
        ([idle(30), idle(30, "close")], [], [30, 30]),
        ([idle(10), idle(30, "close", when=VIP)], [], [10, 30]),
        ([idle(10, when=VIP), idle(30, "close", when=VIP)], [], [30]),
        ([Timer(mode="fixed", delay_seconds=5, action="message"), idle(10)], [8], [5, 18]),
    ],
)
def test_after_downtime_a_reminder_that_was_overtaken_is_skipped(timers, activity, expected):
    assert [firing.at for firing in Schedule(timers, activity=activity).due(100, skip_stale=True)] == expected


@pytest.mark.parametrize(
    ("opening", "silent_since", "wait_hours", "expected"),
    [
        ("Mo-Fr 09:00-17:00", "2026-06-05T16:00-04:00", 2, "2026-06-08T10:00-04:00"),
        ("Mo-Fr 09:00-12:00,13:00-17:00", "2026-06-06T03:00-04:00", 4, "2026-06-08T14:00-04:00"),
        ("Mo-Fr 09:00-17:00; PH off", "2026-12-24T16:00-05:00", 2, "2026-12-28T10:00-05:00"),
        ("Mo-Fr 09:00-17:00", "2026-03-06T16:00-05:00", 2, "2026-03-09T10:00-04:00"),
        ("22:00-06:00", "2026-03-07T22:00-05:00", 7.5, "2026-03-08T22:30-04:00"),
        ("22:00-06:00", "2026-10-31T22:00-04:00", 8.5, "2026-11-01T05:30-05:00"),
        ("24/7", "2026-11-01T01:10-04:00", 0.5, "2026-11-01T01:40-04:00"),
        ("24/7", "2026-11-01T01:10-05:00", 0.5, "2026-11-01T01:40-05:00"),
    ],
)
def test_working_time_follows_the_opening_hours_and_the_clock_changes(opening, silent_since, wait_hours, expected):
    hours = Hours(timezone="America/New_York", open=opening, country="US")
    start, end = (datetime.fromisoformat(each).timestamp() for each in (silent_since, expected))
    schedule = Schedule([idle(wait_hours * 3600, "close", clock="business")], started_at=start, hours=hours)
    assert (schedule.ended_at, schedule.notes) == (end, ())


@pytest.mark.parametrize(
    ("hours", "told"),
    [
        (None, "no opening hours are given"),
        (Hours(timezone="UTC"), "no opening hours are given"),
        (Hours(timezone="UTC", open="2020 Mo-Fr 09:00-17:00"), "the opening hours have none left"),
    ],
)
def test_without_working_time_a_business_timer_does_not_fire_and_says_why(hours, told):
    schedule = Schedule([idle(10), idle(20, "close", clock="business")], started_at=1.8e9, hours=hours)
    assert [firing.index for firing in schedule.firings] == [0]
    assert schedule.notes == (f"timer 1 does not fire: it counts working time, and {told}",)


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"timezone": "Berlin"}, "invalid timezone"),
        ({"open": "Mon-Fri 9am-5pm"}, "like 'Mo-Fr 09:00-17:00'"),
        ({"open": ""}, "cannot read"),
        ({"open": "Mo-Fr 09:00-17:00; PH off"}, "needs a country"),
        ({"country": "XX"}, "no public holidays are known"),
    ],
)
def test_hours_that_would_be_misread_are_refused(fields, told):
    with pytest.raises(ValueError, match=told):
        Hours(**{"timezone": "UTC"} | fields)


def test_milliseconds_are_no_unix_time():
    with pytest.raises(InputError, match="Unix time in seconds"):
        Schedule([idle(10, clock="business")], started_at=1.8e12, hours=Hours(timezone="UTC", open="24/7"))


def test_a_close_that_the_host_missed_does_not_end_a_conversation_that_went_on():
    timers, activity = [idle(30, "close")], [40]
    assert times(timers, activity=activity, handled={}) == [70]
    assert times(timers, activity=activity, handled={Schedule(timers).next(0).id: True}) == [30]
