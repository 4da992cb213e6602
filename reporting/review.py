"""review.html: one page on which a user checks rows, and from which they save their answers."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader

from candor.runtime.formulas import escaped

_SAVED = "id", "candidates", "label", "sample", "row_key"  # the columns of the file that the page saves


def review_page(
    form: dict[str, list[str]],
    shown: list[dict[str, Any]],
    *,
    places: list[int],
    classes: list[str],
    other_answers: list[str],
    name: str,
    table_hash: str,
) -> str:
    """The page's HTML.

    Args:
        form: The columns of to_check.csv. Its later rows are earlier answers, which the page only passes on.
        shown: For each of its first rows, the `classes`, `pictures` and `values` to show.
        places: Of each of its rows in the table.
        classes: The names of all.
        other_answers: How "Can't tell" and "None of these" are written.
        name: Of the data set.
        table_hash: The pages of one table share their answers, and a browser keeps them under this hash.
    """
    lines = [
        {"place": place, "line": [escaped(form[column][row]) for column in _SAVED]} for row, place in enumerate(places)
    ]
    asked = [
        entry | lines[row] | {"id": form["id"][row], "guess": form["guess"][row]} for row, entry in enumerate(shown)
    ]
    batch = {
        "columns": _SAVED,
        "rows": asked,
        "earlier": lines[len(asked) :],
        "classes": classes,
        "others": other_answers,
        "cells": [escaped(answer) for answer in (*classes, *other_answers)],
        "table": table_hash,
    }
    loader = FunctionLoader(lambda file: (files("candor.reporting") / file).read_text(encoding="utf-8"))
    return Environment(loader=loader, autoescape=True).get_template("review.html").render(name=name, batch=batch)
