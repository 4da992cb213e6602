"""What the server in warm.py does once, so that no command has to."""

from contextlib import suppress
from importlib import import_module

from candor.runner.imports import importing

MODULES = ["candor.runner.job", "candor.runner.launched", "candor.runner.predicting", "candor.runner.grid.sweep"]
MODULES += [
    "torch._dynamo",
    "sklearn.datasets",
    "matplotlib.backends.backend_pdf",
    "wandb.cli.cli",
    "torch_geometric.nn",
]

with importing():
    from hydra.core.plugins import Plugins

    from candor.runner.task import TASKS, pipeline_class
    from candor.runner.versions import versions

    for module in MODULES:
        with suppress(ImportError):  # the command that needs it will say so
            import_module(module)
    Plugins.instance()
    for task in TASKS:
        pipeline_class(task)
        versions({"dataset": {"task": task}})  # parses Candor's source
