"""The public API. A name is imported when it is first used, so `import sopguard` costs next to nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "sopguard.agents.agent": ("Agent",),
    "sopguard.agents.control_server": ("ControlServer",),
    "sopguard.web.app": ("create_app",),
    "sopguard.configs.decision": ("Decision",),
    "sopguard.diff.compare": ("diff_enhanced", "diff_result", "diff_versions"),
    "sopguard.diff.shapes": ("Diff",),
    "sopguard.configs.errors": ("ConflictError", "DecisionError", "NotFoundError"),
    "sopguard.configs.fleet": ("Chatbot", "Page"),
    "sopguard.configs.health": ("Health",),
    "sopguard.configs.history": ("Version",),
    "sopguard.store.keys": ("ApiKey",),
    "sopguard.configs.review": ("Case", "Settled"),
    "sopguard.configs.service": ("ConfigService",),
    "sopguard.configs.warming": ("Estimate", "Warmed"),
    "sopguard.enhancing": ("enhance", "enhance_async", "enhance_many", "enhance_many_async"),
    "sopguard.inputs.configs": ("SourcedConfig", "read_configs"),
    "sopguard.inputs.settings_file": ("load_settings",),
    "sopguard.settings": ("Settings",),
    "sopguard.store.errors": ("NewerStoreError",),
    "sopguard_pipeline.agent.controls.control": ("Control", "Scope"),
    "sopguard_pipeline.agent.controls.decorator": ("control",),
    "sopguard_pipeline.agent.controls.evaluator": ("Controls",),
    "sopguard_pipeline.agent.controls.step": ("ControlDenied", "ControlError", "ControlSteered", "Evaluation", "Step"),
    "sopguard_pipeline.agent.settings": ("AnswerPolicy",),
    "sopguard_pipeline.agent.tools.breaker": ("CircuitBreaker",),
    "sopguard_pipeline.agent.tools.limiter": ("ToolCallsLimitExceeded", "ToolLimiter"),
    "sopguard_pipeline.agent.tools.mcp": ("McpServer",),
    "sopguard_pipeline.agent.tools.policy": ("ToolPolicy", "ToolsPolicy"),
    "sopguard_pipeline.agent.tools.results": ("ToolResult",),
    "sopguard_pipeline.agent.tools.runner": ("ToolRunner",),
    "sopguard_pipeline.agent.tools.tool": ("Tool", "ToolContext", "ToolFailed"),
    "sopguard_pipeline.agent.turn": ("Turn",),
    "sopguard_pipeline.answers.checker": ("AnswerChecker", "CheckedAnswer", "check_answer", "check_answer_async"),
    "sopguard_pipeline.answers.envelope": ("Envelope", "EnvelopeError", "read_envelope"),
    "sopguard_pipeline.answers.prompts": ("ENVELOPE_PROMPT", "ENVELOPE_REPAIR_PROMPT"),
    "sopguard_pipeline.answers.retry": ("envelope_retry_messages", "repair_envelope", "verify_envelope_retry"),
    "sopguard_pipeline.answers.settings": ("GroundingSettings",),
    "sopguard_pipeline.models.client": ("ModelClient",),
    "sopguard_pipeline.models.errors": (
        "EmptyReplyError",
        "OutageError",
        "PromptTooLongError",
        "RefusalError",
        "RejectedError",
        "TruncatedError",
        "UnusableReplyError",
    ),
    "sopguard_pipeline.models.exchange": ("Reply", "ToolCall", "ToolSpec"),
    "sopguard_pipeline.models.meter": ("Meter",),
    "sopguard_pipeline.models.scripted": ("ScriptedModel",),
    "sopguard_pipeline.models.settings": ("EmptyResponseGuardSettings", "ModelSettings"),
    "sopguard_validators.contract.config": ("Draft", "RawConfig", "Timer"),
    "sopguard_validators.contract.errors": ("InputError", "ProviderError", "RunError", "SopguardError", "StoreError"),
    "sopguard_validators.contract.findings": ("Finding",),
    "sopguard_validators.claims.shapes": ("Answer", "Claim", "Grounding", "Source"),
    "sopguard_validators.contract.result": ("CHECKS_VERSION", "CONFIG_CACHE_VERSION", "Result", "Usage"),
    "sopguard_validators.timers.schedule": ("Firing", "Schedule"),
    "sopguard_validators.validate": ("check_config",),
}

if TYPE_CHECKING:
    from sopguard.agents.agent import Agent
    from sopguard.agents.control_server import ControlServer
    from sopguard.configs.decision import Decision
    from sopguard.configs.errors import ConflictError, DecisionError, NotFoundError
    from sopguard.configs.fleet import Chatbot, Page
    from sopguard.configs.health import Health
    from sopguard.configs.history import Version
    from sopguard.configs.review import Case, Settled
    from sopguard.configs.service import ConfigService
    from sopguard.configs.warming import Estimate, Warmed
    from sopguard.diff.compare import diff_enhanced, diff_result, diff_versions
    from sopguard.diff.shapes import Diff
    from sopguard.enhancing import enhance, enhance_async, enhance_many, enhance_many_async
    from sopguard.inputs.configs import SourcedConfig, read_configs
    from sopguard.inputs.settings_file import load_settings
    from sopguard.settings import Settings
    from sopguard.store.errors import NewerStoreError
    from sopguard.store.keys import ApiKey
    from sopguard.web.app import create_app
    from sopguard_pipeline.agent.controls.control import Control, Scope
    from sopguard_pipeline.agent.controls.decorator import control
    from sopguard_pipeline.agent.controls.evaluator import Controls
    from sopguard_pipeline.agent.controls.step import ControlDenied, ControlError, ControlSteered, Evaluation, Step
    from sopguard_pipeline.agent.settings import AnswerPolicy
    from sopguard_pipeline.agent.tools.breaker import CircuitBreaker
    from sopguard_pipeline.agent.tools.limiter import ToolCallsLimitExceeded, ToolLimiter
    from sopguard_pipeline.agent.tools.mcp import McpServer
    from sopguard_pipeline.agent.tools.policy import ToolPolicy, ToolsPolicy
    from sopguard_pipeline.agent.tools.results import ToolResult
    from sopguard_pipeline.agent.tools.runner import ToolRunner
    from sopguard_pipeline.agent.tools.tool import Tool, ToolContext, ToolFailed
    from sopguard_pipeline.agent.turn import Turn
    from sopguard_pipeline.answers.checker import AnswerChecker, CheckedAnswer, check_answer, check_answer_async
    from sopguard_pipeline.answers.envelope import Envelope, EnvelopeError, read_envelope
    from sopguard_pipeline.answers.prompts import ENVELOPE_PROMPT, ENVELOPE_REPAIR_PROMPT
    from sopguard_pipeline.answers.retry import envelope_retry_messages, repair_envelope, verify_envelope_retry
    from sopguard_pipeline.answers.settings import GroundingSettings
    from sopguard_pipeline.models.client import ModelClient
    from sopguard_pipeline.models.errors import (
        EmptyReplyError,
        OutageError,
        RefusalError,
        RejectedError,
        TruncatedError,
        UnusableReplyError,
    )
    from sopguard_pipeline.models.exchange import Reply, ToolCall, ToolSpec
    from sopguard_pipeline.models.meter import Meter
    from sopguard_pipeline.models.scripted import ScriptedModel
    from sopguard_pipeline.models.settings import EmptyResponseGuardSettings, ModelSettings
    from sopguard_validators.claims.shapes import Answer, Claim, Grounding, Source
    from sopguard_validators.contract.config import Draft, RawConfig, Timer
    from sopguard_validators.contract.errors import InputError, ProviderError, RunError, SopguardError, StoreError
    from sopguard_validators.contract.findings import Finding
    from sopguard_validators.contract.result import CHECKS_VERSION, CONFIG_CACHE_VERSION, Result, Usage
    from sopguard_validators.timers.schedule import Firing, Schedule
    from sopguard_validators.validate import check_config
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = value = getattr(import_module(home), name)
                return value
        raise AttributeError(f"module 'sopguard' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "CHECKS_VERSION",
    "CONFIG_CACHE_VERSION",
    "ENVELOPE_PROMPT",
    "ENVELOPE_REPAIR_PROMPT",
    "Agent",
    "Answer",
    "AnswerChecker",
    "AnswerPolicy",
    "ApiKey",
    "Case",
    "Chatbot",
    "CheckedAnswer",
    "CircuitBreaker",
    "Claim",
    "ConfigService",
    "ConflictError",
    "Control",
    "ControlDenied",
    "ControlError",
    "ControlServer",
    "ControlSteered",
    "Controls",
    "Decision",
    "DecisionError",
    "Diff",
    "Draft",
    "EmptyReplyError",
    "EmptyResponseGuardSettings",
    "Envelope",
    "EnvelopeError",
    "Estimate",
    "Evaluation",
    "Finding",
    "Firing",
    "Grounding",
    "GroundingSettings",
    "Health",
    "InputError",
    "McpServer",
    "Meter",
    "ModelClient",
    "ModelSettings",
    "NewerStoreError",
    "NotFoundError",
    "OutageError",
    "Page",
    "ProviderError",
    "RawConfig",
    "RefusalError",
    "RejectedError",
    "Reply",
    "Result",
    "RunError",
    "Schedule",
    "Scope",
    "ScriptedModel",
    "Settings",
    "Settled",
    "SopguardError",
    "Source",
    "SourcedConfig",
    "Step",
    "StoreError",
    "Timer",
    "Tool",
    "ToolCall",
    "ToolCallsLimitExceeded",
    "ToolContext",
    "ToolFailed",
    "ToolLimiter",
    "ToolPolicy",
    "ToolResult",
    "ToolRunner",
    "ToolSpec",
    "ToolsPolicy",
    "TruncatedError",
    "Turn",
    "UnusableReplyError",
    "Usage",
    "Version",
    "Warmed",
    "check_answer",
    "check_answer_async",
    "check_config",
    "control",
    "create_app",
    "diff_enhanced",
    "diff_result",
    "diff_versions",
    "enhance",
    "enhance_async",
    "enhance_many",
    "enhance_many_async",
    "envelope_retry_messages",
    "load_settings",
    "read_configs",
    "read_envelope",
    "repair_envelope",
    "verify_envelope_retry",
]
