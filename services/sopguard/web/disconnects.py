"""Stopping the work for a caller who has gone."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_CLIENT_CLOSED_REQUEST = 499


class StopOnDisconnect:
    """Cancels a request whose connection closes before the answer. A save or a delete that has arrived is finished."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("PUT", "DELETE"):
            await self.app(scope, receive, send)
            return
        # Only one task may call `receive`. With room for one message, a body is still read no faster than it is used.
        messages: asyncio.Queue[Message] = asyncio.Queue(1)
        until_gone = asyncio.timeout(None)

        async def listen() -> None:
            while (message := await receive())["type"] != "http.disconnect":
                await messages.put(message)
            until_gone.reschedule(0)

        async def answer(message: Message) -> None:
            listening.cancel()
            await send(message)

        try:
            async with until_gone:
                listening = asyncio.create_task(listen())
                try:
                    await self.app(scope, messages.get, answer)
                finally:
                    listening.cancel()
        except TimeoutError:
            if not until_gone.expired():
                raise
            await send({"type": "http.response.start", "status": _CLIENT_CLOSED_REQUEST})  # for the log and metrics
            await send({"type": "http.response.body"})
