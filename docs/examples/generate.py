"""Writes the tutorials' example files, which are made up: `python docs/examples/generate.py`."""

import csv
from pathlib import Path

import numpy as np

from candor.datamodules.links.datamodule import PlantedDataModule
from candor.readers.partial_labels.candidate_sets import Flip

HERE = Path(__file__).parent


def write(name: str, header: list[str], rows: list[list[object]]) -> None:
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def birds(rng: np.random.Generator) -> None:
    species = np.array(["finch", "robin", "sparrow", "thrush", "wren"])
    voices = np.array([[4.4, 1.9, 13], [3.4, 2.6, 7], [4.0, 0.9, 6], [2.6, 1.6, 4], [5.6, 4.2, 16]])
    habitats = ["hedge", "garden", "garden", "wood", "wood"]
    truth = rng.integers(5, size=240)
    rows, checked = [], []
    for number, (bird, heard) in enumerate(zip(truth, Flip(q=0.25)(truth, classes=5, seed=0), strict=True), start=1):
        pitch, length, notes = voices[bird] * rng.lognormal(0, [0.13, 0.35, 0.35])
        habitat = habitats[bird] if rng.random() < 0.6 else rng.choice(habitats)
        length_text = "" if rng.random() < 0.05 else f"{length:.1f}"
        rows.append([f"{number:03}", f"{pitch:.2f}", length_text, round(notes), habitat, "|".join(species[heard])])
        checked.append([f"{number:03}", species[bird]])
    write("birds.csv", ["clip", "pitch_khz", "length_s", "notes", "habitat", "species"], rows[:230])
    write("new_birds.csv", ["clip", "pitch_khz", "length_s", "notes", "habitat"], [row[:-1] for row in rows[230:]])
    write("checked_birds.csv", ["id", "label"], [checked[row] for row in np.sort(rng.permutation(230)[:100])])


def proteins(rng: np.random.Generator) -> None:
    graph = PlantedDataModule(nodes=200, edges=800, communities=10, features=0).graph
    places = ["nucleus", "membrane", "cytoplasm", "mitochondrion", "ribosome"]
    write("interactions.csv", ["source", "target"], [[f"P{u:03}", f"P{v:03}"] for u, v in graph.edges])
    nodes = [[f"P{n:03}", places[n // 20 % 5] if rng.random() < 0.8 else rng.choice(places)] for n in range(200)]
    write("proteins.csv", ["id", "location"], nodes)
    write("pairs.csv", ["source", "target"], [["P032", "P039"], ["P001", "P150"], ["P042", "P055"]])


if __name__ == "__main__":
    birds(np.random.default_rng(0))
    proteins(np.random.default_rng(0))
