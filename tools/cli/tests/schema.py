"""Holds `townsfolk schema` against `townsfolk check`, with a real JSON Schema validator.

Usage: schema.py PATH_TO_TOWNSFOLK

An editor validates each file on its own, so the schema must accept every file of a folder that
`check` accepts. Whatever the schema refuses, `check` must refuse too, and in a designer's words.
"""

import copy
import itertools
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator

Table = dict[str, Any]
KeyPath = tuple[str | int, ...]

DATA = Path(__file__).parents[3] / "content" / "data"
RUST_WORDS = re.compile(r"\b([iuf](8|16|32|64|size)|struct|enum|tuple|sequence|variant|untagged)\b")
ODD_VALUES: list[Any] = ["text", -1, 2.5, True, [], [1, 2], ["text"], [[1e6, 0]] * 3, {"odd": 1}]

# An item of every list, and a row of every table that has none among the defaults.
SAMPLE = """
way = [{ width = 4, points = [[0, 0], [60, 0]] }]
area = [{ outline = [[0, 0], [20, 0], [20, 20], [0, 20]] }]
solid = [{ vertices = [[0, 0, 3], [9, 0, 3], [0, -9, 3]], triangles = [[0, 1, 2]] }]
mesh = [{ vertices = [[0, 0], [9, 0], [0, -9]], triangles = [[0, 1, 2]] }]
obstacle = [{ height = 1, outline = [[5, 5], [6, 5], [6, 6]] }]
building = [{ name = "barn", height = 4, outline = [[30, 3], [40, 3], [40, 9]] }]
room = [{ name = "yard", outline = [[10, 10], [15, 10], [15, 15]] }]
link = [{ name = "stile", kind = "jump", from = [1, 1], to = [1, 3] }]
road = [{ name = "high", points = [[0, -20], [50, -20], [99, -20]] }]
lane = [{ name = "spur", points = [[0, -60], [50, -60]] }]
junction = [{ at = [50, -20] }]
turn = [{ at = [50, -20], from = "high", to = "high" }]
crossing = [{ at = [20, -20] }]
place = [{ name = "seat", kind = "bench", at = [3, 1] }]
person = [{ name = "ada", at = [8, 0], respawn = { delay = 5 } }]
schedule = [{ routine = "idler", id = "day", start = "0:00", end = "0:00", activity = "rest" }]

activity.fetch = { tag = "Task.Household.Water", task = { name = "go_to", to = "seat" } }
scenario.well = { tag = "Scenario.Chore.Well", cue = "draw", stay = [10, 30] }
behaviour.sit_down = { name = "go_to", to = "seat" }
bus_line.one = { stops = ["seat", "seat"] }
district.centre = { outline = [[0, 0], [20, 0], [20, 20]] }
exclusion.stage = { outline = [[0, 0], [2, 0], [2, 2]] }
restriction.works = { outline = [[0, 0], [2, 0], [2, 2]] }
zone.keep = { outline = [[0, 0], [2, 0], [2, 2]] }
"""


def townsfolk(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)


def inline(value: Any) -> str:
    """A value as TOML. JSON's numbers, booleans and strings are TOML's too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return json.dumps(value)


def check(files: list[Table]) -> list[Table]:
    """The errors of a world with these files, which are named `0.toml`, `1.toml` and so on."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "world.toml").touch()
        for number, table in enumerate(files):
            lines = (f"{key} = {inline(value)}\n" for key, value in table.items())
            Path(folder, f"{number}.toml").write_text("".join(lines))
        ran = townsfolk("check", folder, "--json")
    assert ran.returncode in (0, 1, 2), ran.stderr
    problems = map(json.loads, ran.stdout.splitlines())
    return [problem for problem in problems if problem["severity"] == "error"]


def sample_world() -> Table:
    world = tomllib.loads((DATA / "defaults.toml").read_text())
    for key, value in tomllib.loads(SAMPLE).items():
        world[key] = value | world.get(key, {}) if isinstance(value, dict) else value
    return world


def single_keys(table: Table) -> Iterator[Table]:
    """A table for each value in `table`, however deep, that holds that value alone."""
    for key, value in table.items():
        parts = single_keys(value) if isinstance(value, dict) and value else [value]
        yield from ({key: part} for part in parts)


def key_paths(schema: Table, value: Any) -> Iterator[KeyPath]:
    """Every key that the schema allows in `value`. Of a list or of named rows, it takes the first."""
    children: list[tuple[str | int, Table, Any]] = []
    if isinstance(value, list) and value and isinstance(schema.get("items"), dict):
        children = [(0, schema["items"], value[0])]
    elif isinstance(value, dict):
        row = schema.get("additionalProperties")
        if isinstance(row, dict) and "properties" in row:
            children = [(name, row, value[name]) for name in list(value)[:1]]
        else:
            keys = schema.get("properties", {})
            children = [(name, keys[name], value.get(name)) for name in keys]
    for key, part, child in children:
        yield (key,)
        yield from ((key, *path) for path in key_paths(part, child))


def with_value(world: Table, path: KeyPath, value: Any) -> Table:
    """The top-level table or list that `path` begins with, with `value` at that path."""
    file: Any = {path[0]: copy.deepcopy(world[str(path[0])])}
    parent = file
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return dict(file)


class SchemaAgreesWithCheck(unittest.TestCase):
    def setUp(self) -> None:
        self.schema = json.loads(townsfolk("schema").stdout)
        Draft7Validator.check_schema(self.schema)
        self.validator = Draft7Validator(self.schema)
        self.world = sample_world()

    def refusals(self, file: Table) -> list[str]:
        return [f"{e.json_path}: {e.message}" for e in self.validator.iter_errors(file)]

    def test_the_worlds_that_the_program_writes_and_bundles_are_valid(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            townsfolk("new", Path(folder, "starter")).check_returncode()
            townsfolk("new", Path(folder, "city"), "--grid", "2").check_returncode()
            for path in [*Path(folder).rglob("*.toml"), *DATA.glob("*.toml")]:
                self.assertEqual(self.refusals(tomllib.loads(path.read_text())), [], path)

    def test_every_key_may_stand_in_a_file_of_its_own(self) -> None:
        own_rows = list(single_keys(tomllib.loads(SAMPLE)))
        self.assertEqual(check(own_rows), [])
        for file in single_keys(self.world):
            self.assertEqual(self.refusals(file), [])

    def test_what_the_schema_refuses_check_refuses_in_a_designers_words(self) -> None:
        paths = sorted(key_paths(self.schema, self.world), key=lambda path: str(path[0]))
        by_table = [list(group) for _, group in itertools.groupby(paths, lambda path: path[0])]
        self.assertGreater(len(paths), 500)
        passed_by_check = []
        # One run of `check` tries a key of each top-level table.
        for batch, value in itertools.product(itertools.zip_longest(*by_table), ODD_VALUES):
            files = {path: with_value(self.world, path, value) for path in batch if path}
            errors = check(list(files.values()))
            self.assert_plain(errors)
            blamed = {Path(error["file"] or "").stem for error in errors}
            for number, (path, file) in enumerate(files.items()):
                if str(number) not in blamed and self.refusals(file):
                    errors = check([self.world | file])
                    self.assert_plain(errors)
                    passed_by_check += [] if errors else [(path, value)]
        self.assertEqual(passed_by_check, [])

    def assert_plain(self, errors: list[Table]) -> None:
        for error in errors:
            self.assertNotRegex(f"{error['message']}; {error['remedy']}", RUST_WORDS)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
