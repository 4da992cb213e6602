"""Runs three tutorials and puts pictures of their reports in docs/figures: `python docs/examples/screenshots.py`.

It needs playwright, and chromium or google-chrome on the PATH.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

EXAMPLES = Path(__file__).parent
FIGURES = EXAMPLES.parent / "figures"
WIDTH = 1100
RUNS = {
    "labels": "dataset=table dataset.path=birds.csv dataset.candidates=species dataset.id=clip "
    "dataset.checked=checked_birds.csv",
    "links": "dataset=edges dataset.path=interactions.csv dataset.nodes=proteins.csv shortlist.size=200",
    "forecast": "dataset=edges dataset.path=messages.csv dataset.time=sent dataset.horizon=14d dataset.directed=true "
    "shortlist.size=200",
}


def train(folder: Path) -> None:
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    for name, options in RUNS.items():
        command = [sys.executable, "-m", "candor.train", *options.split(), "wandb.mode=disabled"]
        subprocess.run([*command, f"hydra.run.dir={name}"], cwd=folder, check=True)


def photograph(folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})

        def down_to_third_row(name: str) -> None:
            row = page.locator(".listing tbody tr").nth(2)
            bottom = row.evaluate("row => row.getBoundingClientRect().bottom + scrollY")
            clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom}
            page.screenshot(path=FIGURES / name, full_page=True, clip=clip)

        page.goto((folder / "labels/report.html").as_uri())
        down_to_third_row("tutorial_labels.png")

        page.goto((folder / "links/report.html").as_uri())
        node = page.locator(".listing td").first.inner_text()
        page.get_by_label("Look up a node").fill(node)
        expect(page.get_by_role("status")).to_contain_text(node)
        down_to_third_row("tutorial_links.png")

        page.goto((folder / "forecast/report.html").as_uri())
        page.locator("section", has=page.locator(".plot")).screenshot(path=FIGURES / "tutorial_backtest.png")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        train(Path(scratch))
        photograph(Path(scratch))
