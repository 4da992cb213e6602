"""Reads a fixed edge split from files in HeaRT's layout."""

from pathlib import Path

import numpy as np

from candor.errors import CandorError, MissingDataError, Notice, refusal
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs

_LAYOUT = Notice(
    "`dataset.split_dir` should hold train_pos.txt, valid_pos.txt, valid_neg.txt, test_pos.txt and test_neg.txt, with "
    "two node numbers a line."
)


def read_split(folder: Path, graph: Graph) -> EdgeSplit:
    """`graph` supplies the nodes and their features; all edges come from the files."""
    if not folder.is_dir():
        raise MissingDataError(Notice("There is no folder {folder}. {layout}", folder=folder, layout=_LAYOUT))

    def read(name: str) -> np.ndarray:
        path = folder / name
        try:
            if path.suffix == ".npy":
                pairs = np.load(path, allow_pickle=False).astype(np.int64)
            else:
                lines = path.read_text(encoding="utf-8-sig").replace(",", " ").splitlines()
                pairs = np.loadtxt(lines, dtype=np.int64, ndmin=2)
        except (OSError, ValueError, EOFError) as error:
            raise refusal(
                "Cannot read {path} ({cause}). {layout}", path=path, cause=str(error), layout=_LAYOUT
            ) from error
        if graph.node_ids is not None:  # the files name nodes as the graph's own file does
            pairs = np.array([graph.numbers.get(str(node), -1) for node in pairs.ravel()]).reshape(pairs.shape)
        if not pairs.size or pairs.shape[-1] != 2 or not 0 <= pairs.min() <= pairs.max() < graph.num_nodes:
            raise CandorError(f"{path} should hold pairs of the graph's nodes, {graph.ids[0]} to {graph.ids[-1]}.")
        return pairs

    train = graph.with_edges(graph.edges[:0]).plus(read("train_pos.txt"))
    validation, test = (LabelledPairs(read(f"{part}_pos.txt"), read(f"{part}_neg.txt")) for part in ("valid", "test"))
    if leaked := train.has_edges(np.concatenate([validation.positives, test.positives])).sum():
        raise CandorError(f"{leaked} held-out edges in {folder} are also in train_pos.txt. Remove them from it.")
    if graph.with_edges(validation.positives).has_edges(test.positives).any():
        raise CandorError(f"valid_pos.txt and test_pos.txt in {folder} share an edge. Remove it from one.")
    hard = read("heart_test_samples.npy") if (folder / "heart_test_samples.npy").exists() else None
    if hard is not None and (hard.ndim != 3 or len(hard) != len(test.positives)):
        raise CandorError(f"heart_test_samples.npy in {folder} should have one row for each line of test_pos.txt.")
    return EdgeSplit(train=train, validation=validation, test=test, hard_negatives=hard)
