"""Draws the output of `townsfolk bench walking --json`: plot_walking.py FIGURES.json PICTURE.png"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def main(figures: Path, picture: Path) -> None:
    walking = json.loads(figures.read_text())
    figure, (corner, speed, flow) = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")

    for track in walking["corner"]["tracks"]:
        corner.plot(*zip(*track, strict=True), linewidth=0.6)
    corner.plot([10, 10, 0, 0, 12, 12], [12, 2, 2, 0, 0, 12], color="black")
    corner.set(title="Twenty round a corner", aspect="equal", xlim=(-1, 13), ylim=(-1, 12))

    densities = [row["density"] for row in walking["speeds"]]
    weidmann = [row["weidmann"] for row in walking["speeds"]]
    speed.errorbar(densities, weidmann, 0.25, color="grey", label="Weidmann, ± 0.25")
    speed.plot(densities, [row["speed"] for row in walking["speeds"]], "o-", label="Townsfolk")
    speed.set(title="Speed in a corridor", xlabel="people per m²", ylabel="m/s", ylim=(0, 1.6))
    speed.legend()

    widths = [row["width"] for row in walking["flows"]]
    people = [row["people_per_metre_second"] * row["width"] for row in walking["flows"]]
    low, high = ([rate * width for width in widths] for rate in (1.6, 2.0))
    flow.fill_between(widths, low, high, color="lightgrey", label="Seyfried's range")
    flow.plot(widths, people, "o-", label="Townsfolk")
    flow.set(title="Flow through a bottleneck", xlabel="width, m", ylabel="people/s", ylim=(0, 2.5))
    flow.legend()
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
