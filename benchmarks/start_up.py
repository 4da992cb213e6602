"""`predict.py` on ten rows as a whole command, against a bare `import torch`."""

import tempfile
from functools import partial
from pathlib import Path

from measuring import in_turn, print_table, python

BIRDS = Path(__file__).absolute().parents[1] / "docs/examples/birds.csv"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "ten.csv").write_text("\n".join(BIRDS.read_text().splitlines()[:11]) + "\n")
        run = partial(python, cwd=Path(name))
        table = ["dataset=table", f"dataset.path={BIRDS}", "dataset.candidates=species", "dataset.folds=2"]
        run("-m", "candor.train", *table, "trainer.max_epochs=2", "hydra.run.dir=run")
        commands = {
            "`import torch`": partial(run, "-c", "import torch"),
            "`predict.py`": partial(run, "-m", "candor.predict", "model=run", "input=ten.csv"),
        }
        seconds = in_turn(commands, rounds=7)
    rows = [(name, f"{taken:.2f}", f"{taken / seconds['`import torch`']:.2f}") for name, taken in seconds.items()]
    print_table(["command", "seconds", "times `import torch`"], rows)
