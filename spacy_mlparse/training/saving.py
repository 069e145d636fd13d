"""The best model and the checkpoint. A kill at any moment leaves both loadable."""

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from thinc.api import Model, Optimizer, get_current_ops, xp2torch

from ..nn.optimizers import TorchOptimizer
from ..pipeline.encoders import torch_modules
from ..pipeline.pipe import network_pipes
from ..runtime.storage import pack, unpack
from ..util.errors import located
from ..util.files import remove_partial_files, write_whole, writing

CHECKPOINT = "checkpoint.safetensors"
# There while the checkpoint may hold a better model than MODEL_BEST.
UNSAVED = ".unsaved"


@dataclass
class Run:
    """How far a run has come. `settings` is what a run that resumes it must share with it."""

    settings: dict[str, Any]
    step: int = 0
    seconds: float = 0.0
    best_score: float | None = None
    best_step: int = 0
    # The points of the learning curves: a step, and values by name.
    losses: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    scores: list[tuple[int, dict[str, float]]] = field(default_factory=list)


def save_pipeline(nlp: Language, path: Path, *, same_run: bool = False) -> None:
    """Write beside `path`, then move in.

    Swapping folders leaves a moment with no model, so files of one run, which fit one another,
    move in one by one.
    """
    staging, replaced = (path.with_name(f".{path.name}.{end}") for end in ("partial", "replaced"))
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            nlp.to_disk(staging)
            if same_run and path.exists():
                _move_files(staging, path)
                return
            if path.exists():
                shutil.rmtree(replaced, ignore_errors=True)
                path.rename(replaced)
            staging.rename(path)
            shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _move_files(source: Path, folder: Path) -> None:
    # The strings go first, as other files may refer to new ones.
    files = sorted(filter(Path.is_file, source.rglob("*")), key=lambda f: f.parent.name != "vocab")
    for file in files:
        target = folder / file.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)


def save_checkpoint(path: Path, nlp: Language, optimizer: Optimizer, run: Run) -> None:
    state = {
        "run": asdict(run),
        "performance": nlp.meta.get("performance", {}),
        "components": {n: p.to_bytes(exclude=["vocab"]) for n, p in _trainable(nlp).items()},
        "rules": {name: rule.state() for name, rule in _rules(nlp, optimizer).items()},
        "thinc": {name: _thinc_state(optimizer, key) for name, key in _thinc_keys(nlp).items()},
        "random": torch.get_rng_state(),
    }
    remove_partial_files(path)
    with write_whole(path) as stream:
        stream.write(pack("checkpoint", state))


def read_checkpoint(path: Path) -> dict[str, Any]:
    with located(str(path)):
        return unpack("checkpoint", path.read_bytes())


def restore_checkpoint(state: dict[str, Any], nlp: Language, optimizer: Optimizer) -> None:
    for name, pipe in _trainable(nlp).items():
        pipe.from_bytes(state["components"][name], exclude=["vocab"])
    for name, rule in _rules(nlp, optimizer).items():
        rule.load_state(state["rules"][name])
    for name, key in _thinc_keys(nlp).items():
        for table, value in state["thinc"][name].items():
            is_count = isinstance(value, int)
            getattr(optimizer, table)[key] = (
                value if is_count else get_current_ops().asarray(value.numpy())
            )
    for _ in range(state["run"]["step"]):
        optimizer.step_schedules()
    nlp.meta["performance"] = state["performance"]
    torch.set_rng_state(state["random"])


def _trainable(nlp: Language) -> dict[str, Any]:
    return {n: p for n, p in nlp.pipeline if isinstance(getattr(p, "model", None), Model)}


def _rules(nlp: Language, optimizer: Optimizer) -> dict[str, Any]:
    if not isinstance(optimizer, TorchOptimizer):
        return {}
    return {
        name: optimizer.rule_for(pipe.shim.network) for name, pipe in network_pipes(nlp).items()
    }


def _thinc_keys(nlp: Language) -> dict[str, tuple[int, str]]:
    """The keys under which a Thinc optimiser may keep moments, by names that outlast a process."""
    keys = {}
    for name, pipe in _trainable(nlp).items():
        for position, node in enumerate(pipe.model.walk()):
            keys.update({f"{name}.{position}.{p}": (node.id, p) for p in node.param_names})
            for shim, module in torch_modules(node):
                names = (p for p, _ in module.named_parameters())
                keys.update({f"{name}.{position}.{p}": (shim.id, p) for p in names})
    return keys


def _thinc_state(optimizer: Optimizer, key: tuple[int, str]) -> dict[str, Any]:
    tables = {
        name: getattr(optimizer, name) or {} for name in ("mom1", "mom2", "averages", "nr_update")
    }
    return {
        name: table[key] if name == "nr_update" else xp2torch(table[key])
        for name, table in tables.items()
        if key in table
    }
