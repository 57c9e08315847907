//! Tests that run the `townsfolk` program as a user would.

mod authoring;
mod bad_input;
mod bench;
mod compile;
mod draw;
mod explain;
mod grid;
mod import;
#[cfg(unix)]
mod interrupts;
mod levels;
mod manual;
mod maps;
mod outputs;
mod path;
mod pbf;
mod real_levels;
mod reference_map;
mod routines;
mod run;
mod saves;
mod spreadsheets;
mod stress;

use std::{fs, process::Command};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder in which the program is run.
pub struct Workspace(TempDir);

/// The exit status and the output of one run of the program.
pub struct ProgramOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Workspace {
    fn default() -> Self {
        Self(TempDir::new().unwrap())
    }
}

impl Workspace {
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The program with these arguments, ready to start in the folder.
    pub fn command(&self, arguments: &str) -> Command {
        let mut program = Command::new(env!("CARGO_BIN_EXE_townsfolk"));
        program.args(arguments.split(' ')).current_dir(self.0.path());
        program
    }

    pub fn try_run(&self, arguments: &str) -> ProgramOutput {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        ProgramOutput { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> ProgramOutput {
        let output = self.try_run(arguments);
        assert_eq!(output.status, 0, "{}", output.stderr);
        output
    }
}

#[track_caller]
pub fn assert_claims_balance(report: &Value) {
    let [granted, ended, held] =
        ["granted", "ended", "held"].map(|key| report["claims"][key].as_u64().unwrap());
    assert_eq!((granted - ended, &report["violations"]), (held, &0.into()));
}
