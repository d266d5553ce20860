"""Controls that the server evaluates for other programs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Response

from sopguard.agents.roster import in_process
from sopguard.web.body import Body, documented, json_object, parse
from sopguard.web.context import Running, Runtime
from sopguard.web.responses import AsciiJson
from sopguard.web.routes.ground import require_within_limits
from sopguard.web.settings import ServerSettings
from sopguard_pipeline.agent.controls.evaluator import Controls
from sopguard_pipeline.agent.controls.step import Evaluation, Step
from sopguard_pipeline.offload import offload_json
from sopguard_validators.contract.shape import JsonObject, Shape

router = APIRouter(tags=["Controls"])


@asynccontextmanager
async def open_controls(runtime: Runtime) -> AsyncIterator[Controls]:
    declared = (*runtime.settings.agent.controls, *runtime.controls)
    served = (control for control in declared if control.execution == "server")
    yield in_process(served, runtime.settings.agent, runtime.checker)


@router.post("/evaluation", response_model=Evaluation, openapi_extra=documented(Step))
async def evaluate(runtime: Running, body: Body) -> Response:
    """Evaluate the server's controls that apply to one step. A denial is a 200 whose `action` is `deny`."""
    step = await offload_json(len(body), _step_in, body, runtime.settings.server)
    controls = await runtime.part(open_controls)
    return AsciiJson((await controls.evaluate(step)).model_dump())


def _step_in(body: bytes, limits: ServerSettings) -> Step:
    """Only a step with sources is an answer to check. Any other text may be as long as sources may."""
    step = parse(Step, json_object(body))
    sources = [source.text for source in step.sources]
    require_within_limits(step.texts if sources else (), sources or [step.text], limits)
    return step


class ControlList(Shape):
    controls: tuple[JsonObject, ...]
    """Each has `name`, `action`, `scope`, `grounding` and `execution`."""


@router.get("/controls", response_model=ControlList)
async def list_controls(runtime: Running) -> Response:
    """What a client needs to tell whether a step is worth a request. The checks themselves stay here."""
    # `Control.applies_to` reads `grounding` too, and a client must come to the same decision.
    shown = {"name", "action", "scope", "grounding"}
    listed = (control.model_dump(include=shown) for control in await runtime.part(open_controls))
    return AsciiJson({"controls": [fields | {"execution": "server"} for fields in listed]})
