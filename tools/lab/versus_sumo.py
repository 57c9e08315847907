"""Times SUMO beside `townsfolk bench traffic`: versus_sumo.py TOWNSFOLK MAP.osm.pbf VEHICLES

Both get the same map, number of vehicles and step. It needs `pip install eclipse-sumo osmium`.
"""

import importlib
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

STEP = 0.1
WARM_UP = 30
SECONDS = 300
# Trips are offered at this many times the rate that would fill the roads in the warm-up.
SURPLUS = 2


def run(*command: object) -> float:
    """Returns the CPU seconds that a command took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_xml(extract: Path, xml: Path) -> None:
    osmium = importlib.import_module("osmium")
    with osmium.SimpleWriter(str(xml)) as writer:
        for element in osmium.FileProcessor(str(extract)):
            writer.add(element)


def sumo_rate(extract: Path, vehicles: int, folder: Path) -> float:
    """Vehicle updates per CPU second. A second run, of the warm-up alone, is subtracted."""
    home = Path(importlib.import_module("sumo").SUMO_HOME)
    xml, net, routes, summary = (folder / f"{it}.xml" for it in ("osm", "net", "rou", "summary"))
    write_xml(extract, xml)
    run(
        *(home / "bin/netconvert", "--osm-files", xml, "-o", net, "--geometry.remove"),
        *("--junctions.join", "--tls.guess-signals", "--tls.join"),
        *("--keep-edges.by-vclass", "passenger"),
    )
    run(
        *(sys.executable, home / "tools/randomTrips.py", "-n", net, "-r", routes),
        *("-o", folder / "trips.xml", "-e", WARM_UP, "-p", WARM_UP / (SURPLUS * vehicles)),
    )

    def measure(end: int) -> tuple[float, int]:
        seconds = run(
            *(home / "bin/sumo", "-n", net, "-r", routes, "--step-length", STEP, "-e", end),
            *("--max-num-vehicles", vehicles, "--summary", summary, "--no-step-log", "-W"),
        )
        steps = ElementTree.parse(summary).getroot()
        return seconds, sum(int(step.attrib["running"]) for step in steps)

    (early_seconds, early), (seconds, updates) = measure(WARM_UP), measure(WARM_UP + SECONDS)
    print(f"SUMO had {(updates - early) * STEP / SECONDS:,.0f} vehicles on average.")
    return (updates - early) / (seconds - early_seconds)


def main(program: str, extract: Path, vehicles: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        theirs = sumo_rate(extract, vehicles, Path(folder))
    flags = ["--vehicles", str(vehicles), "--for", f"{SECONDS}s", "--json"]
    output = subprocess.check_output([program, "bench", "traffic", str(extract), *flags])
    ours = json.loads(output)["updates_per_cpu_second"]
    print(f"Updates per CPU second: Townsfolk {ours:,.0f}, SUMO {theirs:,.0f}.")
    print(f"Townsfolk is {ours / theirs:.1f} times as fast.")


if __name__ == "__main__":
    if len(sys.argv) != 4 or not sys.argv[3].isdigit():
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
