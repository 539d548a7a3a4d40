"""Digests of data and code, so that stored results are reused only for the same inputs."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

OWN_PACKAGES = ("features", "neural", "baselines", "benchmark")
PROJECT_ROOT = Path(__file__).resolve().parent.parent
DISTRIBUTIONS = {"sklearn": "scikit-learn", "xgboost": "xgboost-cpu"}


def digest(*values: Any) -> str:
    """Digest JSON-like values; arrays and Series count as lists."""
    hasher = hashlib.sha256()
    for value in values:
        hasher.update(json.dumps(value, sort_keys=True, default=lambda v: v.tolist()).encode())
    return hasher.hexdigest()[:32]


def path_digest(path: Path) -> str:
    """Digest a file's content, or that of the files in a folder."""
    if path.is_dir():
        return digest({file.name: path_digest(file) for file in path.iterdir() if file.is_file()})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def module_digest(module: str) -> str:
    """Digest one of the project's modules with all that it imports, without importing it."""
    return source_digest(PROJECT_ROOT / f"{module.replace('.', '/')}.py")


def source_digest(source: Path, root: Path | None = None) -> str:
    """Digest a file, its transitive imports (ours or under `root`) and its libraries' versions."""
    syntax: dict[Path, str] = {}
    libraries: set[str] = set()
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path in syntax:
            continue
        syntax[path], imported = _parse(path.read_bytes())
        for level, name in imported:
            base = path.parents[level - 1] if level else root
            local = [*_project_files(name), *(_local_files(name, base) if base else ())]
            waiting += local
            if not local:
                libraries.add(name.partition(".")[0])
    return digest(sorted(syntax.values()), {name: _version(name) for name in libraries})


@cache
def _parse(source: bytes) -> tuple[str, list[tuple[int, str]]]:
    """Digest the syntax tree, so that comments and layout do not count, and list the imports."""
    tree = ast.parse(source)
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            imported += [(node.level, prefix + alias.name) for alias in node.names]
    return digest(ast.unparse(tree)), imported


def _project_files(name: str) -> Iterator[Path]:
    if name.partition(".")[0] in OWN_PACKAGES:
        yield from _local_files(name, PROJECT_ROOT)


def _local_files(name: str, base: Path) -> Iterator[Path]:
    for part in name.split("."):
        base = base / part
        yield from filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py"))


@cache
def _version(library: str) -> str | None:
    try:
        return version(DISTRIBUTIONS.get(library, library))
    except PackageNotFoundError:
        return None
