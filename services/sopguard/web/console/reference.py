"""`/docs`: the OpenAPI document as a page, with nothing loaded from another host."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from sopguard.web.console.visit import Console
from sopguard_validators.contract.shape import JsonObject

router = APIRouter()


@router.get("/docs")
async def reference_page(request: Request, pages: Console) -> Response:
    sections: dict[str, list[JsonObject]] = defaultdict(list)
    for path, operations in request.app.openapi()["paths"].items():
        for method, operation in operations.items():
            section = operation.get("tags", ["Other"])[0]
            about = operation.get("description", "")
            sections[section].append({"method": method, "path": path, "about": about, "inputs": _inputs(operation)})
    return pages.show("reference.html", sections=sections)


def _inputs(operation: JsonObject) -> list[JsonObject]:
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    fields = [
        {
            "name": name,
            "in": "body",
            "required": name in body.get("required", ()),
            "description": field.get("description"),
        }
        for name, field in body.get("properties", {}).items()
    ]
    return [*operation.get("parameters", ()), *fields]
