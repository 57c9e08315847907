//! How the program ends when it does not succeed, and how it writes what may fail.

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

#[derive(Debug)]
pub enum Failure {
    /// Bad arguments or input: status 2.
    Input(String),
    /// The work failed, or a check found a violation: status 1.
    Work(String),
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (Self::Input(message) | Self::Work(message)) = &self;
        eprintln!("error: {}", plain(message));
        ExitCode::from(if matches!(self, Self::Input(_)) { 2 } else { 1 })
    }

    pub fn writing(path: &Path, error: impl Display) -> Self {
        Self::Work(format!("cannot write {}: {error}", path.display()))
    }
}

impl From<townsfolk::Error> for Failure {
    fn from(error: townsfolk::Error) -> Self {
        match error {
            townsfolk::Error::Content(_)
            | townsfolk::Error::Invalid(_)
            | townsfolk::Error::Load(_) => Self::Input(error.to_string()),
            _ => Self::Work(error.to_string()),
        }
    }
}

/// Text from a user's file, made safe for a terminal.
pub fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Finds out whether a file can be written, and leaves it as it was.
pub fn probe(path: &Path) -> Result<(), Failure> {
    let probed = match path.metadata() {
        // Opening a pipe would end its reader.
        Ok(found) if !found.is_file() && !found.is_dir() => Ok(()),
        Ok(_) => File::options().write(true).open(path).map(drop),
        Err(_) if path.is_symlink() => Ok(()),
        Err(_) => File::create_new(path).and_then(|_| std::fs::remove_file(path)),
    };
    probed.map_err(|error| Failure::Input(format!("cannot write {}: {error}", path.display())))
}

/// Refuses an output that would overwrite an input or another output.
pub fn check_paths<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), Failure> {
    let real = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut taken: Vec<_> = inputs.into_iter().map(real).collect();
    for path in outputs {
        let is_device = path.exists() && !path.is_file();
        if !is_device && taken.contains(&real(path)) {
            let path = path.display();
            return Err(Failure::Input(format!("{path} is named twice, and would be overwritten")));
        }
        taken.push(real(path));
    }
    Ok(())
}

pub fn create(path: &Path) -> Result<BufWriter<File>, Failure> {
    let refuse = |error| Failure::Input(format!("cannot write {}: {error}", path.display()));
    File::create(path).map(BufWriter::new).map_err(refuse)
}

/// Prints a result. A reader that has closed the pipe has all that it wants.
pub fn print(text: impl Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Work(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}
