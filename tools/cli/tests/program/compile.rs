//! `townsfolk compile`, and the other commands on the file that it writes.

use std::fs;

use crate::Workspace;

/// A workspace with the folder `town`, and the file `town.world` that was compiled from it.
fn compiled() -> Workspace {
    let workspace = Workspace::default();
    workspace.run("new town --grid 2");
    workspace.run("compile town -o town.world");
    workspace
}

#[test]
fn every_command_gives_for_the_file_what_it_gives_for_the_folder() {
    let workspace = compiled();
    workspace.write("pairs.csv", "x0,y0,x1,y1\n0,0,40,40\n");

    let [folder, file] = ["town", "town.world"].map(|world| {
        workspace.run(&format!("run {world} --for 5s --people 20 --vehicles 4 --report run.json"));
        workspace.run(&format!("draw {world} -o map.svg"));
        workspace.run(&format!("stress {world} --seeds 1 --for 2s"));
        let printed = [
            format!("check {world}"),
            format!("path {world} --queries pairs.csv"),
            format!("path {world} --queries pairs.csv --drive"),
            format!("schedule {world} --at 09:00"),
        ]
        .map(|command| workspace.try_run(&command))
        .map(|output| (output.status, output.stdout));
        let hash = workspace.json("run.json")["state_hash"].clone();
        assert!(!hash.is_null());
        (hash, workspace.read("map.svg"), printed)
    });

    assert_eq!(file, folder);
}

#[test]
fn a_damaged_file_and_an_output_that_is_a_source_are_bad_input() {
    let workspace = compiled();
    let bytes = fs::read(workspace.0.path().join("town.world")).unwrap();
    workspace.write("cut.world", &bytes[..bytes.len() / 2]).write("notes.txt", "mine");
    let source = workspace.read("town/world.toml");

    for (command, cause) in [
        ("run cut.world", "cut.world: it is cut short; compile it again from its source"),
        ("run town.world --watch", "the one that this file was compiled from"),
        ("compile town -o town/world.toml", "would be overwritten"),
        ("compile town.world -o town.world", "would be overwritten"),
        ("compile town -o notes.txt", "is no compiled world"),
    ] {
        let output = workspace.try_run(command);
        assert!(output.status == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
    assert_eq!([workspace.read("town/world.toml"), workspace.read("notes.txt")], [&source, "mine"]);
}
