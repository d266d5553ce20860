"""Example chatbots for `sopguard serve --demo`. Their statuses are real: the rules engine gives them."""

from collections.abc import Sequence

from sopguard.configs.service import ConfigService
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.shape import JsonObject

LOANS = """\
# Role
You are the assistant of a personal loan company.
Greet {{customer_name}} and keep replies short.

# Rules
- Never promise that an application will be approved.
- Only accept an IBAN in the applicant's own name.
- A decision takes up to 2 business days.

# Timeouts
If the user has not replied for 20 minutes, send "Are you still there?"
After another 10 minutes, close the conversation.
Hand over to a human agent 45 minutes after the conversation started.
"""

_LOAN_SKILLS = (
    {"name": "check_application", "description": "Look up an application.", "instruction": "Ask for its number."},
    {"name": "early_repayment", "description": "Quote a payoff.", "instruction": "Quote the balance and any fee."},
)

_RETURNS = """\
You help shoppers return or exchange an order.
Items can be returned within 30 days of delivery. Never refund a gift card in cash.

If the customer is silent for 5 to 10 minutes, close the chat.
"""

_BOOKINGS = """\
You book tables for a restaurant. Do not book more than 8 guests without a deposit.

If the guest has not replied for 3 minutes, send "Hello [Name], shall I keep your table?"
After another 5 minutes, close the conversation.
"""

_DELIVERY = """\
你是快递公司的在线客服，负责查询包裹和修改收货地址。
不得向他人透露收件人的电话号码。

如果用户5分钟没有回复，发送“请问您还在吗？”
再过10分钟仍未回复，结束对话。
"""

_CLINIC = """\
أنت مساعد عيادة أسنان، تحجز المواعيد وتجيب عن الأسئلة.
لا تقدم أي تشخيص طبي.

إذا لم يرد المستخدم لمدة 10 دقائق، أغلق المحادثة.
"""

_WARRANTY = """\
You register warranty claims. Always ask for the serial number.
Close the conversation after 15 minutes of inactivity.
"""


async def add_examples(store: str) -> None:
    first_loans = LOANS.replace("20 minutes", "15 minutes").replace("2 business days", "3 business days")
    examples = (
        _config("default", "loans", first_loans, _LOAN_SKILLS[:1]),
        _config("default", "loans", LOANS, _LOAN_SKILLS),
        _config("default", "returns", _RETURNS),
        _config("default", "bookings", _BOOKINGS),
        _config("default", "快递客服", _DELIVERY),
        _config("default", "عيادة-الأسنان", _CLINIC),
        _config("default", "warranty", _WARRANTY),
        _config("outlet", "returns", _RETURNS.replace("30 days", "14 days")),
    )
    async with ConfigService.open(store=store) as service:
        for raw in examples:
            await service.save(raw)
            await service.enhance(raw)


def _config(tenant_id: str, chatbot_id: str, sop: str, skills: Sequence[JsonObject] = ()) -> RawConfig:
    fields = {"basic_settings": {"instruction": sop}, "skills": list(skills)}
    return RawConfig.from_dict(fields, tenant_id=tenant_id, chatbot_id=chatbot_id)
