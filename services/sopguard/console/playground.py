"""The playground: an SOP's result, a trace on its timers, and a verdict on an answer. Nothing here is stored."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Request, Response

from sopguard.api.context import Running, Runtime
from sopguard.configs.diff import diff_result
from sopguard.console.demo import LOANS
from sopguard.console.trace import play
from sopguard.console.visit import Admin, Console, Form, address
from sopguard_pipeline.enhance.assemble import assemble
from sopguard_pipeline.enhance.enhancer import Enhancer
from sopguard_validators.config import RawConfig
from sopguard_validators.errors import InputError
from sopguard_validators.grounding.shapes import Answer, Source
from sopguard_validators.result import Outcome, Result

_BLANK = {"sop": "", "activity": "", "answer": "", "facts": ""}
_EXAMPLE = {
    "sop": LOANS,
    "activity": "5 min, 28 min",
    "answer": "A decision takes up to 2 business days. There is no fee for early repayment.",
}
_SOPS_KEPT = 32

router = APIRouter()


class _Workbench:
    """Keeps the latest outcomes, so that another trace or answer costs no model call, and sees the same timers."""

    def __init__(self, runtime: Runtime) -> None:
        self._enhancer = Enhancer(runtime.client, runtime.settings.enhance)
        self._strict = runtime.settings.strict
        self._outcomes: dict[tuple[str | None, str], Outcome] = {}

    async def enhance(self, tenant: str | None, sop: str) -> Result:
        if not sop.strip():
            raise InputError("paste an SOP first")
        raw = RawConfig.from_text(sop, chatbot_id="playground")
        key = tenant, raw.config_hash
        outcome = self._outcomes.pop(key, None) or await self._enhancer.enhance(sop)
        if outcome.final:
            self._outcomes[key] = outcome
        if len(self._outcomes) > _SOPS_KEPT:
            del self._outcomes[next(iter(self._outcomes))]
        return assemble(raw, outcome, strict=self._strict)


@asynccontextmanager
async def _open_workbench(runtime: Runtime) -> AsyncIterator[_Workbench]:
    yield _Workbench(runtime)


@router.get("/playground")
async def playground_page(
    request: Request, pages: Console, runtime: Running, caller: Admin, chatbot: str = "", tenant: str = ""
) -> Response:
    typed = _BLANK | _EXAMPLE
    if chatbot:
        at = await address(request, caller, chatbot, tenant)
        typed = _BLANK | {"sop": (await runtime.service.history.raw(at.chatbot, tenant_id=at.tenant)).instruction}
    return pages.show("playground.html", typed=typed, errors={}, diff=None, trace=None, grounding=None)


@router.post("/playground")
async def run_playground(pages: Console, runtime: Running, caller: Admin, form: Form) -> Response:
    typed = {name: form.get(name, "") for name in _BLANK}
    errors: dict[str, str] = {}
    diff = trace = grounding = None
    try:
        result = await (await runtime.part(_open_workbench)).enhance(caller.tenant_id, typed["sop"])
    except InputError as error:
        errors["sop"] = str(error)
    else:
        diff = await asyncio.to_thread(diff_result, result)
        try:
            trace = play(result.timers, typed["activity"])
        except InputError as error:
            errors["activity"] = str(error)
        if typed["answer"].strip():
            sources = [Source(kind="instruction", text=result.instructions)]
            sources += [Source(kind="tool", text=typed["facts"])] if typed["facts"].strip() else []
            grounding = await runtime.checker.check(Answer(answer=typed["answer"], sources=tuple(sources)))
    status = 422 if errors else 200
    return pages.show(
        "playground.html", status, typed=typed, errors=errors, diff=diff, trace=trace, grounding=grounding
    )
