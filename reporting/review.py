"""review.html: one page on which a person checks rows, and from which they save their answers."""

import hashlib
import json
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from candor.reporting.csv_files import csv_text


def review_page(rows: list[dict[str, Any]], classes: list[str], *, title: str) -> str:
    """A row with a `label` is an earlier answer, which the page only passes on."""

    def cells(*texts: str) -> str:
        return csv_text([texts]).lstrip("\ufeff").removesuffix("\r\n")

    asked = [
        {name: row[name] for name in ("id", "guess", "classes", "pictures", "values")}
        | {"before": cells(row["id"], row["candidates"]), "after": cells(row["sample"], row["row_key"])}
        for row in rows
        if not row["label"]
    ]
    saved = "id", "candidates", "label", "sample", "row_key"
    earlier = [cells(*(row[name] for name in saved)) for row in rows if row["label"]]
    batch = {"rows": asked, "earlier": earlier, "classes": classes, "cells": list(map(cells, classes))}
    # A browser may keep one store for all local files.
    key = hashlib.sha256(json.dumps([classes, [[row["id"], row["values"], row["pictures"]] for row in asked]]).encode())
    template = (files("candor.reporting") / "review.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True).from_string(template).render(title=title, batch=batch | {"key": key.hexdigest()})
    )
