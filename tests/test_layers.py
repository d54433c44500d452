"""Each part of the package imports only what stands before it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "src" / "fewlabel"
SHARED = ["__init__", "arrays", "intervals", "errors", "params", "files", "labels", "seeding"]
LAYERS = [
    *SHARED,
    *["reading", "courses", "data", "trees", "methods", "generators", "recipe", "evaluation", "model", "lists"],
    *["charts", "tracking", "experiment", "report", "api", "config", "cli", "__main__"],
]
ONLY_IN = {"mlflow": "tracking", "hydra": "config", "omegaconf": "config", "sdv": "generators"}
FILES = [file for file in sorted(PACKAGE.rglob("*.py")) if file != PACKAGE / "__init__.py"]


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_no_import_runs_backwards(layer):
    allowed = [*LAYERS[: LAYERS.index(layer) + 1], "__version__"]
    for file in FILES:
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert own in LAYERS
        for library, *inside in imports(ast.parse(file.read_text(encoding="utf-8"))) if own == layer else []:
            assert ONLY_IN.get(library, layer) == layer, f"{file} imports {library}"
            assert library != "fewlabel" or not inside or inside[0] in allowed, f"{file} imports {inside[0]}"


def test_torch_is_imported_only_when_it_is_used():
    script = "import sys; from fewlabel import api, FixMatch, MeanTeacher; FixMatch(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_only_the_command_line_prints():
    for file in FILES:
        names = {
            node.id for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))) if isinstance(node, ast.Name)
        }
        assert "print" not in names or file.parent.name == "cli", file
