"""A classifier's configuration and weights, in Transformers' files but without importing it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def weight_and_bias(self, part: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        weight, bias = self.arrays[f"{part}.weight"], self.arrays[f"{part}.bias"]
        return weight.astype(np.float32), bias.astype(np.float32)

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(self.config, indent=2))
        save_file(self.arrays, folder / "model.safetensors", metadata={"format": "pt"})

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        config = json.loads((folder / "config.json").read_bytes())
        return cls(config, load_file(folder / "model.safetensors"))
