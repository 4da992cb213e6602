"""The report of a grid, built from its stored records alone."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from candor.errors import Notice, names, warning
from candor.reporting import details
from candor.reporting.grid_summary import grid_opening
from candor.reporting.page import Page, Section
from candor.reporting.records import RESULT, Record
from candor.reporting.results import MethodResult, ReportOptions, gather_results, group
from candor.reporting.summary import counted
from candor.reporting.sweeps import Manifest
from candor.reporting.table import Table
from candor.reporting.tasks import TASK_REPORTS
from candor.reporting.terminal import out, print_opening, print_table, say, warn
from candor.runtime.files import write_text
from candor.runtime.ownership import Outputs


def write_report(
    folder: Path, options: ReportOptions, *, doubts: Callable[[Sequence[Record]], list[str]] = lambda records: []
) -> Page:
    """`doubts` says what else may be wrong with the records, such as that their code has changed."""
    manifest = Manifest.read(folder)
    records, problems = manifest.records(folder)
    options.check_metrics([record.config for record in records])
    results = gather_results(records, options)
    problems += [*doubts(records), *_problems(results, options)]
    if guessing := [f"{result.method} on {result.dataset}" for result in results if _is_guessing(result)]:
        problems.insert(0, f"These did no better than chance in most of their runs: {names(guessing)}.")
    versions = records[-1].versions.items()
    packages = [f"{name} {version}" for name, version in versions if name != "code" and not name.startswith("metrics.")]
    page = Page(
        title=manifest.title,
        opening=grid_opening(results, options, is_finished=len(records) == len(manifest.jobs)),
        lead=[manifest.description, *(warning("{text}", text=text) for text in problems)],
        sections=list(_sections(results, manifest, options)),
        footer=f"This sweep has {counted(len(records), 'finished job')}. results.csv has each method's figures, and "
        f"splits.csv those of each seed and fold. The versions are {', '.join(packages)}.",
        files={name: name for name in ("results.csv", "splits.csv")},
        has_loose_parts=True,
    )
    with Outputs(folder, "report", tell=warn).replacing() as staging:
        if not (folder / RESULT).exists():  # a single run keeps its own page
            page.write(staging)
        page.write_parts(staging)
        write_text(staging / "splits.csv", details.splits_csv(results))
        write_text(staging / "results.csv", details.results_csv(results, options))
    return page


def print_report(page: Page, folder: Path) -> None:
    for table in page.parts(Table):
        if not table.name.endswith("_metrics"):
            print_table(table)
    out.print()
    say(filter(None, page.lead))
    if page.opening:
        print_opening(page.opening)
    out.print(f"\nThe report is {folder / 'report.html'}, with tables/ and figures/ beside it.")


def _problems(results: Sequence[MethodResult], options: ReportOptions) -> Iterator[str]:
    metrics = {task: options.table_metric(same) for task, same in group(results, lambda result: result.task).items()}

    def those(is_affected: Callable[[MethodResult], object]) -> str:
        affected = (f"{result.records[0].method} on {result.stored[0]}" for result in filter(is_affected, results))
        return names(list(dict.fromkeys(affected)))

    def lacks_metric(result: MethodResult) -> bool:
        return (metric := metrics[result.task]) is not None and len(result.test(metric)) < len(result.chosen)

    if mixed := those(_mixes_code):
        yield f"Jobs that differ only in their seed come from different versions of the code: {mixed}."
    if unchosen := those(lambda result: result.lacks_validation):
        yield Notice(
            "Nothing could choose among the settings of {unchosen}, for want of a validation figure, so each has a "
            "row of its own. To pick the best row would overstate it. They need `dataset.validation_share=0.1`, and a "
            "metric to select by that is defined on those rows.",
            unchosen=unchosen,
        )
    if lacking := those(lacks_metric):
        yield f"The table's metric is missing from some or all splits of {lacking}."
    if options.metric and not options.table_metric(results):
        yield f"No job has a value of {options.metric}, so the table shows its usual metric."


def _mixes_code(result: MethodResult) -> bool:
    return any(len({split.record.versions["code"] for split in same}) > 1 for same in result.tried.values())


def _is_guessing(result: MethodResult) -> bool:
    """Whether most of its runs are no better than chance. `majority` is left out, since it is chance itself."""
    at_chance = sum(not chance["is_above"] for chance in result.chances)
    return result.method != "majority" and 2 * at_chance > len(result.chances)


def _sections(results: Sequence[MethodResult], manifest: Manifest, options: ReportOptions) -> Iterator[Section]:
    for task, report in TASK_REPORTS.items():
        if same_task := [result for result in results if result.task == task]:
            not_run = [dataset for dataset in manifest.missing if manifest.missing[dataset] == task]
            yield from report.grid_sections(same_task, options, not_run)
