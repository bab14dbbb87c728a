"""Plugins import slow libraries late, and in threads that run at the same time."""

import ast

from tests.support.needs import ROOT


def late_imports(file):
    """The module that each import statement within a function names."""
    for function in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            for node in ast.walk(function):
                if isinstance(node, ast.ImportFrom):
                    yield node.module
                elif isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)


def test_a_library_is_imported_through_its_package():
    """`from a.b import c` locks `a.b` and then waits for `a`. That is a deadlock if another thread
    is importing `a`, which needs `a.b`. `from a import b` locks `a` first."""
    files = (ROOT / "plugins/karada_plugins").rglob("*.py")
    names = {name for file in files for name in late_imports(file)}
    assert "faster_whisper" in names
    assert {name for name in names if "." in name and not name.startswith("karada_")} == set()
