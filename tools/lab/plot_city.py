"""Draws the output of `townsfolk bench city --json`: plot_city.py PICTURE.png FIGURES.json..."""

import json
import math
import sys
from pathlib import Path

import matplotlib.pyplot as plt

COLUMNS = 4
# Milliseconds between two ticks, at 30 a second.
REAL_TIME = 1000 / 30


def main(picture: Path, figures: list[Path]) -> None:
    runs = [run for path in figures for run in json.loads(path.read_text())["runs"]]
    runs = [run for run in runs if run["seconds_ms"]]
    rows = math.ceil(len(runs) / COLUMNS)
    figure = plt.figure(figsize=(11, 2 * rows + 0.5), layout="constrained")
    for number, run in enumerate(runs, start=1):
        panel = figure.add_subplot(rows, COLUMNS, number)
        median, longest = zip(*run["seconds_ms"], strict=True)
        panel.plot(longest, linewidth=0.8, color="tab:orange", label="longest tick")
        panel.plot(median, linewidth=0.8, color="tab:blue", label="median tick")
        panel.axhline(REAL_TIME, linewidth=0.8, color="grey", linestyle=":", label="real time")
        panel.set(title=run["name"], xmargin=0)
        panel.set_ylim(bottom=0)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    figure.supxlabel("simulated seconds")
    figure.supylabel("ms")
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(it) for it in sys.argv[2:]])
