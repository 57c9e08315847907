"""Times other simulators beside Townsfolk, in one run.

    versus.py TOWNSFOLK crowd PEOPLE            JuPedSim and DetourCrowd, beside `bench crowd`
    versus.py TOWNSFOLK traffic MAP VEHICLES    SUMO, beside `bench traffic`
    versus.py TOWNSFOLK jams MAP VEHICLES       SUMO's long stands, beside those of `bench roads`
    versus.py TOWNSFOLK routes OBJ QUERIES      Detour, beside `bench routes` on the same mesh

It needs `pip install jupedsim eclipse-sumo osmium`, a C++ compiler, and Debian's librecast-dev.
`routes` needs only the last two.
"""

import csv
import importlib
import itertools
import json
import math
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

# The simulated seconds of one step, in every simulator.
STEP = 0.1
# Simulated seconds of traffic before the timing starts.
WARM_UP = 30
# Simulated seconds of traffic that are timed.
SECONDS = 300
# SUMO's own default step, in seconds.
SUMO_STEP = 1.0
# The simulators take turns for this many rounds, so that noise on the machine affects both alike.
ROUNDS = 5
# Trips are offered at this many times the rate that would fill the roads in the warm-up.
SURPLUS = 2
# A vehicle that is slower than this stands, in metres a second.
STANDING = 0.3
# A stand of this many seconds is long, and a soak lasts for this many.
LONG_STAND = 180
SOAK = 3600
# The crowd has the same parameters as in `bench crowd`.
STEPS = 100
RADIUS = 0.25
SPEED = 1.34
DENSITY = 0.5
GOAL = 20.0
# The CPU seconds for which each side repeats the route queries in one round.
ROUTE_SECONDS = 1

# A person's starting x and y, and the x and y of the direction in which it walks.
Start = tuple[float, float, float, float]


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


def bench(program: str, *arguments: object) -> Any:
    command = [program, "bench", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command))


def sumo_town(extract: Path, trips: int, seconds: int, folder: Path) -> list[object]:
    """Returns the command that runs SUMO on a map, with random trips spread over some seconds."""
    home = Path(importlib.import_module("sumo").SUMO_HOME)
    xml, net, routes = (folder / f"{it}.xml" for it in ("osm", "net", "rou"))
    if extract.suffix == ".osm":
        xml = extract
    else:
        write_xml(extract, xml)
    run(
        *(home / "bin/netconvert", "--osm-files", xml, "-o", net, "--geometry.remove"),
        *("--junctions.join", "--tls.guess-signals", "--tls.join"),
        *("--tls.default-type", "actuated", "--keep-edges.by-vclass", "passenger"),
    )
    run(
        *(sys.executable, home / "tools/randomTrips.py", "-n", net, "-r", routes),
        *("-o", folder / "trips.xml", "-e", seconds, "-p", seconds / trips),
    )
    return [home / "bin/sumo", "-n", net, "-r", routes, "--no-step-log", "-W"]


def sumo(extract: Path, vehicles: int, folder: Path) -> Callable[[float], float]:
    """Returns a function that measures SUMO's vehicle updates per CPU second at a given step.

    A second run, of the warm-up alone, is subtracted.
    """
    command = sumo_town(extract, SURPLUS * vehicles, WARM_UP, folder)
    summary = folder / "summary.xml"

    def measure(end: int, step: float) -> tuple[float, int]:
        seconds = run(
            *(*command, "--step-length", step, "-e", end, "--max-num-vehicles", vehicles),
            # Write a summary once per simulated second, as often as `bench traffic` takes a frame.
            *("--summary", summary, "--summary-output.period", 1),
        )
        rows = ElementTree.parse(summary).getroot()
        return seconds, round(sum(int(row.attrib["running"]) for row in rows) / step)

    def rate(step: float) -> float:
        (lost, early), (seconds, updates) = measure(WARM_UP, step), measure(WARM_UP + SECONDS, step)
        print(f"SUMO had {(updates - early) * step / SECONDS:,.0f} vehicles on average.")
        return (updates - early) / (seconds - lost)

    return rate


def traffic(program: str, extract: Path, vehicles: int, folder: Path) -> None:
    rate, rounds, world = sumo(extract, vehicles, folder), [], folder / "world"
    run(program, "import", extract, "-o", world)
    for _ in range(ROUNDS):
        own = bench(program, "traffic", world, "--vehicles", vehicles, "--for", f"{SECONDS}s")
        ours, theirs = own["updates_per_cpu_second"], rate(STEP)
        print(f"Updates of {STEP} s per CPU second: Townsfolk {ours:,.0f}, SUMO {theirs:,.0f}.")
        rounds.append((ours / theirs, ours, theirs))
    leads, all_ours, all_theirs = zip(*rounds, strict=True)
    median, best = statistics.median(leads), max(all_ours) / max(all_theirs)
    print(f"Townsfolk is {median:.1f} times as fast, from {min(leads):.1f} to {max(leads):.1f}.")
    print(f"With each at its best, it is {best:.1f} times.")
    at_own_step = rate(SUMO_STEP)
    print("Vehicle-seconds per CPU second, each at its default step:")
    print(f"  Townsfolk, all near  {own['vehicle_seconds_per_cpu_second']:>12,.0f}")
    print(f"  SUMO                 {at_own_step * SUMO_STEP:>12,.0f}")
    print(f"With all far, Townsfolk has {own['far_updates_per_cpu_second'] * STEP:,.0f}.")


def stands_in(tracks: Path) -> tuple[list[int], int]:
    """Returns the seconds of each stand in SUMO's tracks, and the number of finished trips."""
    stands: list[int] = []
    stood: dict[str, int] = {}
    trips = 0
    for _, second in ElementTree.iterparse(tracks):
        if second.tag != "timestep":
            continue
        speeds = {it.attrib["id"]: float(it.attrib["speed"]) for it in second}
        trips += len(stood.keys() - speeds.keys())
        stands += [
            it for name, it in stood.items() if it and speeds.get(name, math.inf) >= STANDING
        ]
        stood = {
            name: stood.get(name, 0) + 1 if it < STANDING else 0 for name, it in speeds.items()
        }
        second.clear()
    return stands + [it for it in stood.values() if it], trips


def jams(program: str, extract: Path, vehicles: int, folder: Path) -> None:
    """Keeps the same number of vehicles on a map for an hour. SUMO may reroute, but not teleport."""
    tracks = folder / "tracks.xml"
    run(
        *sumo_town(extract, 30 * vehicles, SOAK // 2, folder),
        *("-e", SOAK, "--max-num-vehicles", vehicles, "--time-to-teleport", -1),
        *("--device.rerouting.probability", 1, "--device.rerouting.period", 60),
        *("--fcd-output", tracks, "--fcd-output.attributes", "speed"),
    )
    stands, trips = stands_in(tracks)
    long = sum(it >= LONG_STAND for it in stands)
    print(
        f"SUMO: {trips:,} trips, {long:,} long stands of {len(stands):,}, the longest {max(stands)} s."
    )
    own = bench(program, "roads", extract, "--vehicles", vehicles, "--people", 0)
    print(
        f"Townsfolk: {sum(own['trips']):,} trips, {own['long_stands']:,} long stands "
        f"of {own['stands']:,}, the longest {own['longest_stand']:.0f} s."
    )


def lattice(people: int) -> tuple[list[Start], float]:
    """Returns the crowd's starts, and the side of the square that holds it, in metres."""
    across, spacing, draws = math.ceil(math.sqrt(people)), DENSITY**-0.5, random.Random(1)

    def start(number: int) -> Start:
        x, y = (it * spacing + draws.uniform(-0.3, 0.3) + GOAL + 1 for it in divmod(number, across))
        return x, y, *draws.choice([(1, 0), (0, 1), (-1, 0), (0, -1)])

    return [start(number) for number in range(people)], across * spacing + 2 * (GOAL + 1)


def jupedsim(starts: list[Start], side: float) -> tuple[float, float]:
    """Runs JuPedSim. Returns its CPU seconds, and the total metres gained towards the goals."""
    jps = importlib.import_module("jupedsim")
    square = [(0, 0), (side, 0), (side, side), (0, side)]
    simulation = jps.Simulation(model=jps.CollisionFreeSpeedModel(), geometry=square, dt=STEP)
    stage = simulation.add_direct_steering_stage()
    journey = simulation.add_journey(jps.JourneyDescription([stage]))
    ids = []
    for x, y, east, north in starts:
        person = jps.CollisionFreeSpeedModelAgentParameters(
            position=(x, y), desired_speed=SPEED, radius=RADIUS, journey_id=journey, stage_id=stage
        )
        ids.append(simulation.add_agent(person))
        simulation.agent(ids[-1]).target = (x + east * GOAL, y + north * GOAL)
    began = time.process_time()
    simulation.iterate(STEPS)
    seconds, ends = time.process_time() - began, {it.id: it.position for it in simulation.agents()}
    return seconds, sum(
        (ends[id][0] - x) * east + (ends[id][1] - y) * north
        for id, (x, y, east, north) in zip(ids, starts, strict=True)
    )


def detour(starts: list[Start], side: float, folder: Path) -> tuple[float, float]:
    source, program = Path(__file__).with_name("detour_crowd.cpp"), folder / "detour_crowd"
    run("c++", "-O2", source, "-o", program, "-lDetourCrowd", "-lDetour")
    rows = [(len(starts), side, STEPS, STEP, RADIUS, SPEED, GOAL), *starts]
    text = "\n".join(" ".join(map(str, row)) for row in rows)
    seconds, metres = subprocess.check_output([program], input=text, text=True).split()
    return float(seconds), float(metres)


def crowd(program: str, people: int, folder: Path) -> None:
    starts, side = lattice(people)
    peers = {"JuPedSim": jupedsim(starts, side), "DetourCrowd": detour(starts, side, folder)}
    own = bench(program, "crowd", "--agents", people)
    ours = own["steps_per_cpu_second"]
    print("             steps per CPU second  progress, m/s  Townsfolk's lead")
    print(f"Townsfolk    {ours:>20,.0f} {own['progress']:>14.2f}")
    for name, (seconds, metres) in peers.items():
        rate, progress = people * STEPS / seconds, metres / people / (STEPS * STEP)
        print(f"{name:<12} {rate:>20,.0f} {progress:>14.2f} {ours / rate:>17.1f}")
    print(f"Townsfolk had at most {own['overlaps']} overlaps.")


def read_obj(level: Path) -> tuple[list[list[str]], list[list[int]]]:
    """Returns a level's vertices, and its faces as fans of triangles."""
    vertices: list[list[str]] = []
    triangles: list[list[int]] = []
    for line in level.read_text().splitlines():
        match line.split():
            case ["v", x, y, z, *_]:
                vertices.append([x, y, z])
            case ["f", *words]:
                numbers = [int(word.split("/")[0]) for word in words]
                first, *rest = [it - 1 if it > 0 else len(vertices) + it for it in numbers]
                triangles += [[first, *side] for side in itertools.pairwise(rest)]
    return vertices, triangles


def detour_routes(level: Path, queries: Path, mesh: Path) -> Callable[[], dict[str, float]]:
    """Returns a function that bakes a level with Recast into `mesh`, and times Detour on that."""
    source, program = Path(__file__).with_name("detour_routes.cpp"), mesh.with_name("detour_routes")
    run("c++", "-O2", source, "-o", program, "-lDetour", "-lRecast")
    # The queries have z up and y north, and the level has y up and z south.
    ends = [
        [row[f"x{end}"], row.get(f"z{end}", 0), -float(row[f"y{end}"])]
        for row in csv.DictReader(queries.read_text().splitlines())
        for end in (0, 1)
    ]
    lines = [str(ROUTE_SECONDS)]
    for rows in (*read_obj(level), ends):
        lines += [str(len(rows)), *(" ".join(map(str, row)) for row in rows)]

    def measure() -> dict[str, float]:
        output = subprocess.check_output([program, mesh], input="\n".join(lines), text=True)
        keys = ("routes_per_second", "found", "mean_metres")
        return dict(zip(keys, map(float, output.split()), strict=True))

    return measure


def routes(program: str, level: Path, queries: Path, folder: Path) -> None:
    mesh, same, own = folder / "mesh.obj", folder / "same", folder / "own"
    theirs = detour_routes(level, queries, mesh)
    theirs()
    run(program, "import", mesh, "--kind", "baked", "-o", same)
    run(program, "import", level, "-o", own)
    flags = ("--queries", queries, "--for", f"{ROUTE_SECONDS}s")
    rounds = [
        (theirs(), bench(program, "routes", same, *flags), bench(program, "routes", own, *flags))
        for _ in range(ROUNDS)
    ]
    print("                          routes per CPU second  found  mean metres  times Detour's")
    for at, name in enumerate(["Detour", "Townsfolk, the same mesh", "Townsfolk, its own bake"]):
        rate = statistics.median(it[at]["routes_per_second"] for it in rounds)
        lead = statistics.median(
            it[at]["routes_per_second"] / it[0]["routes_per_second"] for it in rounds
        )
        found, metres = rounds[0][at]["found"], rounds[0][at]["mean_metres"]
        print(f"{name:<25} {rate:>21,.0f} {found:>6.0f} {metres:>12.1f} {lead:>15.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case [townsfolk, "crowd", count] if count.isdigit():
                crowd(townsfolk, int(count), Path(scratch))
            case [townsfolk, "traffic", osm, count] if count.isdigit():
                traffic(townsfolk, Path(osm), int(count), Path(scratch))
            case [townsfolk, "jams", osm, count] if count.isdigit():
                jams(townsfolk, Path(osm), int(count), Path(scratch))
            case [townsfolk, "routes", obj, table]:
                routes(townsfolk, Path(obj), Path(table), Path(scratch))
            case _:
                sys.exit(__doc__)
