//! `townsfolk path`.

use std::{fs, path::PathBuf};

use crate::Workspace;

const GRID: &str = "type octile\nheight 3\nwidth 7\nmap\n..@..@.\n..@..@.\n.....@.\n";

#[test]
fn path_prints_a_distance_or_unreachable_for_each_row_however_the_file_was_saved() {
    let workspace = Workspace::default();
    workspace.write("g.map", GRID);
    for queries in [
        "x0,y0,x1,y1\n0.5,0.5,0.5,2.5\n0.5,0.5,6.5,0.5\n2.5,0.5,0.5,0.5\n1.5,0.5,3.5,0.5\n",
        "\u{feff}Trips\r\n\r\nY0; X0 ;X1;Y1\r\n0,5;0,5;0,5;2,5\r\n;;;\r\n0,5;0,5;6,5;0,5\r\n0,5;2,5;0,5;0,5\r\n0,5;1,5;3,5;0,5",
    ] {
        let stdout = workspace.write("q.csv", queries).run("path g.map --queries q.csv").stdout;
        let lines: Vec<_> = stdout.lines().collect();
        assert_eq!(lines[..3], ["2.000", "unreachable", "unreachable"]);
        assert!((4.6..5.6).contains(&lines[3].parse::<f32>().unwrap()), "round the wall: {stdout}");
    }
    for (queries, cause) in [
        ("1,2,3,4", "it has no header"),
        ("x0,y0,x1,y1\n1,2,,4", "this row has no `x1`"),
        ("x0,y0,x1,y1\n1,2,NaN,4", "q.csv:2:5"),
        ("x0,y0,x1,y1\n1,2,1e9,4", "line 2: position"),
        ("x0;y0;x1;y1\n0,5;0,5;1.000;0,5", "`1.000` is ambiguous"),
        ("x0,y0,zz0,x1,y1\n1,1,0,1,2", "did you mean `z0`?"),
    ] {
        let output = workspace.write("q.csv", queries).try_run("path g.map --queries q.csv");
        assert!(output.status == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
}

#[test]
fn a_drive_has_a_length_and_a_time_and_keeps_to_one_way_streets_and_open_roads() {
    let workspace = Workspace::default();
    let road = "road = [{ name = 'main', profile = 'one_way', lanes = [1, 0], speed_kmh = 36, points = [[0, 0], [300, 0]] }]";
    workspace.write("w/world.toml", road).write("q.csv", "x0,y0,x1,y1\n50,0,250,0\n250,0,50,0");
    let drive = || workspace.run("path w --queries q.csv --drive --corners").stdout;
    // At 10 m/s the drive takes 20 s. Starting loses 2.3 s, and stopping 2 s.
    assert_eq!(drive(), "200.000 24.3 50.000,0.000,0.000 250.000,0.000,0.000\nunreachable\n");

    let closure = "restriction.works.outline = [[140, -9], [160, -9], [160, 9], [140, 9]]";
    workspace.write("w/world.toml", format!("{road}\n{closure}"));
    assert_eq!(drive(), "unreachable\nunreachable\n");
}

#[test]
fn queries_have_the_numbers_and_headings_of_a_worlds_tables_and_any_other_columns() {
    let workspace = Workspace::default();
    let ways = "way = [{ width = 2, points = [[-5, 0, 9], [1005, 0, 9]] }, { width = 2, points = [[-5, 0], [9, 0]] }]";
    workspace.write("w/world.toml", ways);
    workspace.write("q.csv", "id;x0;y0;Z_0;x1;y1;Z 1;optimum\na;−1;0;9;1.000,5;0;9;1001,5");
    assert_eq!(workspace.run("path w --queries q.csv").stdout, "1001.500\n");
}

#[test]
fn a_note_shows_how_queries_or_a_script_were_read_if_their_encoding_was_guessed() {
    let workspace = Workspace::default();
    workspace.write("w/world.toml", "way = [{ width = 2, points = [[0, 0], [9, 0]] }]");
    for (command, start) in [
        ("path w --queries input", "x0,y0,x1,y1,remarks\n1,0,5,0,"),
        ("run w --for 1s --script input", "# "),
    ] {
        let stderr = |word: &[u8]| {
            workspace.write("input", [start.as_bytes(), word].concat()).run(command).stderr
        };
        let note = "note: input: it is not UTF-8, and was read as windows-1252, as in `café`";
        assert!(stderr(b"caf\xe9").contains(note), "{command}");
        assert!(!stderr("café".as_bytes()).contains("UTF-8"), "{command}");
    }
}

#[test]
#[ignore = "needs TOWNSFOLK_GRIDS, a folder of Moving AI maps with their scenarios"]
fn every_benchmark_scenario_is_found_short_and_clear_of_walls() {
    let folder = PathBuf::from(std::env::var_os("TOWNSFOLK_GRIDS").unwrap());
    let map = fs::read_to_string(folder.join("Berlin_0_256.map")).unwrap();
    let scenarios = fs::read_to_string(folder.join("Berlin_0_256.map.scen")).unwrap();
    let cells: Vec<&[u8]> = map.lines().skip(4).map(str::as_bytes).collect();
    let rows: Vec<Vec<f64>> = scenarios
        .lines()
        .skip(1)
        .map(|row| row.split('\t').skip(4).map(|n| n.parse().unwrap()).collect())
        .collect();
    let queries: String = rows
        .iter()
        .map(|row| format!("\n{}.5,{}.5,{}.5,{}.5", row[0], row[1], row[2], row[3]))
        .collect();

    let workspace = Workspace::default();
    let output = workspace
        .write("b.map", &map)
        .write("q.csv", format!("x0,y0,x1,y1{queries}"))
        .run("path b.map --queries q.csv --corners");
    let mut ratios = Vec::new();
    for (line, row) in output.stdout.lines().zip(&rows) {
        let numbers: Vec<f64> = line.split([' ', ',']).map(|n| n.parse().expect(line)).collect();
        let length = numbers[0];
        let optimum = row[4];
        let corners = numbers[1..].chunks(3).collect::<Vec<_>>();
        assert!(length <= optimum * 1.05 + 1.0, "{length} for {row:?}");
        for (leg, n) in
            corners.windows(2).flat_map(|leg| (0..=1000).map(move |n| (leg, f64::from(n) / 1000.0)))
        {
            let [x, y] = [0, 1].map(|axis| leg[0][axis] + (leg[1][axis] - leg[0][axis]) * n);
            assert_eq!(cells[y as usize][x as usize], b'.', "{line}");
        }
        ratios.push(length / optimum);
    }
    let mean = ratios.iter().sum::<f64>() / 930.0;
    let worst = ratios.iter().copied().fold(0.0, f64::max);
    println!("of the grid optimum: {mean:.4} on average, and {worst:.4} at worst");
    assert!(ratios.len() == 930 && mean <= 1.0);
}
