"""The reference of options, as Markdown, from the files of conf/ and the classes that they name.

An option's meaning is the comment above it. Without one, it is what the docstring of its `_target_` says of that
argument, or else the comment beside it.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import yaml

from python_reference import ROOT, arguments, description, escaped

NOT_OPTIONS = re.compile(r"(defaults|hydra)\b.*|(dataset|method)\.(name|task)|.*\b_(target|partial)_")
TASKS = {"partial_labels": "Partial labels", "links": "Links"}
# A choice may set these files' options too, which mean the same there.
SHARED_FILES = ["config.yaml", "task/links.yaml", "trainer/default.yaml"]


class Setting(NamedTuple):
    key: str
    value: str
    above: str
    beside: str


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, path.read_text(encoding="utf-8")
        self.lines = self.text.splitlines()
        self.content = yaml.safe_load(self.text)
        self.settings = list(self._settings(yaml.compose(self.text), self._package()))

    @property
    def header(self) -> str:
        comments = takewhile(lambda line: line.startswith("#"), self.lines)
        return escaped("\n".join(line[2:] for line in comments if "@package" not in line))

    @property
    def parents(self) -> list[str]:
        """The choices of the same group that it starts from."""
        names = [name for name in self.content.get("defaults", []) if isinstance(name, str)]
        return [name for name in names if name != "_self_" and "/" not in name]

    @property
    def task(self) -> str | None:
        return self.content.get(self.path.parent.name, {}).get("task")

    def own_targets(self) -> dict[str, str]:
        """The class or function of each part that the file names, by the part's key."""
        named = [setting for setting in self.settings if setting.key.endswith("._target_")]
        return {setting.key.removesuffix("._target_"): setting.value for setting in named}

    def targets(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for parent in self.parents:
            found |= ConfigFile(self.path.with_stem(parent)).targets()
        return found | self.own_targets()

    def options(self) -> list[Setting]:
        """Less those that only pass on another option's value."""
        passed_on = [s for s in self.settings if s.value.startswith("${") and not s.above]
        return [s for s in self.settings if not NOT_OPTIONS.fullmatch(s.key) and s not in passed_on]

    def meaning(self, setting: Setting) -> str:
        if setting.above:
            return escaped(setting.above)
        part, _, name = setting.key.rpartition(".")
        target = self.targets().get(part, "")
        documented = arguments(resolve_name(target)).get(name) if target.startswith("candor.") else None
        return documented or escaped(_sentence(setting.beside))

    def _package(self) -> str:
        declared = re.match(r"# @package (\S+)", self.text)
        package = declared[1] if declared else self.path.parent.name
        return "" if package in ("_global_", "conf") else f"{package}."

    def _settings(self, mapping: yaml.MappingNode, prefix: str) -> Iterator[Setting]:
        for key, value in mapping.value:
            if isinstance(value, yaml.MappingNode) and value.value and key.value != "lr_of":
                yield from self._settings(value, f"{prefix}{key.value}.")
                continue
            line = key.start_mark.line
            written = self.text[value.start_mark.index : value.end_mark.index]
            yield Setting(prefix + key.value, written, self._above(line), self.lines[line].partition("  # ")[2])

    def _above(self, line: int) -> str:
        comments = list(takewhile(lambda text: text.lstrip().startswith("#"), reversed(self.lines[:line])))
        is_header = len(comments) == line
        return "" if is_header else " ".join(text.lstrip()[2:] for text in reversed(comments))


def options_in(path: Path) -> str:
    """An entry for each option, with a heading so that the site's search leads to it."""
    file = ConfigFile(path)
    parts = [file.header] if path.parent.name not in ("conf", "dataset") else []
    for setting in sorted(file.options(), key=lambda setting: not setting.key.startswith("dataset.")):
        meaning = file.meaning(setting) or _shared_meanings().get(setting.key, "")
        parts += [f"### `{setting.key}`", f"{meaning} {_default(setting.value)}"]
    return "\n\n".join(parts)


def choices_in(folder: Path) -> str:
    """A section for each file of a group, such as each method."""
    files = [ConfigFile(path) for path in sorted(folder.glob("*.yaml"))]
    if folder.name == "experiment":
        return "\n".join(map(_experiment, files))
    if not any(file.task for file in files):
        return "\n\n".join(_choice(file, "###") for file in files)
    parts = []
    for task, title in TASKS.items():
        own = [file for file in files if file.task == task and "???" not in file.text]  # not a user's own file
        parts += [f"### {title}", *(_choice(file, "####") for file in own)]
    return "\n\n".join(parts)


def _experiment(file: ConfigFile) -> str:
    about = f"{_sentence(file.content['title'])} {file.content.get('description', '').strip()}"
    return f"- `{file.path.stem}`: {escaped(about)}"


def _choice(file: ConfigFile, heading: str) -> str:
    parts = [f"{heading} {escaped(file.path.stem)}", file.header]
    parts += [f"It starts from the settings of [`{parent}`](#{parent})." for parent in file.parents]
    for part, target in file.own_targets().items():
        if part in ("method", "method.loss"):
            parts.append(f"{{py:obj}}`~{target}`: {description(resolve_name(target))}")
        elif part == "method.network":
            parts.append(f"The network is {{py:obj}}`~{target}`.")
    rows = [[f"`{s.key}`", _value(s), file.meaning(s) or _shared_meanings().get(s.key, "")] for s in file.options()]
    rows = [row for row in rows if row[2] or file.task]  # Lightning explains the rest of its own classes' arguments
    if rows:
        rows = [["Option", "Default", "Meaning"], ["---"] * 3, *rows]
        parts.append("\n".join(map(_table_row, rows)))
    return "\n\n".join(parts)


def _value(setting: Setting) -> str:
    return "" if setting.value.startswith("${") else f"`{setting.value}`"


def _table_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


@cache
def _shared_meanings() -> dict[str, str]:
    """The first sentence of each."""
    files = [ConfigFile(ROOT / "conf" / name) for name in SHARED_FILES]
    return {s.key: re.split(r"(?<=\.) ", file.meaning(s))[0] for file in files for s in file.options()}


def _default(value: str) -> str:
    if value == "???":
        return "It is required."
    return "" if value in ("null", "[]", "{}") or value.startswith("${") else f"The default is `{value}`."


def _sentence(text: str) -> str:
    """A comment or title with its capital and its full stop."""
    start = text[0].upper() if text[:1].isascii() and text else text[:1]
    return start + text[1:] + "." * (bool(text) and text[-1] not in ".?")
