"""The controls of a sopguard server, as another program reaches them."""

import asyncio
import json
from typing import Any, Self

import httpx2
from pydantic import TypeAdapter, ValidationError

from sopguard_pipeline.agent.controls.control import Control
from sopguard_pipeline.agent.controls.step import Evaluation, Step
from sopguard_validators.contract.errors import InputError, RunError


class ControlServer:
    """Give it to `Controls` as `server`. `url` is where `sopguard serve` listens, with or without `/api/v1`."""

    def __init__(self, url: str, *, api_key: str | None = None, timeout_seconds: float = 10) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError("the url of a control server must start with http:// or https://")
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
        base_url = f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1"
        # A sync client keeps its connections for sync callers and across event loops, which an async one cannot.
        self._http = httpx2.Client(base_url=base_url, headers=headers, timeout=timeout_seconds)

    def controls(self) -> list[Control]:
        """Fetch the name, action and scope of each control that the server evaluates. Their checks stay there."""
        try:
            return TypeAdapter(list[Control]).validate_python(self._request("GET", "/controls").get("controls"))
        except ValidationError:
            raise RunError("the control server did not answer with a list of controls") from None

    async def evaluate(self, step: Step) -> Evaluation:
        answer = await asyncio.to_thread(self._request, "POST", "/evaluation", json.dumps(step.model_dump()))
        return Evaluation.model_validate(answer)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, method: str, path: str, body: str | None = None) -> dict[str, Any]:
        try:
            response = self._http.request(method, path, content=body)
            if not response.is_success:
                raise RunError(f"the control server answered with HTTP {response.status_code}")
            return dict(response.json())
        except httpx2.HTTPError as error:
            raise RunError(f"the control server cannot be reached ({type(error).__name__})") from error
        except (TypeError, ValueError):
            raise RunError("the control server did not answer with a JSON object") from None
