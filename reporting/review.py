"""review.html: one page on which a user checks rows, and from which they save their answers."""

import hashlib
import json
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from candor.reporting.csv_files import csv_text

_SAVED = "id", "candidates", "label", "sample", "row_key"  # the columns of the file that the page saves


def review_page(form: dict[str, list[str]], shown: list[dict[str, Any]], classes: list[str]) -> str:
    """The page's HTML.

    Args:
        form: The columns of to_check.csv. Its later rows are earlier answers, which the page only passes on.
        shown: For each of its first rows, the `classes`, `pictures` and `values` to show.
        classes: The names of all.
    """

    def cells(row: int, *columns: str) -> str:
        return _csv_line(*(form[column][row] for column in columns))

    asked = [
        entry
        | {"id": form["id"][row], "guess": form["guess"][row]}
        | {"before": cells(row, *_SAVED[:2]), "after": cells(row, *_SAVED[3:])}
        for row, entry in enumerate(shown)
    ]
    # A browser may keep one store for all local files.
    content = json.dumps([classes, [[row["id"], row["values"], row["pictures"]] for row in asked]])
    batch = {
        "rows": asked,
        "earlier": [cells(row, *_SAVED) for row in range(len(shown), len(form["id"]))],
        "classes": classes,
        "cells": list(map(_csv_line, classes)),
        "key": hashlib.sha256(content.encode()).hexdigest(),
    }
    template = (files("candor.reporting") / "review.html").read_text(encoding="utf-8")
    return Environment(autoescape=True).from_string(template).render(title=f"Check {len(asked)} rows", batch=batch)


def _csv_line(*cells: str) -> str:
    return csv_text([cells]).lstrip("\ufeff").removesuffix("\r\n")
