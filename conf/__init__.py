"""Hydra configuration: one YAML file for each choice, and the resolvers that they use."""

from itertools import count
from pathlib import Path, PurePath

from omegaconf import ListConfig, OmegaConf

from candor.conf.choices import choices_text
from candor.readers.data_dir import default_data_dir


def _fresh(folder: str) -> str:
    """Claims the folder, or one with a number after it, so that runs started in the same second stay apart."""
    for number in count(1):
        name = folder if number == 1 else f"{folder}_{number}"
        try:
            Path(name).mkdir(parents=True)
        except OSError:
            if Path(name).is_dir():
                continue
        break
    return name


def _inner_layers(layers: object) -> ListConfig:
    """Where E-ΔUQ v2 may anchor in an encoder that deep. A wrong depth is left for the network to refuse."""
    depth = max(layers, 2) if isinstance(layers, int) else 2
    return OmegaConf.create([f"encoder.convs.{layer}" for layer in range(1, depth)])


OmegaConf.register_new_resolver("inner_layers", _inner_layers, replace=True)
OmegaConf.register_new_resolver("fresh", _fresh, replace=True, use_cache=True)
OmegaConf.register_new_resolver("default_data_dir", lambda: str(default_data_dir()), replace=True)
OmegaConf.register_new_resolver("choices", choices_text, replace=True)
OmegaConf.register_new_resolver("list_size", lambda side, size: 10 if isinstance(side, str) else size, replace=True)
OmegaConf.register_new_resolver("stem", lambda path: PurePath(str(path)).name.partition(".")[0] or "data", replace=True)
