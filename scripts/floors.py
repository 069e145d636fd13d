"""Run the quick tests on the oldest versions that setup.cfg allows, in a new environment.

Arguments go to pytest, in place of the quick tests.
"""

import configparser
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENVIRONMENT = ROOT / ".venv-floors"
# Ray is left out: its floor is the version that all the tests run on.
EXTRAS = ("accurate", "serve", "transformers")
# Between them, these call every library.
QUICK_TESTS = [
    "tests/cli/test_commands.py",
    "tests/data",
    "tests/encoding",
    "tests/pipeline/test_encoders.py",
    "tests/pretrained",
    "tests/runtime",
    "tests/semantic/test_importers.py",
    "tests/semantic/test_schema.py",
    "tests/semantic/test_typed_forms.py",
    "tests/serving/test_routes.py",
    "tests/test_private_calls.py",
    "tests/test_stored_formats.py",
    "tests/training/test_spacy_commands.py",
    "tests/util",
]
# These take the version in constraints.txt. PyPI's builds of torch need gigabytes.
AS_USUAL = ("torch", "hypothesis", "pytest", "pytest-xdist")
TEST_TOOLS = ("onnx", "udtools")


def floors() -> list[str]:
    """Return the requirements of the package and of `EXTRAS`, each pinned to its floor."""
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    extras = setup["options.extras_require"]
    listed = "\n".join([setup["options"]["install_requires"], *(extras[name] for name in EXTRAS)])
    pinned = [re.sub(r">=([\d.]+).*", r"==\1", line) for line in listed.split("\n") if line]
    return [line for line in pinned if line.partition("==")[0] not in AS_USUAL]


def usual_versions() -> list[str]:
    """Return the lines of constraints.txt for `AS_USUAL`."""
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.partition("==")[0] in AS_USUAL]


def main(arguments: list[str]) -> int:
    venv.create(ENVIRONMENT, clear=True, with_pip=True)
    python = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    install = [python, "-m", "pip", "install", "--quiet", "-e", ROOT]
    installed = subprocess.run([*install, *floors(), *usual_versions(), *TEST_TOOLS])
    tests = [python, "-m", "pytest", *(arguments or QUICK_TESTS)]
    return installed.returncode or subprocess.run(tests, cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
