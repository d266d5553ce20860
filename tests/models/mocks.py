"""One small mock for each provider. Each refuses and adds what its documentation says, around the same `think`."""

import json
from dataclasses import dataclass

from tests.support.provider import Response, completion, failure

KEY = "the-key"
STANDARD = {"role", "content", "tool_calls", "tool_call_id"}


@dataclass
class Asked:
    body: dict
    headers: dict
    path: str

    @property
    def format(self):
        return self.body.get("response_format", {}).get("type")

    @property
    def callers(self):
        return [message for message in self.body["messages"] if message.get("tool_calls")]

    @property
    def text(self):
        return "\n".join(message["content"] or "" for message in self.body["messages"])


def answer(thought, *, adding=None, usage=(900, 50), wrap="{}"):
    """`thought` is an object to write, or a list of tool calls."""
    if isinstance(thought, list):
        response = completion(None, tool_calls=thought, usage=usage)
    else:
        response = completion(wrap.format(json.dumps(thought)), usage=usage)
    response.body["choices"][0]["message"].update(adding or {})
    return response


def unsupported(parameter, message):
    return Response({"error": {"message": message, "param": parameter, "code": "unsupported_parameter"}}, 400)


def is_strict(schema):
    """Every object requires all its properties and allows no other."""
    if not isinstance(schema, dict | list):
        return True
    if "properties" in schema and isinstance(schema, dict):
        closed = schema.get("additionalProperties") is False
        if not closed or set(schema.get("required", ())) != set(schema["properties"]):
            return False
    return all(map(is_strict, schema.values() if isinstance(schema, dict) else schema))


def openai(asked, think):
    if "max_tokens" in asked.body:
        advice = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return unsupported("max_tokens", f"Unsupported parameter: {advice}")
    if asked.body.get("temperature", 1) != 1:
        return unsupported("temperature", "Unsupported value: 'temperature' supports only the default (1) value.")
    if not is_strict(asked.body.get("response_format")):
        return unsupported("response_format", "Invalid schema for response_format.")
    if asked.format == "json_object" and "json" not in asked.text.lower():
        return unsupported("messages", "'messages' must contain the word 'json' to use 'response_format'.")
    if unknown := {name for message in asked.body["messages"] for name in message} - STANDARD:
        return unsupported("messages", f"Unknown parameter: 'messages[2].{min(unknown)}'.")
    return answer(think(asked), adding={"annotations": []})


def azure(asked, think):
    if asked.path != "/openai/deployments/my-gpt-5/chat/completions?api-version=2025-04-01-preview":
        return failure(404, "Resource not found", code="404")
    if asked.headers.get("api-key") != KEY:
        return failure(401, "Access denied due to invalid subscription key or wrong API endpoint.")
    return openai(asked, think)


def anthropic(asked, think):
    """`response_format` is ignored, so the model knows only the fields that its prompt names."""
    thought = think(asked)
    if isinstance(thought, dict) and not all(f'"{name}"' in asked.text for name in thought):
        return completion("Here is what I found.")
    return answer(thought, wrap="```json\n{}\n```")


def gemini(asked, think):
    signature = {"google": {"thought_signature": "c2lnbmVk"}}
    if any(message["tool_calls"][0].get("extra_content") != signature for message in asked.callers):
        reason = "Function call is missing a thought_signature. This is required for tools to work correctly."
        return Response([{"error": {"code": 400, "message": reason, "status": "INVALID_ARGUMENT"}}], 400)
    if isinstance(thought := think(asked), list):
        thought[0]["extra_content"] = signature
    return answer(thought, usage={"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 1250})


def deepseek(asked, think):
    if asked.format == "json_schema":
        return failure(400, "This response_format type is unavailable now", code="invalid_request_error")
    if asked.format == "json_object" and "json" not in asked.text.lower():
        return failure(400, "Prompt must contain the word 'json' to use 'response_format' of type 'json_object'.")
    if any("reasoning_content" not in message for message in asked.callers):
        return failure(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    return answer(think(asked), adding={"reasoning_content": "Let me think."})


def dashscope(asked, think):
    if asked.body.get("enable_thinking") is not False:
        return failure(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    if asked.format and "json" not in asked.text.lower():
        return failure(400, "'messages' must contain the word 'json' in some form, to use 'response_format'.")
    return answer(think(asked), adding={"reasoning_content": ""})


def openrouter(asked, think):
    details = [{"type": "reasoning.encrypted", "data": "b3BhcXVl", "index": 0}]
    if any(message.get("reasoning_details") != details for message in asked.callers):
        error = {"code": 400, "message": "Provider returned error", "metadata": {"raw": "missing a thought_signature"}}
        return Response({"error": error})
    return answer(think(asked), adding={"reasoning": "Let me think.", "reasoning_details": details})


def vllm(asked, think):
    needed = len(asked.text) // 4 + asked.body.get("max_tokens", 0)
    if needed > 8192:
        reason = f"This model's maximum context length is 8192 tokens. However, you requested {needed} tokens."
        return Response({"object": "error", "message": reason, "type": "BadRequestError", "code": 400}, 400)
    thinks = asked.body.get("chat_template_kwargs", {}).get("enable_thinking", True)
    return answer(think(asked), adding={"reasoning": None}, wrap="<think>\nHm.\n</think>\n\n{}" if thinks else "{}")


def ollama(asked, think):
    tokens = len(asked.text) // 4
    if tokens > 4096:
        return answer({"response": "I saw only the end.", "evidence": "none"}, usage=(4096, 50))
    return answer(think(asked), adding={"reasoning": "Let me think."}, usage=(tokens, 50))


MOCKS = {
    "OpenAI": openai,
    "Azure": azure,
    "Anthropic": anthropic,
    "Gemini": gemini,
    "DeepSeek": deepseek,
    "DashScope": dashscope,
    "OpenRouter": openrouter,
    "vLLM": vllm,
    "Ollama": ollama,
}
