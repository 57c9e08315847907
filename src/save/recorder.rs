//! Writes a recording: a world, a save, and then the host's commands and the hashes that follow.

use std::{collections::BTreeMap, fs::File, io::Write, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use townsfolk_content::Draft;
use townsfolk_supervisors::{
    Submission,
    save::{Block, Digest, Scribe, Snapshot},
};

use super::{
    Save,
    container::{Sort, pack_json},
    sent::{Sent, recipe_in, text_of},
};
use crate::{AgentId, Error, Tick, Town};

/// There is one at least in every simulated second, so that a recording that is cut off shows how far it went.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// These took effect in the tick.
    Commands(Vec<Sent>),
    /// As at the tick's end. It has the agents that have changed since the last, and those that have gone.
    Hash {
        state: u64,
        changed: Vec<(AgentId, u32)>,
        gone: Vec<AgentId>,
    },
    End,
}

struct Recorder {
    /// Or why it has given up.
    file: Result<File, String>,
    name: String,
    hash_every: u64,
    ticks_per_second: u64,
    content: Arc<Draft>,
    /// As at the last hash.
    hashed: Option<Tick>,
    agents: BTreeMap<AgentId, u32>,
}

impl Recorder {
    /// Unbuffered, so that it outlasts a crash of the process.
    fn append(&mut self, bytes: Result<&[u8], &String>) {
        let Ok(file) = &mut self.file else { return };
        let written = bytes.map_err(String::clone);
        if let Err(error) = written.and_then(|it| file.write_all(it).map_err(|it| it.to_string())) {
            tracing::error!(error, "the recording has stopped");
            self.file = Err(format!("cannot write {}: {error}", self.name));
        }
    }

    fn note(&mut self, tick: Tick, entry: &Entry) {
        self.append(pack_json(&(tick, entry)).as_ref().map(Block::bytes));
    }
}

impl Scribe for Recorder {
    fn begin_tick(&mut self, tick: Tick, commands: &[Submission]) {
        if !commands.is_empty() || tick.0.is_multiple_of(self.ticks_per_second) {
            let sent = commands.iter().map(|it| Sent::of(&it.receipt(), Some(&mut self.content)));
            let entry = Entry::Commands(sent.collect());
            self.note(tick, &entry);
        }
    }

    fn wants_digest(&self, tick: Tick) -> bool {
        self.file.is_ok() && tick.0.is_multiple_of(self.hash_every)
    }

    fn digest(&mut self, tick: Tick, digest: Result<Digest, String>) {
        match digest {
            _ if self.hashed.replace(tick) == Some(tick) => {}
            Err(error) => self.append(Err(&error)),
            Ok(Digest { hash: state, agents }) => {
                let changed = agents.iter().filter(|(id, mark)| self.agents.get(id) != Some(mark));
                let changed = changed.map(|(&id, &mark)| (id, mark)).collect();
                let gone =
                    self.agents.keys().filter(|id| !agents.contains_key(id)).copied().collect();
                self.note(tick, &Entry::Hash { state, changed, gone });
                self.agents = agents;
            }
        }
    }

    fn finish(mut self: Box<Self>, tick: Tick) -> Result<(), String> {
        self.note(tick, &Entry::End);
        self.file.map(drop)
    }
}

impl Town {
    /// Records from the next barrier on, in place of any other recording, for [`Recording`](crate::Recording).
    /// It hashes the state every so many ticks, at about twice the cost of a save: 300 is usual, and
    /// 1 finds the very tick of a mismatch.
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
            let content = recipe_in(&snapshot.recipe).base.clone();
            let ticks_per_second = snapshot.stage.world.clock.ticks(1.0);
            let mut start = Sort::Recording.prelude();
            start.extend(Block::pack(text_of(&content).as_bytes())?.bytes());
            Save::assemble(snapshot)?.write_blocks(&mut start);
            let (file, hashed, agents) = (Ok(file), None, BTreeMap::new());
            let mut recorder =
                Recorder { file, name, hash_every, ticks_per_second, content, hashed, agents };
            recorder.append(Ok(&start));
            recorder.file.as_ref().map_err(String::clone)?;
            Ok(Box::new(recorder) as Box<dyn Scribe>)
        };
        self.service.begin_recording(Box::new(open)).map_err(Error::service)
    }

    /// Ends the recording, if there is one, as dropping the town would. It is an error if the file
    /// could not be written to its end; the town has run on regardless.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.service.end_recording().map_err(Error::service)
    }
}
