"""A Weights & Biases workspace for the runs that Candor logs."""

from typing import Any

from candor.errors import CandorError


def dashboard(*, entity: str, project: str) -> Any:
    """Call `save()` on the result to create it on the server."""
    try:
        import wandb_workspaces.reports.v2 as panels
        import wandb_workspaces.workspaces as workspaces
    except ImportError as error:
        raise CandorError("The dashboard needs an extra. In Candor's folder: pip install '.[dashboard]'") from error

    with_spread: dict[str, Any] = {"groupby_aggfunc": "mean", "groupby_rangefunc": "stddev"}

    def bars(*metrics: str) -> list[Any]:
        return [panels.BarPlot(title=f"test/{name}", metrics=[f"test/{name}"], **with_spread) for name in metrics]

    def curves(*keys: str) -> list[Any]:
        return [panels.LinePlot(title=f"{key}, first fit", x="epoch", y=[key], **with_spread) for key in keys]

    sections = {
        "Which method wins, and by how much?": [
            panels.WeavePanelSummaryTable(table_name="tables/results"),
            *bars("accuracy", "aupr"),
        ],
        "Is it still training?": [
            panels.BarPlot(title="Share of fits done", metrics=["progress"], range_x=(0, 1)),
            *curves("train/loss", "val/loss", "val/covering_rate", "val/aupr", "pretrain/loss"),
            panels.LinePlot(title="Training loss of every fold and stage", metric_regex="^train/.+/loss$"),
        ],
        "Partial labels": bars("balanced_accuracy", "covering_rate", "cc_risk"),
        "Links": [
            *bars("ece", "brier", "mrr"),
            panels.ScatterPlot(title="Ranking against calibration", x="test/aupr", y="test/ece"),
            panels.MediaBrowser(media_keys=["test/reliability"]),
        ],
    }
    groups: list[Any] = [workspaces.Config(key) for key in ("dataset.name", "method.name", "setting")]
    return workspaces.Workspace(
        name="Candor",
        entity=entity,
        project=project,
        sections=[workspaces.Section(name=name, panels=sections[name], is_open=True) for name in sections],
        runset_settings=workspaces.RunsetSettings(groupby=groups),
    )
