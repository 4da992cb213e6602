"""The first import of the server that workers are forked from. Under the collector it would take far longer."""

from candor.runner.imports import importing

with importing():
    import pytorch_lightning  # noqa: F401

    import candor.runner.job  # noqa: F401
