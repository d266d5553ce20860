"""The parts of the OpenAPI document that FastAPI cannot infer: keys, problems, and the shape of a Result."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from sopguard.web.problems import MEDIA_TYPE
from sopguard_validators.contract.config import Draft
from sopguard_validators.contract.findings import Finding, Status
from sopguard_validators.contract.result import Usage
from sopguard_validators.contract.shape import JsonObject, Shape


class BasicSettings(BaseModel):
    model_config = ConfigDict(extra="allow")

    instruction: str


class RawConfig(BaseModel):
    """A customer's config. Every field is passed through as it is."""

    model_config = ConfigDict(extra="allow")

    basic_settings: BasicSettings
    skills: Any = None


class EnhancedConfig(Draft, RawConfig):
    """The raw config, and the three fields that enhancing adds."""

    model_config = ConfigDict(extra="allow")


class Result(Shape):
    """A config as it is served, with the verdict on it."""

    tenant_id: str
    chatbot_id: str
    config_hash: str
    cache_version: str
    checks_version: int
    status: Status
    engine: str
    config: EnhancedConfig
    findings: tuple[Finding, ...]
    usage: Usage
    draft: Draft | None


class ProblemDocument(BaseModel):
    """An RFC 9457 problem. Act on `code`; show `detail`."""

    type: str
    title: str
    status: int
    detail: str
    code: str


def describe_keys_and_problems(document: JsonObject) -> JsonObject:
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
    return document
