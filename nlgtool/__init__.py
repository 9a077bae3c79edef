"""Turn records into text that says what the record says and nothing else.

Names are imported on first use, so that `import nlgtool` does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nlgtool.config import Hardware as Hardware
    from nlgtool.data.outputs import Audited as Audited
    from nlgtool.data.outputs import Finding as Finding
    from nlgtool.data.outputs import Output as Output
    from nlgtool.data.readers import ReadOptions as ReadOptions
    from nlgtool.data.readers import read_records as read_records
    from nlgtool.data.record import Fact as Fact
    from nlgtool.data.record import Record as Record
    from nlgtool.errors import UserError as UserError
    from nlgtool.observer import Observer as Observer
    from nlgtool.runtime.tuning import tune_process as tune_process
    from nlgtool.workflows.audit import audit as audit
    from nlgtool.workflows.audit import stream_audit as stream_audit
    from nlgtool.workflows.demo import demo as demo
    from nlgtool.workflows.draft import draft as draft
    from nlgtool.workflows.evaluate import evaluate as evaluate
    from nlgtool.workflows.finetune import finetune as finetune
    from nlgtool.workflows.generate import generate as generate
    from nlgtool.workflows.generator import Generator as Generator
    from nlgtool.workflows.load import load as load
    from nlgtool.workflows.perplexity import perplexity as perplexity
    from nlgtool.workflows.preprocess import preprocess as preprocess
    from nlgtool.workflows.ratings import export_ratings as export_ratings
    from nlgtool.workflows.ratings import score_ratings as score_ratings
    from nlgtool.workflows.sweep import sweep as sweep
    from nlgtool.workflows.train_lm import train_lm as train_lm
    from nlgtool.workflows.train_nlg import train_nlg as train_nlg

__version__ = "0.7.0"

_HOMES = {
    "Audited": "data.outputs",
    "Fact": "data.record",
    "Finding": "data.outputs",
    "Generator": "workflows.generator",
    "Hardware": "config",
    "Observer": "observer",
    "Output": "data.outputs",
    "ReadOptions": "data.readers",
    "Record": "data.record",
    "UserError": "errors",
    "audit": "workflows.audit",
    "demo": "workflows.demo",
    "draft": "workflows.draft",
    "evaluate": "workflows.evaluate",
    "export_ratings": "workflows.ratings",
    "finetune": "workflows.finetune",
    "generate": "workflows.generate",
    "load": "workflows.load",
    "perplexity": "workflows.perplexity",
    "preprocess": "workflows.preprocess",
    "read_records": "data.readers",
    "score_ratings": "workflows.ratings",
    "stream_audit": "workflows.audit",
    "sweep": "workflows.sweep",
    "train_lm": "workflows.train_lm",
    "train_nlg": "workflows.train_nlg",
    "tune_process": "runtime.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nlgtool' has no attribute '{name}'")
    return getattr(import_module(f"nlgtool.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
