"""Draws the output of `townsfolk run --census`: plot_day.py CENSUS.csv PICTURE.png"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt


def main(census: Path, picture: Path) -> None:
    hours: dict[str, float] = {}
    counts: dict[str, dict[str, dict[str, int]]] = {
        key: defaultdict(lambda: defaultdict(int)) for key in ("activity", "where")
    }
    with census.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            hour, minute, _ = map(int, row["clock"].split(":"))
            hours[row["time"]] = (int(row["day"]) - 1) * 24 + hour + minute / 60
            for key, bands in counts.items():
                bands[row[key]][row["time"]] += int(row["people"])

    figure, panels = plt.subplots(2, figsize=(10, 6), sharex=True, layout="constrained")
    ticks = range(int(min(hours.values())) + 1, int(max(hours.values())) + 1, 2)
    for panel, (key, bands) in zip(panels, counts.items(), strict=True):
        names = sorted(bands, key=lambda name: -sum(bands[name].values()))
        heights = [[bands[name][time] for time in hours] for name in names]
        panel.stackplot(list(hours.values()), heights, labels=names)
        panel.set(ylabel=f"people, by {key}", xmargin=0, ymargin=0)
        panel.set_xticks(ticks, [f"{tick % 24:02}:00" for tick in ticks])
        panel.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
