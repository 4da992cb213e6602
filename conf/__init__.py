"""Hydra configuration: one YAML file for each choice, and the resolvers that they use."""

from pathlib import PurePath

from omegaconf import OmegaConf

from candor.readers.data_dir import default_data_dir
from candor.runner.choices import choices_text

OmegaConf.register_new_resolver("default_data_dir", lambda: str(default_data_dir()), replace=True)
OmegaConf.register_new_resolver("choices", choices_text, replace=True)
OmegaConf.register_new_resolver("stem", lambda path: PurePath(str(path)).name.partition(".")[0] or "data", replace=True)
