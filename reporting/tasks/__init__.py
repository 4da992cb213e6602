"""What each task adds to a report."""

from candor.reporting.tasks.links import LinkReport
from candor.reporting.tasks.partial_labels import PartialLabelReport
from candor.reporting.tasks.report import TaskReport

TASK_REPORTS: dict[str, TaskReport] = {"partial_labels": PartialLabelReport(), "links": LinkReport()}
