"""The wordings that findings suggest to an SOP's author."""

import re

import pytest

from sopguard.catalog import CODES
from tests.support.fleet import save

QUOTED = (quoted for code in CODES if code.severity != "info" for quoted in re.findall('"([^"]*)"', code.remedy))
RULES = sorted({quoted for quoted in QUOTED if re.search(r"\d+ minutes", quoted)})


@pytest.mark.parametrize("rule", RULES)
def test_a_suggested_rule_passes(client, rule):
    earlier = "After 5 minutes of silence, send a reminder. " if "after the reminder" in rule else ""
    result = save(client, "returns", f"Help with returns.\n{earlier}{rule}")
    assert (result["status"], bool(result["config"]["timers"])) == ("ok", True), result["findings"]
