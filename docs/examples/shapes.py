"""Draws the made-up pictures of the tutorial, with their table: `python docs/examples/shapes.py FOLDER`."""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"circle": (200, 60, 50), "square": (50, 90, 190), "triangle": (60, 150, 70), "hexagon": (220, 170, 40)}
CORNERS = {"circle": 60, "square": 4, "triangle": 3, "hexagon": 6}


def draw(folder: Path) -> None:
    rng, rows = np.random.default_rng(0), []
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    for number in range(125):
        shape, *others = map(str, rng.permutation(list(COLOURS)))
        picture = Image.new("RGB", (96, 96), "white")
        place = (*rng.uniform(40, 56, 2).tolist(), rng.uniform(28, 38))
        colour = tuple((COLOURS[shape] + rng.integers(-30, 30, 3)).tolist())
        ImageDraw.Draw(picture).regular_polygon(place, CORNERS[shape], rotation=rng.uniform(0, 360), fill=colour)
        picture.save(folder / (name := f"pictures/{number:03}.png"))
        rows.append([name, "|".join(sorted([shape, *others[: rng.integers(3)]]))])
    tables = {"shapes.csv": [["file", "candidates"], *rows[:120]], "new.csv": [["file"], *(r[:1] for r in rows[120:])]}
    for name, table in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
