"""Run Python with `--default-treebank` for each treebank in a list that prepare.py wrote.

python with_defaults.py CORPUS/defaults.txt -m spacy_mlparse train ...
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    listed, *command = sys.argv[1:]
    options = (f"--default-treebank={name}" for name in Path(listed).read_text("utf-8").split())
    sys.exit(subprocess.call([sys.executable, *command, *options]))
