//! The outputs that a run leaves after Ctrl-C, SIGTERM, SIGHUP and SIGKILL.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    os::unix::process::ExitStatusExt,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use signal_hook::consts::{SIGINT, SIGKILL, SIGTERM};

use crate::{
    Workspace,
    outputs::{OUTPUTS, assert_outputs_are_whole, output_flags},
};

const LANE: &str = "way = [{ width = 3, points = [[0, 0], [90, 0]] }]\npopulation.people = 9";
/// The text of an output file from an earlier run.
const STALE: &str = "stale";

/// The program's process. It is killed if its test fails.
struct Running(Child);

impl Running {
    fn start(workspace: &Workspace, arguments: &str) -> Self {
        Self(
            workspace
                .command(arguments)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    /// Waits until the program has written an event to the file `events`.
    fn await_events(&mut self, workspace: &Workspace) {
        while !fs::read(workspace.0.path().join("events")).is_ok_and(|it| it.starts_with(b"{")) {
            assert_eq!(self.0.try_wait().unwrap(), None);
            sleep(Duration::from_millis(5));
        }
    }

    /// Waits until the program has begun to overwrite a file that held [`STALE`]. That a new file
    /// exists would prove less, since the program makes and removes one to test the path.
    fn await_overwrite(&mut self, workspace: &Workspace, name: &str) {
        while fs::read(workspace.0.path().join(name)).is_ok_and(|it| it == STALE.as_bytes()) {
            assert_eq!(self.0.try_wait().unwrap(), None);
            sleep(Duration::from_millis(5));
        }
    }

    fn send(&self, signal: i32) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[track_caller]
    fn assert_ends_by(&mut self, signal: i32) {
        assert_eq!(self.0.wait().unwrap().signal(), Some(signal));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn make_pipe(workspace: &Workspace, name: &str) {
    assert!(Command::new("mkfifo").arg(workspace.0.path().join(name)).status().unwrap().success());
}

#[test]
fn a_signal_ends_a_run_with_the_outputs_of_one_that_was_meant_to_end_there() {
    for (signal, pace) in [
        (SIGINT, "--workers 2"),
        (SIGTERM, "--realtime"),
        (SIGINT, "--serve 0"),
        (SIGTERM, "--watch"),
    ] {
        let workspace = Workspace::default();
        workspace.write("lane/world.toml", LANE);
        let mut run =
            Running::start(&workspace, &format!("run lane --for 99h {pace} {}", output_flags("")));
        run.await_events(&workspace);

        run.send(signal);

        run.assert_ends_by(signal);
        let seconds = assert_outputs_are_whole(&workspace, "") as f64 / 30.0;
        workspace.run(&format!("run lane --for {seconds}s --events e --tracks t --report r"));
        assert!(
            workspace.read("events") == workspace.read("e")
                && workspace.read("tracks") == workspace.read("t")
        );
        let [stopped, unbroken] = ["report", "r"].map(|name| workspace.json(name));
        assert_eq!(stopped["state_hash"], unbroken["state_hash"], "{pace}");
        assert_eq!([&stopped["interrupted"], &unbroken["interrupted"]], [true, false]);
    }
}

#[test]
fn a_second_signal_ends_a_run_that_cannot_finish() {
    let workspace = Workspace::default();
    // Nobody reads this pipe, so the save waits for ever.
    make_pipe(&workspace, "slot");
    let mut run = Running::start(&workspace, "run --for 99h --events events --save slot");
    run.await_events(&workspace);
    run.send(SIGINT);
    let mut told = BufReader::new(run.0.stderr.take().unwrap()).lines();
    assert!(told.any(|line| line.unwrap().contains("A second signal")));

    run.send(SIGTERM);

    run.assert_ends_by(SIGTERM);
}

#[cfg(target_os = "linux")]
#[test]
fn a_hang_up_stops_a_run_with_its_save_unless_hang_ups_are_ignored() {
    use signal_hook::consts::SIGHUP;

    for (handling, signal) in
        [("--default-signal=HUP", Some(SIGHUP)), ("--ignore-signal=HUP", None)]
    {
        let workspace = Workspace::default();
        workspace.write("lane/world.toml", LANE);
        make_pipe(&workspace, "pipe");
        workspace.write("events", STALE);
        let mut command = Command::new("env");
        command.args([handling, env!("CARGO_BIN_EXE_townsfolk")]).current_dir(workspace.0.path());
        command.args("run lane --for 5s --events events --tracks pipe --save save".split(' '));
        let mut run = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        // The run cannot end until the pipe is opened.
        run.await_overwrite(&workspace, "events");

        run.send(SIGHUP);

        workspace.read("pipe");
        assert_eq!(run.0.wait().unwrap().signal(), signal);
        workspace.run("run lane --for 1s --load save");
    }
}

#[test]
fn a_signal_gets_the_save_written_while_a_pipe_is_not_read() {
    let workspace = Workspace::default();
    workspace.write("lane/world.toml", LANE);
    make_pipe(&workspace, "pipe");
    workspace.write("events", STALE);
    workspace.write("save", STALE);
    let mut run =
        Running::start(&workspace, "run lane --for 99h --events events --tracks pipe --save save");
    run.await_overwrite(&workspace, "events");

    run.send(SIGTERM);

    run.await_overwrite(&workspace, "save");
    workspace.run("run lane --for 1s --load save");
    assert!(workspace.read("pipe").starts_with("time,id,"));
    run.assert_ends_by(SIGTERM);
}

#[test]
fn a_signal_during_loading_touches_no_output() {
    let workspace = Workspace::default();
    OUTPUTS.iter().for_each(|name| _ = workspace.write(name, "kept"));
    make_pipe(&workspace, "script");
    let mut run = Running::start(&workspace, &format!("run --script script {}", output_flags("")));
    // This returns once the program has begun to read the script.
    let _script = File::create(workspace.0.path().join("script")).unwrap();

    run.send(SIGTERM);

    run.assert_ends_by(SIGTERM);
    assert_eq!(OUTPUTS.map(|name| workspace.read(name)), ["kept"; 7]);
}

#[test]
fn a_run_that_is_killed_leaves_the_earlier_save_report_and_trace() {
    let workspace = Workspace::default();
    OUTPUTS.iter().for_each(|name| _ = workspace.write(name, "kept"));
    let mut run = Running::start(&workspace, &format!("run --realtime {}", output_flags("")));
    run.await_events(&workspace);

    run.send(SIGKILL);

    run.assert_ends_by(SIGKILL);
    assert_eq!(["save", "report", "trace"].map(|name| workspace.read(name)), ["kept"; 3]);
    assert_eq!(fs::read_dir(workspace.0.path()).unwrap().count(), OUTPUTS.len());
}

#[test]
fn a_signal_ends_a_replay_with_whole_events_and_its_summary() {
    let workspace = Workspace::default();
    workspace.run("run --for 20s --people 300 --faults 20 --record tape --events all");
    make_pipe(&workspace, "pipe");
    let mut replay = Running::start(&workspace, "replay tape --events pipe");
    // The events are far more than a pipe holds, so the replay cannot end until they are read.
    let mut pipe = BufReader::new(File::open(workspace.0.path().join("pipe")).unwrap());
    let mut events = String::new();
    pipe.read_line(&mut events).unwrap();

    replay.send(SIGINT);

    pipe.read_to_string(&mut events).unwrap();
    replay.assert_ends_by(SIGINT);
    let all = workspace.read("all");
    assert!(events.ends_with('\n') && all.starts_with(&events) && events.len() < all.len());
    let summary = std::io::read_to_string(replay.0.stdout.take().unwrap()).unwrap();
    assert!(summary.starts_with("Replayed to tick"), "{summary}");
}
