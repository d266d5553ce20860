"""An admin's correction of the vague rule."""

from sopguard import Timer
from tests.support.service import VAGUE

CLOSE = Timer(mode="idle", delay_seconds=900, action="close")


async def correct(service, name="loans", tenant_id="default", **changes):
    seen = (await service.review.case(name, tenant_id=tenant_id)).chatbot.revision
    decision = {"timers": [CLOSE], "remove": [VAGUE], "by": "admin", "reason": "the author says 15", "revision": seen}
    return await service.review.correct(name, tenant_id=tenant_id, **decision | changes)
