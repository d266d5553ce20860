import pytest

from sopguard import check_config
from tests.support.loans import codes, enhanced

SAY, END = {"type": "say", "exact": "Hello?"}, {"type": "tool", "tool": {"type": "endCall"}}
CONFLICT = ["platform.timeout_conflict"]


def silence(seconds, *steps):
    return {"on": "customer.speech.timeout", "options": {"timeoutSeconds": seconds}, "do": list(steps)}


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        ({"silenceTimeoutSeconds": 30}, CONFLICT),
        ({"silenceTimeoutSeconds": {"$numberInt": "30"}}, CONFLICT),
        ({"silenceTimeoutSeconds": 1800, "maxDurationSeconds": 7200}, []),
        ({"silenceTimeoutSeconds": 3600}, ["platform.later_limit"]),
        ({"silenceTimeoutSeconds": "30"}, CONFLICT),
        ({"maxDurationSeconds": 600}, CONFLICT),
        ({"hooks": [silence(1200, SAY), silence(1800, SAY, END)]}, []),
        ({"hooks": [silence(1800, {"type": "tool", "toolId": "hang-up"})]}, []),
        ({"hooks": [silence(7.5, SAY)]}, CONFLICT),
        ({"hooks": [silence(1200, END)]}, CONFLICT),
        ({"hooks": [silence(1800, {"type": "tool", "tool": {"type": "transferCall"}})]}, CONFLICT),
        ({"hooks": [{"on": "call.timeElapsed", "options": {"seconds": 60}, "do": [SAY]}]}, []),
        ({"hooks": [{"on": "call.timeElapsed", "options": {"seconds": 60}, "do": [END]}]}, CONFLICT),
        ({"hooks": [7, {"on": "call.ending"}, silence("soon")], "maxDurationSeconds": True}, []),
    ],
)
def test_vapis_timeouts_are_compared_with_a_message_at_20_minutes_and_a_close_at_30(settings, found):
    assert codes(check_config(enhanced() | settings)) == found


def test_the_finding_names_the_setting_and_the_timer():
    result = check_config(enhanced() | {"silenceTimeoutSeconds": 1500})
    assert (result.status, result.findings[0].message) == (
        "review",
        "silenceTimeoutSeconds (close at 25 min of silence) comes before the SOP's close at 30 min of silence",
    )


def test_an_sop_with_no_timers_leaves_timeouts_to_the_platform():
    config = {"basic_settings": {"instruction": "Be kind."}, "instructions": "Be kind.", "constraints": []}
    assert codes(check_config(config | {"timers": [], "silenceTimeoutSeconds": 30, "hooks": [silence(5, SAY)]})) == []
