"""Chatbots for the tests of the API and the console."""

from tests.support.loans import raw

UNSETTLED = "If the customer is silent for 5 to 10 minutes, close the chat."
HELD_SOP = f"Help with returns. Never refund a gift card in cash.\n{UNSETTLED}"
CLOSE = {"mode": "idle", "delay_seconds": 600, "action": "close"}


def config(*instruction, **more):
    """A raw config that names no tenant and no chatbot."""
    return {name: value for name, value in raw(*instruction).items() if not name.endswith("_id")} | more


def save(client, chatbot, *instruction, headers=None, **more):
    """Save a config, and return its Result."""
    response = client.put(f"/api/v1/config/{chatbot}?wait=120", json=config(*instruction, **more), headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


def schedule(result):
    return [(timer["mode"], timer["delay_seconds"], timer["action"]) for timer in result["config"]["timers"]]
