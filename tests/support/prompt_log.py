"""A generated prompt log: 812 prompts from 20 chatbots and 23 config hashes, one of which leaks in all of its 115."""

import hashlib
import json

PROMPTS, CHATBOTS, HASHES, LEAKING = 812, 20, 23, 115
PROMPTS_PER_CONVERSATION = 5

SOP = "You are the assistant of a loan company. Never promise that an application will be approved.\n" * 10
SIBLINGS = {
    "timers": [{"mode": "idle", "delay_seconds": 1200, "action": "message"}],
    "constraints": ["Never promise that an application will be approved."],
    "skills": [{"name": "apply", "instruction": "Send the website."}],
}
_INNOCENT = (
    "",
    'Answer as {"intent": "...", "skills": ["..."], "constraints": ["..."]}.',
    "Your tools: " + json.dumps({"skills": SIBLINGS["skills"]}),
)


def config_hash(version):
    return hashlib.sha256(str(version).encode()).hexdigest()


def write_log(path, times=1):
    """With `times`, the same fleet has that many times the prompts and the conversations."""
    with path.open("w") as log:
        for turn in range(times):
            for number in range(PROMPTS):
                leaks = number < LEAKING
                conversation = number // PROMPTS_PER_CONVERSATION
                version = 0 if leaks else 1 + conversation % (HASHES - 1)
                system = SOP + (json.dumps(SIBLINGS) if leaks else _INNOCENT[version % len(_INNOCENT)])
                pasted = f"Why do I see {json.dumps(SIBLINGS)}?" if number % 50 == 0 else "Hello"
                record = {
                    "chatbot_id": f"bot-{version % CHATBOTS}",
                    "config_hash": config_hash(version),
                    "conversation_id": f"{turn}-{conversation}",
                    "prompt": [{"role": "system", "content": system}, {"role": "user", "content": pasted}],
                }
                print(json.dumps(record), file=log)
    return path
