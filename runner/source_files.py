"""A Python file as its top-level names, and what each of them uses. Nothing is imported or run."""

import ast
import functools
import hashlib
import re
import symtable
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from typing import Any

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOKS_UP_NAMES = re.compile(r"(globals|eval|exec|sys\.modules)(\.|$)|.*\.__subclasses__$")
_NO_MEANING = {"ctx", "kind", "type_comment"}


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    file: "SourceFile"
    rank: int  # among those whose order matters: the definitions of one name, or a file's effects

    @functools.cached_property
    def digest(self) -> str:
        """A hash that ignores comments, docstrings and layout."""
        return hashlib.sha256(repr([self.rank, _meaning(self.node)]).encode()).hexdigest()

    @functools.cached_property
    def uses(self) -> set[str]:
        """The full dotted names that it refers to. A module's name stands for all of that module."""
        module, inner, found = self.file.module, _imported(self.node, self.file.package), set()
        # In Candor's signatures a class is only a type. In a user's, it may be what an option is converted to.
        is_users = not module.startswith("candor.")
        outer = _outer_names(self.node) if is_users else None
        for name in _dotted_names(self.node, types=is_users):
            first, dot, rest = name.partition(".")
            found |= {origin + dot + rest for origin in inner.get(first, ())}
            if outer is None or first in outer:
                found.add(f"{module}.{name}")
            if is_users and _LOOKS_UP_NAMES.match(name):
                found.add(module)
        return found | (set(_imported_by_name(self.node)) if is_users else set())

    @property
    def given_to(self) -> set[str]:
        """What may enter it in a registry as the file is imported: its decorators, or the function that it calls."""
        value = getattr(self.node, "value", None)
        nodes = [*getattr(self.node, "decorator_list", ()), *([value] if isinstance(value, ast.Call) else [])]
        callees = (node.func if isinstance(node, ast.Call) else node for node in nodes)
        return {f"{self.file.module}.{name}" for node in callees for name in _dotted_names(node)}

    @property
    def bases(self) -> set[str]:
        return {
            f"{self.file.module}.{name}" for node in getattr(self.node, "bases", ()) for name in _dotted_names(node)
        }

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, ast.FunctionDef)

    @property
    def sees_subclasses(self) -> bool:
        methods = (getattr(node, "name", "") for node in getattr(self.node, "body", ()))
        return bool(getattr(self.node, "keywords", ())) or "__init_subclass__" in methods  # a metaclass is a keyword


class SourceFile:
    def __init__(self, module: str, source: bytes, *, is_package: bool) -> None:
        self.module = module
        self.package = module if is_package else module.rpartition(".")[0]
        self.definitions: dict[str, list[Statement]] = defaultdict(list)
        self.imports: dict[str, set[str]] = defaultdict(set)  # `*` has the modules that give all their names
        self.effects: list[Statement] = []  # whatever else an import of the file runs
        self.modules: set[str] = set()  # and what that may import
        for node in ast.parse(source).body:
            if not isinstance(node, _DEFINITIONS):
                self.modules |= {a.name for part in ast.walk(node) if type(part) is ast.Import for a in part.names}
                for name, origins in _imported(node, self.package).items():
                    self.imports[name] |= origins
                    self.modules |= origins
            if names := _defined(node):
                for name in names:
                    self.definitions[name].append(Statement(node, self, len(self.definitions[name])))
            elif not _is_inert(node):
                self.effects.append(Statement(node, self, len(self.effects)))


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    targets = [part for target in targets for part in (target.elts if isinstance(target, ast.Tuple) else [target])]
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return names if len(names) == len(targets) else []


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return not node.orelse and ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING")
    return isinstance(node, ast.Import | ast.ImportFrom) or _is_docstring(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _imported(statement: ast.stmt, package: str) -> dict[str, set[str]]:
    origins = defaultdict(set)
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                origins[alias.asname or top].add(alias.name if alias.asname else top)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                origins[alias.asname or alias.name].add(module if alias.name == "*" else f"{module}.{alias.name}")
    return origins


def _dotted_names(node: ast.AST, *, types: bool = True) -> Iterator[str]:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    children: Iterable[ast.AST] = ast.iter_child_nodes(node) if types or not isinstance(node, ast.arg) else ()
    if isinstance(node, ast.Name):
        yield ".".join([node.id, *reversed(parts)])
    elif not types and isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "isinstance":
        children = node.args[:1]  # to ask whether something is of a class runs none of its code
    for child in children:
        yield from _dotted_names(child, types=types)


def _outer_names(node: ast.stmt) -> set[str]:
    """The names in the statement that are not just a function's local variables."""
    scopes, names = [symtable.symtable(ast.unparse(node), "", "exec")], set()
    for scope in scopes:
        scopes += scope.get_children()
        is_function = isinstance(scope, symtable.Function)
        names |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() or not is_function}
    return names


def _imported_by_name(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if (
            isinstance(node, ast.Call)
            and node.args
            and ast.unparse(node.func).endswith(("import_module", "__import__"))
        ):
            name = getattr(node.args[0], "value", None)
            yield from [name] if isinstance(name, str) and not name.startswith(".") else []


def _meaning(node: Any) -> Any:
    """`ast.dump` keeps docstrings, and differs between Python's versions in the empty fields that it shows."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _meaning(value)) for name, value in ast.iter_fields(node) if name not in _NO_MEANING)
    return type(node).__name__, [(name, value) for name, value in fields if value is not None and value != []]
