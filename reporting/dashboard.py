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

    def bars(*metrics: str) -> list[Any]:
        return [panels.BarPlot(title=f"test/{metric}", metrics=[f"test/{metric}"]) for metric in metrics]

    sections = {
        "Partial labels": bars("accuracy", "balanced_accuracy", "covering_rate", "cc_risk"),
        "Links": [
            *bars("aupr", "ece", "brier", "mrr"),
            panels.ScatterPlot(title="Ranking against calibration", x="test/aupr", y="test/ece"),
            panels.MediaBrowser(media_keys=["test/reliability"]),
        ],
        "Training": [
            panels.LinePlot(title=key, x="epoch", y=[key]) for key in ("train/loss", "train/val_aupr", "pretrain/loss")
        ],
    }
    return workspaces.Workspace(
        name="Candor",
        entity=entity,
        project=project,
        sections=[workspaces.Section(name=name, panels=its, is_open=True) for name, its in sections.items()],
        runset_settings=workspaces.RunsetSettings(groupby=[workspaces.Metric("Group")]),
    )
