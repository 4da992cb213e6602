"""A method for testing grids: it logs each fit, and waits or fails on request."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from candor.lightning_modules.partial_labels.method import DeepPartialLabels


@dataclass(frozen=True, kw_only=True)
class Scripted:
    job: int
    raises: int = -1
    dies: int = -1

    def fit(self, rows, context):
        with Path("fits.log").open("a") as log:
            log.write(f"{self.job}\n")
        while self.job >= 2 and Path("hold").exists():
            time.sleep(0.02)
        if self.job == self.raises:
            raise ZeroDivisionError("scripted")
        if self.job == self.dies:
            os.kill(os.getpid(), signal.SIGKILL)
        return DeepPartialLabels(trainer={"max_epochs": 1}).fit(rows, context)
