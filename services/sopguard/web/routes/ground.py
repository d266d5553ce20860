"""Checking an answer against its sources."""

from collections.abc import Iterable

from fastapi import APIRouter, Response

from sopguard.web.body import Body, documented, json_object, parse
from sopguard.web.context import Running
from sopguard.web.problems import Problem
from sopguard.web.responses import AsciiJson
from sopguard.web.settings import ServerSettings
from sopguard_pipeline.answers.checked import CheckedAnswer
from sopguard_pipeline.offload import offload_json
from sopguard_validators.claims.shapes import Answer

router = APIRouter(tags=["Answers"])

MAX_SOURCES = 2000


@router.post("/ground", response_model=CheckedAnswer, openapi_extra=documented(Answer))
async def ground(runtime: Running, body: Body) -> Response:
    """A verdict on each claim of an answer, by the tiers that the settings turn on."""
    grounding = await runtime.checker.check(await offload_json(len(body), _answer_in, body, runtime.settings.server))
    runtime.metrics.count_answer(grounding.verdict)
    return AsciiJson(grounding.model_dump())


def require_checkable(answer: Answer, limits: ServerSettings) -> Answer:
    others = answer.user or "", *(answer.history or ()), *answer.constraints, *answer.skills
    beside = [*(source.text for source in answer.sources), *map(str, others)]
    require_within_limits([answer.answer], beside, limits)
    return answer


def require_within_limits(answer: Iterable[str], sources: list[str], limits: ServerSettings) -> None:
    for what, size, limit in (
        ("characters to check (server.max_answer_characters)", sum(map(len, answer)), limits.max_answer_characters),
        ("characters of sources (server.max_source_characters)", sum(map(len, sources)), limits.max_source_characters),
        ("sources and earlier messages", sum(map(bool, sources)), MAX_SOURCES),
    ):
        if size > limit:
            raise Problem(413, "body-too-large", f"the limit is {limit:,} {what}, and there are {size:,}")


def _answer_in(body: bytes, limits: ServerSettings) -> Answer:
    return require_checkable(parse(Answer, json_object(body)), limits)
