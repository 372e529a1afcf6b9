"""What to train."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from morpholens.core.models import DEFAULT_ARCHITECTURE
from morpholens.core.models.run_folder import RunFolder

RECIPES = ("fast", "paper")
MAX_SEEDS = 1000


@dataclass(frozen=True)
class Settings:
    """The options of `morpholens train`. `config` overrides the architecture's sizes. `base` is what to fine-tune."""

    architecture: str = DEFAULT_ARCHITECTURE
    recipe: str = "fast"
    seeds: int = 1
    seed: int = 1
    epochs: int | None = None
    keep_epochs: bool = False
    vectors: str | None = None
    config: dict[str, Any] | None = None
    folds: int | None = None
    device: str | None = None
    base: str | None = None

    @property
    def record(self) -> dict[str, Any]:
        """What `--resume` compares. A run may go on with another device."""
        return {name: value for name, value in asdict(self).items() if name not in ("device", "base")}

    def folder(self, out: Path) -> RunFolder:
        models = self.seeds * (self.folds or 1)
        return RunFolder(out, list(range(self.seed, self.seed + models)), self.folds or 0)
