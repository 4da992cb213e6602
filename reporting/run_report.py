"""The report of one run. For a user's own file it is written for someone who knows neither paper."""

import csv
from collections import Counter
from collections.abc import Sequence

import numpy as np

from candor.reporting.chart import Chart, panels
from candor.reporting.page import Page, Section
from candor.reporting.records import Record
from candor.reporting.statements import statements
from candor.reporting.table import Caution, Table
from candor.reporting.terminal import summary_table

_ROWS_SHOWN = 15

Rows = list[dict[str, str]]


def run_report(record: Record) -> Page:
    read = [Caution(text) if caution else text for text, caution in record.findings.get("read", [])]
    sections = [Section("What was read", read)] if read else []
    if "temperature" in record.findings:
        title, sections = (
            f"Resolved labels for {record.dataset}",
            [*_label_sections(_read(record, "resolved.csv")), *sections],
        )
    elif read and "shortlist" in record.notes[0]:
        title, sections = (
            f"Links worth checking in {record.dataset}",
            [_link_section(_read(record, "links.csv")), *sections],
        )
    else:
        title = f"{record.method} on {record.dataset}"
    return Page(
        title=title,
        lead=statements(record),
        sections=[*sections, Section("For specialists", [summary_table(record)])],
        footer=f"Method {record.method}, seed {record.seed}, Candor {record.versions['candor']}.",
    )


def _label_sections(rows: Rows) -> list[Section]:
    rows = [row for row in rows if row["label"]]
    ambiguous = sorted((row for row in rows if row["runner_up"]), key=lambda row: float(row["probability"]))
    suspect = sorted((row for row in rows if row["suspect"] == "True"), key=lambda row: -float(row["suspicion"]))
    figure, [axes] = panels([""], width=5.5, height=2.6)
    axes.hist([float(row["probability"]) for row in ambiguous], bins=20, range=(0, 1), edgecolor="white")
    axes.set(xlabel="probability of the chosen label", ylabel="rows", xlim=(0, 1))
    counts = Counter(row["label"] for row in rows)
    by_class = [{"label": name, "rows": f"{count:,}"} for name, count in counts.most_common()]
    return [
        Section(
            "The labels",
            [
                f"resolved.csv gives a label to each of {len(rows):,} rows; {len(ambiguous):,} of them had more than "
                "one candidate. Each was chosen by a model that had not seen that row.",
                Chart(name="confidence", title="How sure the model is, where it had to choose", figure=figure),
                _table("Rows by resolved label", by_class, ["label", "rows"], 1),
            ],
        ),
        Section(
            "Rows to look at",
            [
                f"{len(suspect):,} rows are suspect: their true label is probably not among their candidates.",
                _table("Most suspect", suspect, ["id", "candidates", "suspicion"], 2),
                _table("Least sure", ambiguous, ["id", "label", "runner_up", "probability"], 3),
            ],
        ),
    ]


def _link_section(rows: Rows) -> Section:
    figure, [axes] = panels([""], width=5.5, height=2.6)
    axes.plot(np.cumsum([0, *(float(row["probability"]) for row in rows)]))
    axes.set(xlabel="pairs checked, from the top", ylabel="real links expected", xlim=(0, len(rows)), ylim=(0, None))
    caption = "Where the curve flattens, further checking pays little."
    return Section(
        "The shortlist",
        [
            "links.csv lists pairs that are not linked in your file, best first. Of ten pairs with a probability of "
            "0.3, expect three to be real. The evidence names neighbours that the two have in common.",
            _table("The top of the list", rows, ["source", "target", "evidence", "probability"], 3),
            Chart(name="effort", title="What checking will yield", figure=figure, caption=caption),
        ],
    )


def _table(title: str, rows: Rows, columns: Sequence[str], text_columns: int) -> Table | None:
    def shown(name: str, cell: str) -> str:
        return f"{min(float(cell), 0.99):.2f}" if name in ("probability", "suspicion") else cell

    table = Table(
        name="rows",
        title=title,
        header=[name.replace("_", " ") for name in columns],
        rows=[[shown(name, row[name]) for name in columns] for row in rows[:_ROWS_SHOWN]],
        caption=f"The first {_ROWS_SHOWN} of {len(rows):,}." if len(rows) > _ROWS_SHOWN else "",
        text_columns=text_columns,
    )
    return table if rows else None


def _read(record: Record, name: str) -> Rows:
    with (record.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
