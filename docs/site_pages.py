"""A Sphinx extension that completes the pages: it adds the sidebar, and fills in the reference from the source."""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

from option_reference import choices_in, options_in
from python_reference import module_description, public_interface

ROOT = Path(__file__).parents[1]
# In the repository such a line links to the source. On the site, what the source says takes its place.
SOURCE_LINE = re.compile(r"^See \[`(.+)`\]\(\.\./\1\)\.$", re.MULTILINE)


def described(source: str) -> str:
    path = ROOT / source
    if path.is_dir():
        text = choices_in(path)
    elif path.suffix == ".yaml":
        text = options_in(path)
    else:
        text = module_description(path)
    return f"{text}\n\nSource: `{source}`"


def sidebar(readme: str) -> str:
    """A table of contents for each row of the README's table of pages."""
    rows = re.findall(r"^\| (.+?) \| (\[.+) \|$", readme.partition("## Documentation")[2], re.MULTILINE)
    parts = []
    for caption, links in rows:
        pages = "\n".join(re.findall(r"\]\((.+?)\.md\)", links))
        parts.append(f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```")
    return "\n\n".join(parts)


def complete(app: Sphinx, page: str, source: list[str]) -> None:
    text = SOURCE_LINE.sub(lambda line: described(line[1]), source[0])
    if page == "README":
        text += f"\n{sidebar(text)}\n"
    elif page == "docs/api":
        text = text.replace("\n## ", f"\n{public_interface()}\n\n## ", 1)
    source[0] = text


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", complete)
    app.connect("build-finished", add_front_page)
