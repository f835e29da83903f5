"""How the package is put together, beyond the layers that import-linter holds."""

import ast
import re
import subprocess
import sys

import networkx
from helpers import PROJECT

SOURCES = {
    ".".join(path.relative_to(PROJECT).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in (PROJECT / "takamatsu").rglob("*.py")
}


def test_only_jit_knows_the_insides_of_numba_and_llvmlite():
    insides = re.compile(r"llvmlite|numba\.(core|extending|config)|py_func|_nrt=True")
    found = {name for name, source in SOURCES.items() if insides.search(source)}
    assert found and all(name.startswith("takamatsu.engine.jit.") for name in found)


def test_no_modules_import_each_other_in_a_circle():
    graph = networkx.DiGraph()
    for name, source in SOURCES.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom):
                targets = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
                graph.add_edges_from((name, target) for target in targets if target in SOURCES)
    assert graph.number_of_edges() > 300 and list(networkx.simple_cycles(graph)) == []


def test_the_parent_of_a_tournament_never_imports_numba():
    script = """if True:
        import sys
        from takamatsu.cli.group import cli
        cli(["tournament", "--games", "4"], standalone_mode=False)
        sys.exit("numba" in sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
