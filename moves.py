"""Names that outlive a move of the code.

A class or function is stored and hashed under the path at which it was first released. `MOVED` leads from there to
where it is, for saved models, job hashes, `_target_`s and imports alike. To move code, add a line; never remove one.
"""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Packages, modules and single names, below `candor`. The longest match counts.
_MOVED = {
    "baselines.links.stack.StackModel": "baselines.links.linear_stack.StackModel",
    "baselines.links.stack.basis_of": "baselines.links.linear_stack.basis_of",
    "baselines.links.stack.heuristics": "baselines.links.linear_stack.heuristics",
    "datamodules.data_dir": "readers.data_dir",
    "datamodules.download": "readers.download",
    "datamodules.fingerprint": "readers.fingerprint",
    "datamodules.links.bipartite": "graphs.bipartite",
    "datamodules.links.content": "graphs.content",
    "datamodules.links.edge_lists": "readers.links.edge_lists",
    "datamodules.links.graph": "graphs.graph",
    "datamodules.links.graph_files": "readers.links.graph_files",
    "datamodules.links.node_tables": "readers.links.node_tables",
    "datamodules.links.objects": "readers.links.objects",
    "datamodules.links.pair_features": "graphs.pair_features",
    "datamodules.links.pair_files": "readers.links.pair_files",
    "datamodules.links.planetoid": "readers.links.planetoid",
    "datamodules.links.planted": "graphs.planted",
    "datamodules.links.profiles": "graphs.profiles",
    "datamodules.links.sparse_matrix": "graphs.sparse_matrix",
    "datamodules.links.split_files": "readers.links.split_files",
    "datamodules.links.splits.EdgeSplit": "graphs.graph.EdgeSplit",
    "datamodules.links.splits.count_non_edges": "graphs.non_edges.count_non_edges",
    "datamodules.links.splits.distinct_non_edges": "graphs.non_edges.distinct_non_edges",
    "datamodules.links.splits.nearby_non_edges": "graphs.non_edges.nearby_non_edges",
    "datamodules.links.splits.random_non_edges": "graphs.non_edges.random_non_edges",
    "datamodules.links.tensors": "graphs.tensors",
    "datamodules.matlab": "readers.matlab",
    "datamodules.partial_labels.candidate_sets": "readers.partial_labels.candidate_sets",
    "datamodules.partial_labels.candidate_text": "readers.partial_labels.candidate_text",
    "datamodules.partial_labels.matrices": "readers.partial_labels.matrices",
    "datamodules.partial_labels.rows": "readers.partial_labels.rows",
    "datamodules.partial_labels.scaling": "baselines.partial_labels.scaling",
    "datamodules.partial_labels.true_labels": "readers.partial_labels.true_labels",
    "datamodules.sheets": "readers.sheets",
    "datamodules.sources": "readers.sources",
    "lightning_modules.anchoring.Anchor": "networks.anchoring.Anchor",
    "lightning_modules.anchoring.AnchorSpec": "networks.anchoring.AnchorSpec",
    "lightning_modules.anchoring.attach": "networks.anchoring.attach",
    "lightning_modules.anchoring.find_anchor": "networks.anchoring.find_anchor",
    "lightning_modules.anchoring.passes": "networks.inference.passes",
    "lightning_modules.dropout": "networks.dropout",
    "lightning_modules.linear": "networks.linear",
    "lightning_modules.links.decoders": "networks.links.decoders",
    "lightning_modules.links.encoder_decoder": "networks.links.encoder_decoder",
    "lightning_modules.links.method.NetworkLinkModel": "models.scorers.NetworkLinkModel",
    "lightning_modules.links.ncn": "networks.links.ncn",
    "lightning_modules.links.plus.PairHead": "networks.links.plus.PairHead",
    "lightning_modules.links.plus.PlusNetwork": "networks.links.plus.PlusNetwork",
    "lightning_modules.links.plus.Propagation": "networks.links.plus.Propagation",
    "lightning_modules.links.sage": "networks.links.sage",
    "lightning_modules.links.sampling.DropoutModel": "models.scorers.DropoutModel",
    "lightning_modules.links.sampling.EnsembleModel": "models.scorers.EnsembleModel",
    "lightning_modules.partial_labels.method.NetworkClassifier": "models.classifiers.NetworkClassifier",
    "lightning_modules.partial_labels.mlp": "networks.mlp",
    "lightning_modules.saved_network": "models.saved_network",
    "lightning_modules.training.seeded": "networks.seeding.seeded",
    "models.links.shortlist_columns": "models.link_tables.shortlist_columns",
    "models.screening": "pipelines.links.screening",
    "models.shortlist.make_shortlist": "pipelines.links.shortlisting.make_shortlist",
    "pipelines.links.screening": "baselines.links.screening",
    "readers.links.graph_files.MOST_NODES": "readers.links.listing.MOST_NODES",
    "readers.links.node_tables.NodeEncoding": "readers.links.node_features.NodeEncoding",
    "readers.links.node_tables.encode_nodes": "readers.links.node_features.encode_nodes",
    "readers.partial_labels.true_labels.with_checked_labels": "readers.partial_labels.checks.with_checked_labels",
    "readers.sheets.cells.MOST_BYTES": "readers.user_file.MOST_BYTES",
    "readers.sheets.cells.require_file": "readers.user_file.require_file",
    "readers.sheets.features.LARGEST": "readers.sheets.limits.LARGEST",
    "readers.sheets.features.MOST_VALUES": "readers.sheets.limits.MOST_VALUES",
    "reporting.results.LOWER_IS_BETTER": "reporting.metric_names.LOWER_IS_BETTER",
    "reporting.statements.statements": "reporting.run_report.statements",
    "reporting.table.Caution": "errors.Caution",
    "reporting.terminal.print_summary": "reporting.run_report.print_summary",
    "reporting.terminal.summary_table": "reporting.run_report.summary_table",
    "runner.diagnosis": "pipelines.partial_labels.diagnosis",
    "runner.machine.limited_threads": "pipelines.threads.limited_threads",
    "runner.probes": "pipelines.partial_labels.probes",
    "runner.resolving": "pipelines.partial_labels.resolving",
    "runner.side_by_side": "pipelines.side_by_side",
    "runner.task.Outcome": "pipelines.pipeline.Outcome",
    "reporting.statements.label_statement": "reporting.label_statements.label_statement",
    "runner.task.Task": "pipelines.pipeline.Pipeline",
    "runner.task.prefixed": "pipelines.pipeline.prefixed",
    "runner.tracking.describe_mode": "runner.wandb_runs.describe_mode",
    "runner.tracking.wandb_mode": "runner.wandb_runs.wandb_mode",
}
MOVED = {f"candor.{old}": f"candor.{new}" for old, new in _MOVED.items()}
_CAME_FROM = {new: old for old, new in MOVED.items()}


def current_name(name: str) -> str:
    """Where the thing of that dotted name is."""
    return _follow(name, MOVED)


def stable_name(name: str) -> str:
    """Its name in stored files and hashes, whichever of its names is given."""
    return _follow(current_name(name), _CAME_FROM)


def stable_targets(config: Any) -> Any:
    """A copy of a plain config with each `_target_` under its stable name."""
    if isinstance(config, list):
        return list(map(stable_targets, config))
    if not isinstance(config, dict):
        return config
    return {key: stable_name(its) if key == "_target_" else stable_targets(its) for key, its in config.items()}


def as_first_released(method: dict[str, Any]) -> dict[str, Any]:
    """Without its second stage, a method is the one of version 0.2, whose jobs and models then serve."""
    kind = str(method.get("_target_"))
    if kind == "candor.lightning_modules.links.ranking.RankedLinks" and method.get("ranker", ...) is None:
        plain = {key: value for key, value in method.items() if key != "ranker"}
        return plain | {"_target_": "candor.lightning_modules.links.method.DeepLinks"}
    if kind == "candor.baselines.links.stack.HeuristicStack" and method.get("trees") == 0:
        return {key: value for key, value in method.items() if key not in ("trees", "rounds")}
    return method


def _follow(name: str, moves: Mapping[str, str]) -> str:
    place = name
    while place and place not in moves:
        place = place.rpartition(".")[0]
    return _follow(moves[place] + name[len(place) :], moves) if place else name


def moved_names(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module that names have moved out of."""

    def find(attribute: str) -> Any:
        if f"{module}.{attribute}" not in MOVED:
            raise AttributeError(f"module {module!r} has no attribute {attribute!r}")
        home, _, name = current_name(f"{module}.{attribute}").rpartition(".")
        return getattr(import_module(home), name)

    return find


class _MovedModules(MetaPathFinder, Loader):
    """Makes a module's old path a second name of the very same module."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith("candor.") and current_name(name) != name else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(current_name(module.__name__))


def keep_old_imports() -> None:
    """Each package that modules have moved out of calls this."""
    if not any(isinstance(finder, _MovedModules) for finder in sys.meta_path):
        sys.meta_path.insert(0, _MovedModules())
