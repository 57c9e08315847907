//! Writes a recording. The file has the world's content and a save, followed by the game's commands
//! and the state hashes of later ticks.

use std::{collections::BTreeMap, fs::File, io::Write, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use townsfolk_supervisors::{
    QueuedCommand,
    save::{Format, ReplayWriter, SaveBlock, Snapshot, StateHashes},
};

use super::{
    Save,
    container::{FileKind, pack_json},
    recorded_command::{RecordedCommand, content_as_toml, world_source_in},
};
use crate::{AgentId, Error, Tick, Town, world::BaseContent};

/// One block of a recording after its save. There is at least one in every simulated second, so
/// that a recording that was cut off shows how far it went.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RecordingEntry {
    /// The commands that took effect in the tick.
    Commands(Vec<RecordedCommand>),
    /// The state hash at the end of the tick. It comes with the hashes of the agents that have
    /// changed since the previous one, and the ids of those that are gone.
    Hash { state: u64, changed: Vec<(AgentId, u32)>, gone: Vec<AgentId> },
    /// The recording was stopped in good order.
    End,
}

/// Appends entries to a recording's file, on the town's thread.
struct Recorder {
    /// The open file, or the error after which recording stopped.
    file: Result<File, String>,
    /// The file's path, for error messages.
    path_text: String,
    /// The number of ticks between state hashes.
    hash_every: u64,
    ticks_per_second: u64,
    /// The content that was last written, so that a change of world repeats it only if it differs.
    content: Arc<BaseContent>,
    /// The tick of the last state hash.
    last_hashed: Option<Tick>,
    /// Each agent's hash at that tick.
    agent_hashes: BTreeMap<AgentId, u32>,
}

impl Recorder {
    /// Writes bytes to the file, or stops the recording on an error. Writes are not buffered, so
    /// that they survive a crash of the process.
    fn append(&mut self, bytes: Result<&[u8], &String>) {
        let Ok(file) = &mut self.file else { return };
        let written = bytes.map_err(String::clone);
        if let Err(error) = written.and_then(|it| file.write_all(it).map_err(|it| it.to_string())) {
            tracing::error!(error, "the recording has stopped");
            self.file = Err(format!("cannot write {}: {error}", self.path_text));
        }
    }

    fn write_entry(&mut self, tick: Tick, entry: &RecordingEntry) {
        self.append(pack_json(&(tick, entry)).as_ref().map(SaveBlock::bytes));
    }
}

impl ReplayWriter for Recorder {
    fn begin_tick(&mut self, tick: Tick, commands: &[QueuedCommand]) {
        if !commands.is_empty() || tick.0.is_multiple_of(self.ticks_per_second) {
            let recorded = commands
                .iter()
                .map(|it| RecordedCommand::of(&it.to_resendable(), Some(&mut self.content)));
            let entry = RecordingEntry::Commands(recorded.collect());
            self.write_entry(tick, &entry);
        }
    }

    fn wants_hashes(&self, tick: Tick) -> bool {
        self.file.is_ok() && tick.0.is_multiple_of(self.hash_every)
    }

    fn write_hashes(&mut self, tick: Tick, hashes: Result<StateHashes, String>) {
        match hashes {
            _ if self.last_hashed.replace(tick) == Some(tick) => {}
            Err(error) => self.append(Err(&error)),
            Ok(StateHashes { hash: state, agents }) => {
                let changed =
                    agents.iter().filter(|(id, hash)| self.agent_hashes.get(id) != Some(hash));
                let changed = changed.map(|(&id, &hash)| (id, hash)).collect();
                let gone = self
                    .agent_hashes
                    .keys()
                    .filter(|id| !agents.contains_key(id))
                    .copied()
                    .collect();
                self.write_entry(tick, &RecordingEntry::Hash { state, changed, gone });
                self.agent_hashes = agents;
            }
        }
    }

    fn finish(mut self: Box<Self>, tick: Tick) -> Result<(), String> {
        self.write_entry(tick, &RecordingEntry::End);
        self.file.map(drop)
    }
}

impl Town {
    /// Starts writing a [`Recording`](crate::Recording) to `path`, from the end of the current
    /// tick. This stops any other recording.
    ///
    /// The state is hashed every `hash_every` ticks, and each hash costs about twice as much as a
    /// save. 300 is a usual value, and 1 finds the exact tick at which a replay diverges.
    pub fn start_recording(
        &mut self,
        path: impl AsRef<Path>,
        hash_every: u64,
    ) -> Result<(), Error> {
        if hash_every == 0 {
            return Err(Error::Invalid("a recording cannot hash every 0 ticks".into()));
        }
        self.stop_recording()?;
        let name = path.as_ref().display().to_string();
        let file = File::create(path);
        let file = file.map_err(|error| Error::Save(format!("cannot write {name}: {error}")))?;
        let open = move |snapshot: Snapshot| {
            let content = world_source_in(&snapshot.world_source).base.clone();
            let ticks_per_second = snapshot.static_data.world.clock.ticks(1.0);
            let mut start = FileKind::Recording.prelude(Format::CURRENT as u32);
            start.extend(SaveBlock::pack(content_as_toml(&content).as_bytes())?.bytes());
            Save::assemble(snapshot)?.write_blocks(&mut start);
            let file = Ok(file);
            let hashed = None;
            let agents = BTreeMap::new();
            let mut recorder = Recorder {
                file,
                path_text: name,
                hash_every,
                ticks_per_second,
                content,
                last_hashed: hashed,
                agent_hashes: agents,
            };
            recorder.append(Ok(&start));
            recorder.file.as_ref().map_err(String::clone)?;
            Ok(Box::new(recorder) as Box<dyn ReplayWriter>)
        };
        self.service.begin_recording(Box::new(open)).map_err(Error::service)
    }

    /// Stops the recording, if there is one. Dropping the town does the same.
    ///
    /// It returns an error if the file could not be written to its end. Such an error does not stop
    /// the town.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.service.end_recording().map_err(Error::service)
    }
}
