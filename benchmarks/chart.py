"""Draws the chart of docs/benchmarks.md from that page's first table: `python -m benchmarks.chart`."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DOCS = Path(__file__).parent.parent / "docs"
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]  # For the first four peers; safe for colour blindness.

table = re.search(r"^(\|.*\n)+", (DOCS / "benchmarks.md").read_text(), re.MULTILINE)[0]
header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "plaintree"})
figure, axes = plt.subplots(figsize=(8, 5.5), layout="constrained")
for column, colour in enumerate(COLOURS, 1):
    texts = [row[column] for row in rows]
    ratios = [float(text.removesuffix("×")) for text in texts]
    bars = axes.barh(
        np.arange(len(rows)) + (column - 2.5) / 5, ratios, 0.19, color=colour, label=header[column]
    )
    axes.bar_label(bars, texts, padding=3, fontsize=8)
axes.set_yticks(range(len(rows)), [row[0] for row in rows])
axes.set(title="How many times as long each peer takes as plaintree", xticks=[])
axes.invert_yaxis()
axes.spines[["top", "right", "bottom"]].set_visible(False)
figure.legend(loc="outside lower center", ncols=len(COLOURS), frameon=False)
figure.savefig(DOCS / "images" / "speed.svg", metadata={"Date": None, "Creator": None})
