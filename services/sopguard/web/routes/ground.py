"""Checking an answer against its sources."""

from fastapi import APIRouter, Response

from sopguard.web.body import JsonBody, documented, parse
from sopguard.web.context import Running
from sopguard.web.responses import AsciiJson
from sopguard_validators.claims.shapes import Answer, Grounding

router = APIRouter(tags=["Answers"])


@router.post("/ground", response_model=Grounding, openapi_extra=documented(Answer))
async def ground(runtime: Running, body: JsonBody) -> Response:
    """A verdict on each claim of an answer, by the tiers that the settings turn on."""
    grounding = await runtime.checker.check(parse(Answer, body))
    runtime.metrics.count_answer(grounding.verdict)
    return AsciiJson(grounding.model_dump())
