"""The playground: an SOP's result, a trace on its timers, and a verdict on an answer. Nothing here is stored."""

from functools import partial

from fastapi import APIRouter, Request, Response

from sopguard.diff.compare import diff_result
from sopguard.web.console.demo import LOANS
from sopguard.web.console.trace import play
from sopguard.web.console.visit import Admin, Console, Form, address
from sopguard.web.context import Running
from sopguard.web.routes.ground import require_checkable
from sopguard_pipeline.answers.timers import timer_sources
from sopguard_pipeline.offload import offload
from sopguard_validators.claims.shapes import Answer, Source
from sopguard_validators.contract.config import DEFAULT_TENANT, RawConfig
from sopguard_validators.contract.errors import InputError

_BLANK = {"sop": "", "activity": "", "answer": "", "facts": ""}
_EXAMPLE = {
    "sop": LOANS,
    "activity": "5 min, 28 min",
    "answer": "A decision takes up to 2 business days. There is no fee for early repayment.",
}

router = APIRouter()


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
    make_diff = trace = grounding = None
    try:
        result = await runtime.service.preview(_pasted(typed["sop"], caller.tenant_id))
    except InputError as error:
        errors["sop"] = str(error)
    else:
        make_diff = partial(diff_result, result)
        try:
            trace = await offload(play, result.timers, typed["activity"])
        except InputError as error:
            errors["activity"] = str(error)
        if typed["answer"].strip():
            sources = [Source(kind="instruction", text=result.instructions), *timer_sources(result.timers)]
            sources += [Source(kind="tool", text=typed["facts"])] if typed["facts"].strip() else []
            answer = Answer(answer=typed["answer"], sources=tuple(sources), constraints=result.constraints)
            grounding = await runtime.checker.check(require_checkable(answer, runtime.settings.server))
    status = 422 if errors else 200
    return await pages.show_diff(
        "playground.html", make_diff, status, typed=typed, errors=errors, trace=trace, grounding=grounding
    )


def _pasted(sop: str, tenant_id: str | None) -> RawConfig:
    if not sop.strip():
        raise InputError("paste an SOP first")
    return RawConfig.from_text(sop, tenant_id=tenant_id or DEFAULT_TENANT, chatbot_id="playground")
