import csv
import io
import json

import pytest
import yaml

from sopguard.audit.prompt_leaks import find_leaks
from tests.support.command import sopguard
from tests.support.peak_memory import with_peak_memory
from tests.support.prompt_log import SIBLINGS, SOP, config_hash, write_log

LEAK = json.dumps(SIBLINGS)


def audit(records, *flags):
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    return sopguard("audit", "-", *flags, stdin="\n".join(lines))


def blamed(report):
    return [
        (blame["chatbot_id"], blame["contexts"], blame["total_contexts"], blame["occurrences"])
        for count in report["findings"]
        for blame in count["blame"]
    ]


def test_the_incident_is_counted_exactly_in_flat_memory(tmp_path):
    peaks = []
    for times in (1, 100):
        log = write_log(tmp_path / "prompts.jsonl", times)
        report, peak = with_peak_memory("audit", "--json", log)
        peaks.append(peak)
        scanned = [report[key] for key in ("contexts", "chatbots", "config_hashes", "conversations")]
        assert scanned == [812 * times, 20, 23, 163 * times]
        (count,) = report["findings"]
        (blame,) = count.pop("blame")
        assert count == {
            "code": "ownership.sibling_serialized",
            "severity": "error",
            "contexts": 115 * times,
            "chatbots": 1,
            "config_hashes": 1,
            "conversations": 23 * times,
            "occurrences": 115 * times,
        }
        assert (blame["config_hash"], blame["share"], blame["first_source"]) == (config_hash(0), 1.0, f"{log}:1")
    log.unlink()
    assert peaks[1] < 1.25 * peaks[0]


def test_the_table_names_the_hash_whole(tmp_path):
    ran = sopguard("audit", write_log(tmp_path / "prompts.jsonl"))
    assert ran.code == 1
    assert "812 contexts: 20 chatbots, 23 config hashes" in ran.out
    assert "ownership.sibling_serialized 115 1 1 23 115" in " ".join(ran.out.split())
    assert f"bot-0  {config_hash(0)}  115 of 115 contexts (100%)" in ran.out


LEAKS = {
    "whole": LEAK,
    "fenced": f"```json\n{json.dumps(SIBLINGS, indent=2)}\n```",
    "escaped": json.dumps(json.dumps(SIBLINGS | {"timers": []}, indent=2)),
    "html-escaped": LEAK.replace('"', "&quot;"),
    "python": repr(SIBLINGS),
    "yaml": yaml.safe_dump(SIBLINGS),
    "cut off": '", ' + LEAK[1:-9],
    "ran on": 'Be kind.", "constraints": ["Never promise',
    "no timers": json.dumps(SIBLINGS | {"timers": []}),
    "timers last": json.dumps({"skills": [], "constraints": ["Quote {order_id} [sic]."], "timers": []}),
    "timers alone": json.dumps(SIBLINGS["timers"]),
    "whole config": json.dumps({"basic_settings": {"instruction": "Hi."}, "instructions": "Hi.", **SIBLINGS}),
}
INNOCENT = {
    "prose": "Use your skills. Mind the constraints: be brief. Timers: none.",
    "prompt written as json": json.dumps({"role": "tutor", "skills": ["maths"], "constraints": ["Be brief."]}),
    "host's skills": "Tools: " + json.dumps({"skills": SIBLINGS["skills"]}),
    "host's rules": "constraints: " + json.dumps(SIBLINGS["constraints"]),
    "a kitchen's timers": '{"timers": [{"label": "eggs", "minutes": 7}]} and then {"skills": ["cook"]}',
    "a retry policy": '{"retry": {"delay_seconds": 5}}',
    "longer names": '{"egg_timers": [], "soft_skills": []}',
}


@pytest.mark.parametrize("form", LEAKS)
def test_a_copy_of_a_configs_fields_is_one_leak(form):
    assert find_leaks(f"{SOP}{LEAKS[form]}\nThe user is {{name}}.").copies == 1


@pytest.mark.parametrize("form", INNOCENT)
def test_json_of_the_customers_or_the_hosts_is_none(form):
    assert find_leaks(SOP + INNOCENT[form]).copies == 0
    assert find_leaks(f"{SOP}{INNOCENT[form]}\n{LEAK}").copies == 1


def test_fields_are_found_by_dotted_paths_and_only_configured_text_counts():
    def record(bot, *messages):
        return {"bot": {"id": bot}, "ids": ["v1", "c1"], "gen_ai.request": {"messages": messages[0]}}

    system = {"role": "system", "content": [{"type": "text", "text": LEAK}]}
    ran = audit(
        [
            record(7, [system, {"role": "sys", "content": LEAK}]),
            record("7", json.dumps([system])),
            record({"$numberLong": "7"}, [{"role": role, "content": LEAK} for role in ("user", "assistant", "tool")]),
            record(8, INNOCENT["host's skills"]),
            {"event": "startup"},
        ],
        *("--json", "--prompt-field", "gen_ai.request.messages", "--chatbot-field", "bot.id"),
        *("--hash-field", "ids.0", "--conversation-field", "ids.1"),
    )
    (report,) = ran.objects
    assert blamed(report) == [("7", 2, 3, 3)]
    assert [report[key] for key in ("contexts", "chatbots", "conversations", "undecided", "skipped")] == [4, 2, 2, 1, 1]
    assert ran.err.startswith("warning: 1 of the prompts have no system message")


def test_json_in_a_known_sop_is_not_counted(tmp_path):
    (tmp_path / "docs.md").write_text(f"Explain this config: {LEAK}")
    records = [{"chatbot_id": "docs", "prompt": f"Explain this config: {LEAK}{extra}"} for extra in ("", LEAK)]
    assert blamed(audit(records, "--json", "--raw", tmp_path / "docs.md").objects[0]) == [("docs", 1, 2, 1)]


def test_bad_lines_are_named_and_lose_no_other():
    ran = audit(["oops", {"prompt": 5}, {"prompt": LEAK, "chatbot_id": "\ud800"}], "--json")
    *errors, report = ran.objects
    assert [error["source"] for error in errors] == ["<stdin>:1", "<stdin>:2"]
    assert (ran.code, report["unreadable"], blamed(report)) == (2, 2, [("\\ud800", 1, 1, 1)])


def test_a_wrong_field_name_is_never_a_clean_bill():
    record = {"text": SOP, "bot": "a"}
    wrong = audit([record])
    assert (wrong.code, wrong.out) == (2, "")
    assert "--prompt-field (the first record has text, bot)" in wrong.err
    partly = audit([record], "--prompt-field", "text")
    assert (partly.code, "No findings." in partly.out) == (0, True)
    assert "no prompt has 'chatbot_id'; name the field with --chatbot-field" in partly.err


def test_having_read_nothing_is_never_a_clean_bill():
    ran = audit(["oops"])
    assert (ran.code, "No findings" in ran.out, "nothing to check" in ran.out) == (2, False, True)


def test_the_table_counts_one_in_the_singular_and_two_in_the_plural():
    records = [{"chatbot_id": "a", "config_hash": each, "conversation_id": 1, "prompt": LEAK} for each in "xy"]
    out = audit(records).out
    assert "2 contexts: 1 chatbot, 2 config hashes, 1 conversation." in out and "1 of 1 context (" in out


def test_ids_stay_text_in_a_spreadsheet_and_a_terminal():
    ids = ["=1+1", " @SUM(A1)", "a;-2", "\x1b[2J[red]\n=3"]
    records = [{"chatbot_id": chatbot, "config_hash": "+h", "prompt": LEAK} for chatbot in ids]
    scanned, code, *rows = csv.DictReader(io.StringIO(audit(records, "--csv").out))
    assert (scanned["contexts"], code["code"], code["occurrences"]) == ("4", "ownership.sibling_serialized", "4")
    assert {row["chatbot_id"] for row in rows} == {"'=1+1", "' @SUM(A1)", "a;'-2", "\\x1b[2J[red]\\n=3"}
    assert {(row["config_hash"], row["share"]) for row in rows} == {("'+h", "1.0")}
    assert "\\x1b[2J[red]\\n=3" in audit(records).out
