import asyncio
import inspect
import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from sopguard import (
    Control,
    ControlDenied,
    Controls,
    ControlSteered,
    InputError,
    Scope,
    Step,
    ToolCall,
    ToolContext,
    ToolFailed,
    ToolRunner,
    control,
)

SECRET = Control(name="secret", words=["swordfish"])


def action(check, text, **step):
    controls = Controls([{"name": "check", **check}])
    return controls.evaluate_sync(Step(stage="post", name="step", output=text, **step)).action


@pytest.mark.parametrize(
    ("scope", "applies"),
    [
        ({}, True),
        ({"stages": [], "step_types": [], "step_names": []}, True),
        ({"stages": ["pre"]}, True),
        ({"stages": ["post"]}, False),
        ({"step_types": ["llm", "tool"]}, True),
        ({"step_types": ["llm"]}, False),
        ({"step_names": ["db_query"]}, True),
        ({"step_names": ["db"]}, False),
        ({"step_name_regex": "^db_"}, True),
        ({"step_name_regex": "^query"}, False),
        ({"step_names": ["other"], "step_name_regex": "query$"}, True),
        ({"step_names": ["db_query"], "step_name_regex": "other"}, True),
        ({"step_names": ["db_query"], "stages": ["post"]}, False),
    ],
)
def test_scope(scope, applies):
    on, off = (Control(name="c", pattern="x", scope=scope, enabled=enabled) for enabled in (True, False))
    assert on.applies_to("pre", "tool", "db_query") is applies
    assert not off.applies_to("pre", "tool", "db_query")


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        (r"\b\d{4}-\d{4}\b", "card 1234-5678.", True),
        (r"\b\d{4}-\d{4}\b", "卡号１２３４－５６７８", True),
        (r"\b\d{4}-\d{4}\b", "رقم ١٢٣٤-٥٦٧٨", True),
        (r"\b\d{4}-\d{4}\b", "12\u200b34-5678", True),
        (r"\b\d{4}-\d{4}\b", "12345-5678", False),
        (r"^[\w.]{1,64}@\w+$", "josé.иван@почта", True),
        (r"^\W+$", "é", False),
        (r"a\sb", "a\u2028b", True),
        (r"[]\d]x", "]x", True),
        (r"\\d", "7", False),
        (r"\Q\d\E", r"\d", True),
        (r"Drop", "drop", False),
        (r"secret", "\ud800 secret", True),
        (r"(a+)+$", "a" * 100_000 + "!", False),
    ],
    ids=range(14),
)
def test_patterns(pattern, text, matches):
    assert action({"pattern": pattern}, text) == ("deny" if matches else "allow")


@pytest.mark.parametrize(
    ("word", "text", "matches"),
    [
        ("ass", "a class assistant", False),
        ("ass", "class ass.", True),
        ("garantía", "GARANTIA total", True),
        ("risk free", "Risk\n  free!", True),
        ("保证收益", "我们保证收益很高", True),
        ("vip", "您是VIP客户", True),
        ("кот", "который", False),
        ("c++", "in c++.", True),
        ("refund", "ｒｅ\u200bfund", True),
    ],
)
def test_word_lists(word, text, matches):
    assert action({"words": [word]}, text) == ("deny" if matches else "allow")


def test_text_is_found_however_deep_or_escaped():
    assert action({"pattern": "^退款$"}, {"a": [{"b": json.dumps({"c": "退款"})}]}) == "deny"
    assert action({"pattern": "^4111"}, {"card": 4111_1111}) == "deny"


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({}, "exactly one of"),
        ({"pattern": "a", "words": ["a"]}, "exactly one of"),
        ({"pattern": "(?<=a)b"}, "not an RE2 pattern"),
        ({"pattern": r"\bcafé\b"}, "use `words` instead"),
        ({"words": [" "]}, "no blank one"),
        ({"words": ["a"], "scope": {"step_name_regex": "("}}, "not an RE2 pattern"),
        ({"grounding": True, "scope": {"stages": ["pre"]}}, "needs the post stage"),
    ],
)
def test_a_control_that_could_never_work_is_refused(fields, told):
    with pytest.raises(ValidationError, match=re.escape(told)):
        Control(name="c", **fields)
    with pytest.raises(InputError, match=re.escape(told)):
        Controls([{"name": "c", **fields}])


def test_mistakes_in_a_set_are_named():
    with pytest.raises(InputError, match="two controls are named"):
        Controls([SECRET, SECRET])
    with pytest.raises(InputError, match="cannot import 'json:nothing'"):
        Controls([Control(name="c", function="json:nothing")])
    with pytest.raises(InputError, match="with the brackets"):
        control(print)


def test_grounding_as_a_check():
    sources = [{"kind": "instruction", "text": "Shipping costs $5."}]
    assert action({"grounding": True}, "Shipping costs $5.", sources=sources) == "allow"
    assert action({"grounding": True}, "Shipping costs $9.", sources=sources) == "deny"

    @control([Control(name="grounded", grounding=True)], sources=lambda price: sources)
    def answer(price):
        return f"Shipping costs ${price}."

    assert answer(5) == "Shipping costs $5."
    with pytest.raises(ControlDenied, match=r"\$9"):
        answer(9)


async def hangs(step):
    await asyncio.Event().wait()


@pytest.mark.parametrize("check", [{"function": lambda step: 1 / 0}, {"function": hangs}, {"execution": "server"}])
@pytest.mark.parametrize(("configured", "outcome"), [("deny", "deny"), ("steer", "allow"), ("log", "allow")])
async def test_only_a_deny_control_that_cannot_be_evaluated_denies(check, configured, outcome):
    controls = Controls([Control(name="c", action=configured, **check)], timeout_seconds=0.02)
    evaluation = await controls.evaluate(Step(stage="pre", name="step"))
    assert (evaluation.action, [match.failed for match in evaluation.matches]) == (outcome, [True])


def test_input_that_cannot_be_read_is_denied():
    cycle = []
    cycle.append(cycle)
    assert action({"pattern": "x"}, cycle) == "deny"


def test_deny_wins_over_steer_and_log_records_no_text(caplog):
    controls = [Control(name=name, action=name, pattern="hunter2") for name in ("log", "steer", "deny")]
    with caplog.at_level(logging.DEBUG, "sopguard"), pytest.raises(ControlDenied) as raised:
        control(controls)(lambda text: text)("hunter2")
    assert [match.control for match in raised.value.evaluation.matches] == ["log", "steer", "deny"]
    assert len(caplog.records) == 3
    assert "hunter2" not in caplog.text + str(raised.value)
    assert control(controls[:1])(lambda text: text)("hunter2") == "hunter2"


async def test_the_decorator_checks_before_and_after_sync_and_async_calls():
    ran = []

    async def too_much(step):
        return step.input["amount"] > 100 and "Ask a supervisor."

    steer = Control(name="cap", action="steer", function=too_much, scope=Scope(stages=["pre"]))

    @control()
    def refund(amount, swordfish=""):
        """Refund."""
        ran.append(amount)
        return swordfish[::-1]

    @control()
    async def refund_async(amount, **notes):
        return refund.__wrapped__(amount, **notes)

    assert (refund.__name__, refund.__doc__, inspect.iscoroutinefunction(refund_async)) == ("refund", "Refund.", True)
    with Controls([SECRET, steer]).active():
        for call in (lambda *args, **kwargs: asyncio.sleep(0, refund(*args, **kwargs)), refund_async):
            ran.clear()
            assert await call(1, swordfish="ab") == "ba"
            with pytest.raises(ControlSteered, match="Ask a supervisor"):
                await call(500)
            with pytest.raises(ControlDenied):
                await call(2, swordfish="swordfish")
            with pytest.raises(ControlDenied):
                await call(3, swordfish="hsifdrows")
            assert ran == [1, 3]


async def test_no_part_of_a_stream_or_a_late_result_leaves_unchecked():
    guard = control([SECRET.model_copy(update={"scope": Scope(stages=["post"])})])

    @guard
    def pieces(last):
        yield from ("sword", last)

    @guard
    async def async_pieces(last):
        yield "sword"
        yield last

    assert list(pieces("s")) == [piece async for piece in async_pieces("s")] == ["sword", "s"]
    with pytest.raises(ControlDenied):
        next(pieces("fish"))
    with pytest.raises(ControlDenied):
        await anext(async_pieces("fish"))
    with pytest.raises(ControlDenied):
        await guard(lambda: asyncio.sleep(0, "swordfish"))()


def test_a_bare_decorator_follows_the_active_set_and_never_runs_without_one():
    class Desk:
        @control()
        def say(self, text):
            return text

    say = Desk().say
    with Controls().active():
        assert say("swordfish") == say("swordfish") == "swordfish"
        with Controls([SECRET]).active(), pytest.raises(ControlDenied):
            say("swordfish")
        with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="no controls are active for say"):
            pool.submit(say, "swordfish").result()


def test_nothing_is_evaluated_or_even_read_when_nothing_applies():
    touched = []

    class Watched:
        def __str__(self):
            touched.append("read")
            return ""

    elsewhere = Scope(step_names=["other"])
    controls = [
        Control(name="a", function=touched.append, scope=elsewhere),
        SECRET.model_copy(update={"enabled": False}),
    ]
    with Controls(controls).active():
        control()(lambda value: value)(Watched())
        assert touched == []
        control(step_name="other")(lambda value: value)("text")
    assert [step.stage for step in touched] == ["pre", "post"]


async def test_controls_on_tools_become_results():
    ran = []

    def lookup(text: str):
        ran.append(text)
        if text == "raise":
            raise ToolFailed("swordfish")
        return text[::-1]

    runner = ToolRunner([lookup], controls=Controls([SECRET.model_copy(update={"message": "Not that."})]))
    results = await runner.run([ToolCall("lookup", {"text": text}) for text in ("swordfish", "hsifdrows", "raise")])
    assert [(result.status, json.loads(result.content)["error"]) for result in results] == [
        ("refused", "Not run: Not that."),
        ("refused", "The call ran, and its result is withheld: Not that."),
        ("error", "The call failed, and its result is withheld: Not that."),
    ]
    assert sorted(ran) == ["hsifdrows", "raise"]
    assert runner.uses == {"lookup": 1}


@pytest.mark.parametrize("scope", [{}, {"step_types": ["tool"]}])
async def test_a_tools_result_is_grounded_only_on_request_and_a_withheld_one_is_not_quoted(scope):
    def lookup():
        return "The total is $47."

    runner = ToolRunner([lookup], controls=[{"name": "grounded", "grounding": True, "scope": scope}])
    [result] = await runner.run([ToolCall("lookup")])
    assert (result.status, "$47" in result.content) == (("refused", False) if scope else ("ok", True))


@pytest.mark.parametrize(("action", "named"), [("deny", False), ("steer", True)])
async def test_a_denial_does_not_tell_the_model_the_word(action, named):
    def lookup():
        return "It is swordfish."

    runner = ToolRunner([lookup], controls=[SECRET.model_copy(update={"action": action})])
    [result] = await runner.run([ToolCall("lookup")])
    assert (result.status, "swordfish" in result.content) == ("refused", named)


def test_a_tools_context_is_not_part_of_its_input():
    @control([Control(name="card", pattern=r"\d{13}")])
    def search(query: str, context: ToolContext):
        return "found"

    runner = ToolRunner([search], metadata={"started_ms": 1_700_000_000_000})
    results = runner.run_sync([ToolCall("search", {"query": query}) for query in ("shoes", "4" * 13)])
    assert [result.status for result in results] == ["ok", "refused"]
