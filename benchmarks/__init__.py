"""Times plaintree beside its peers. Run `python -m benchmarks --help`."""

import sys
from pathlib import Path

# The tests' readers of the corpus and the field tables. Other packages install a `tests` of their own.
sys.path.append(str(Path(__file__).parent.parent / "tests"))
