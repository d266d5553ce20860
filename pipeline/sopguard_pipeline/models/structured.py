"""Asking for a pydantic model and reading it back, through instructor. Slow to import.

Only instructor's request and response stages are used. Its retry loop would multiply ours, render messages
as templates, and put whole completions into its errors.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from instructor import Mode
from instructor.processing.response import handle_response_model, process_response
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.chat.chat_completion import Choice
from pydantic import BaseModel, ValidationError

from sopguard_pipeline.models.errors import Cause, UnusableReplyError
from sopguard_pipeline.models.exchange import Request
from sopguard_pipeline.models.wrapping import without_fence, without_thinking
from sopguard_validators.text import strict_json

T = TypeVar("T", bound=BaseModel)

MAX_PROBLEMS = 5


def forms_of(request: Request, response_model: type[BaseModel]) -> Sequence[Request]:
    """The request in JSON schema mode, then in JSON mode, where the schema travels in the system message."""
    forms = []
    for mode in (Mode.JSON_SCHEMA, Mode.JSON):
        _, asked = handle_response_model(response_model, mode=mode, messages=[dict(m) for m in request.messages])
        forms.append(replace(request, messages=tuple(asked["messages"]), response_format=asked["response_format"]))
    return forms


def parse(model: str, text: str, response_model: type[T]) -> T:
    """The one object in a reply's raw text, or an UnusableReplyError."""
    payload = without_fence(without_thinking(text))
    cause: Cause
    try:
        strict_json.loads(payload)  # instructor would take a repeated key, and keep only its last value
        return _validate(payload, response_model)
    except strict_json.DuplicateKeyError as error:
        cause, detail = "duplicate_key", error.cause
    except strict_json.TrailingTextError as error:
        cause, detail = "trailing_text", error.cause
    except strict_json.JsonError as error:
        cause, detail = "invalid_json", error.cause
    except ValidationError as error:
        cause, detail = _explain(error)
    # Raised out here so that no chained exception carries the reply into a log.
    raise UnusableReplyError(model, text, cause, detail)


def _validate(payload: str, response_model: type[T]) -> T:
    if not payload.isascii():
        payload = payload.encode(errors="backslashreplace").decode()  # pydantic reports a lone surrogate only escaped
    choice = Choice(index=0, finish_reason="stop", message=ChatCompletionMessage(role="assistant", content=payload))
    completion = ChatCompletion(id="", created=0, model="", object="chat.completion", choices=[choice])
    parsed: Any = process_response(completion, response_model=response_model, stream=False, mode=Mode.JSON)
    # instructor hangs the whole completion on the value, which would then not equal a plain one.
    return response_model.model_construct(
        parsed.model_fields_set, **{name: getattr(parsed, name) for name in response_model.model_fields}
    )


def _explain(error: ValidationError) -> tuple[Cause, str]:
    problems = error.errors(include_url=False, include_input=False)
    detail = "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'the reply'}: {problem['msg']}" for problem in problems[:MAX_PROBLEMS]
    )
    kinds = {problem["type"] for problem in problems}
    if "json_invalid" in kinds:
        return "invalid_json", detail
    return "unknown_field" if "extra_forbidden" in kinds else "schema_mismatch", detail
