"""What FastAPI cannot infer for the OpenAPI document: keys, problems, examples, and shapes that are not models."""

from typing import Any

from pydantic import BaseModel

from sopguard.configs.decision import Decision
from sopguard.configs.fleet import Chatbot
from sopguard.web.problems import MEDIA_TYPE
from sopguard_validators.contract.config import Draft
from sopguard_validators.contract.findings import Finding, Status
from sopguard_validators.contract.result import Usage
from sopguard_validators.contract.shape import JsonObject, Shape

_RULE = "Close the chat after 10 minutes of inactivity."
_CONFIG = {
    "basic_settings": {"instruction": f"A decision takes up to 2 business days.\n{_RULE}"},
    "skills": [{"name": "apply", "instruction": "Ask for the amount."}],
}
_DECISION = {"revision": 2, "reason": "Agreed with the customer.", "by": "support desk"}
_CLOSE = {"mode": "idle", "delay_seconds": 600, "action": "close"}
_EXAMPLES: dict[str, JsonObject] = {
    "save_config": _CONFIG,
    "enhance_config": {"chatbot_id": "loans", **_CONFIG},
    "preview": {"timers": [_CLOSE], "remove": [_RULE]},
    "approve": _DECISION,
    "correct": {**_DECISION, "timers": [_CLOSE], "remove": [_RULE]},
    "withdraw": {"revision": 3},
    "settle_alike": {"revision": 3},
    "unsettle_alike": {"by": "support desk"},
    "ground": {
        "answer": "A decision takes up to 2 business days.",
        "sources": [{"kind": "instruction", "text": "A decision takes up to 2 business days."}],
    },
    "complete": {"model": "loans", "messages": [{"role": "user", "content": "How long does a decision take?"}]},
    "evaluate": {"stage": "pre", "type": "tool", "name": "refund", "input": {"amount": 40}},
}
"""The body of a request, by operation."""


class BasicSettings(Shape, extra="allow"):
    instruction: str
    """The SOP, as its author wrote it."""


class RawConfig(Shape, extra="allow"):
    """A customer's config. Every field is passed through as it is."""

    basic_settings: BasicSettings
    skills: Any = None


class EnhancedConfig(Draft, RawConfig, extra="allow"):
    """The raw config, and the three fields that enhancing adds."""


class Result(Shape):
    """A config as it is served, with the verdict on it."""

    tenant_id: str
    chatbot_id: str
    config_hash: str
    cache_version: str
    checks_version: int
    status: Status
    """With any but `ok`, the whole SOP is served. A `held` config has no timers."""
    engine: str
    """`rules`, or the model that made the draft."""
    config: EnhancedConfig
    findings: tuple[Finding, ...]
    usage: Usage
    draft: Draft | None
    """For an admin: the candidate that is not being served as it stands."""


class Case(Shape):
    """All that an admin needs to settle one chatbot."""

    chatbot: Chatbot
    result: Result
    draft: Draft | None
    """What approving would serve."""
    passages: tuple[str, ...]
    """Everything in the SOP that is or may be a timeout rule."""
    removed: tuple[str, ...]
    """What the draft takes out of the SOP."""
    decision: Decision | None


class ProblemDocument(BaseModel):
    """An RFC 9457 problem. Act on `code`; show `detail`."""

    type: str
    title: str
    status: int
    detail: str
    code: str


def complete(document: JsonObject) -> JsonObject:
    """Every route takes a bearer key unless it says otherwise, and answers a problem where FastAPI would say 422."""
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer", "description": "An API key."}}
    components["schemas"]["Problem"] = ProblemDocument.model_json_schema()
    for name in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(name, None)
    document["security"] = [{"key": []}]
    problem = {
        "description": "A problem.",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = problem
            for parameter in operation.get("parameters", ()):  # one that is left out is absent, and never null
                parameter["schema"] |= parameter["schema"].pop("anyOf", [{}])[0]
            if example := _EXAMPLES.get(operation["operationId"]):
                operation["requestBody"]["content"]["application/json"]["example"] = example
    return document
