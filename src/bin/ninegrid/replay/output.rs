//! What a replay writes: JSON Lines on standard output, and perhaps its events as CSV.

use super::{
    input::{script::Order, trace::Frame},
    names::{Label, Names},
};
use crate::destination::cannot_write;
use anyhow::{Context, Result};
use ninegrid::{Entity, EntityId, Gid, Reason, Rejected, Rejection, Tick, Why};
use serde::Serialize;
use std::{
    fmt,
    fs::File,
    io::{self, BufWriter, StdoutLock, Write},
    path::{Path, PathBuf},
    rc::Rc,
};

pub struct Output {
    json: BufWriter<Stdout>,
    csv: Option<Csv>,
    /// That of a change's lists.
    order: Order,
    pub names: Rc<Names>,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Counts {
    pub ticks: u64,
    pub enters: u64,
    pub leaves: u64,
    pub moves: u64,
    pub jumps: u64,
    pub rejected: u64,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer<'a> {
    Found {
        line: u64,
        found: &'a [EntityId],
    },
    Entity {
        line: u64,
        x: f32,
        y: f32,
        #[serde(skip_serializing_if = "Option::is_none")]
        z: Option<f32>,
        gid: Gid,
    },
    Why {
        #[serde(flatten)]
        about: About<'a>,
        sees: bool,
        because: &'static str,
        message: &'a str,
    },
    Rejected {
        #[serde(flatten)]
        about: About<'a>,
        rejected: Reason,
        message: &'a str,
    },
}

/// What an answer is to, which without a script is no line.
#[derive(Serialize)]
#[serde(untagged)]
pub enum About<'a> {
    Line { line: u64 },
    Command { tick: u64, id: EntityId },
    Pair { tick: u64, id: Label<'a>, target: Label<'a> },
}

/// One watcher's change, or with no watcher, who fell asleep and who woke.
#[derive(Default, Serialize)]
struct Events<'a> {
    tick: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    watcher: Option<Label<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reset: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    leave: Vec<Label<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    enter: Vec<Label<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    moved: Vec<Label<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    jumped: Vec<Label<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unwatched: Vec<Label<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    watched: Vec<Label<'a>>,
}

impl<'a> Events<'a> {
    fn lists(&self) -> [(&'static str, &[Label<'a>]); 6] {
        [
            ("leave", &self.leave),
            ("enter", &self.enter),
            ("moved", &self.moved),
            ("jumped", &self.jumped),
            ("unwatched", &self.unwatched),
            ("watched", &self.watched),
        ]
    }
}

impl Output {
    /// With `outlives_reader`, a reader such as `head` that goes away doesn't end the run.
    pub fn new(
        order: Order,
        names: Rc<Names>,
        csv: Option<&Path>,
        outlives_reader: bool,
    ) -> Result<Self> {
        let stdout = Stdout { stream: io::stdout().lock(), outlives_reader };
        let csv = csv.map(Csv::create).transpose()?;
        Ok(Self {
            json: BufWriter::with_capacity(1 << 16, stdout),
            csv,
            order,
            names,
            counts: Counts::default(),
        })
    }

    pub fn tick(&mut self, tick: &Tick, frame: Option<Frame>) -> Result<()> {
        self.counts.ticks += 1;
        self.counts.enters += tick.enters();
        self.counts.leaves += tick.leaves();
        self.counts.moves += tick.moves();
        self.counts.jumps += tick.jumps();
        let frame = frame.map(|frame| frame.to_string()).unwrap_or_default();
        let (order, names) = (self.order, self.names.clone());
        let labels = |order: Order, ids: &[EntityId]| {
            order.of(ids.to_vec()).into_iter().map(|id| names.label(id)).collect()
        };
        let mut changes: Vec<_> = tick.changes().collect();
        changes.sort_unstable_by_key(|change| change.watcher());
        let changes = changes.into_iter().map(|change| Events {
            tick: tick.number(),
            watcher: Some(names.label(change.watcher())),
            reset: change.is_reset(),
            leave: labels(order, change.left()),
            enter: labels(order, change.entered()),
            moved: labels(order, change.moved()),
            jumped: labels(order, change.jumped()),
            ..Events::default()
        });
        let waking = Events {
            tick: tick.number(),
            unwatched: labels(Order::ById, tick.unwatched()),
            watched: labels(Order::ById, tick.watched()),
            ..Events::default()
        };
        for events in changes.chain([waking]) {
            if events.reset || events.lists().iter().any(|(_, targets)| !targets.is_empty()) {
                self.print(&events)?;
                self.csv.as_mut().map_or(Ok(()), |csv| csv.write(&events, &frame))?;
            }
        }
        Ok(())
    }

    pub fn found(&mut self, line: u64, found: &[EntityId]) -> Result<()> {
        self.print(&Answer::Found { line, found })
    }

    pub fn entity(&mut self, line: u64, Entity { position, gid, z, .. }: Entity) -> Result<()> {
        let z = (z != 0.0).then_some(z);
        self.print(&Answer::Entity { line, x: position.x, y: position.y, z, gid })
    }

    pub fn rejection(&mut self, line: u64, rejection: &Rejection) -> Result<()> {
        self.rejected(line, rejection.reason(), &rejection.to_string())
    }

    pub fn rejected(&mut self, line: u64, reason: Reason, message: &str) -> Result<()> {
        self.refusal(About::Line { line }, reason, message)
    }

    /// Of a recorded command that came before `tick`.
    pub fn recorded_rejection(&mut self, tick: u64, rejected: &Rejected) -> Result<()> {
        let Rejected { id, rejection, .. } = rejected;
        self.refusal(About::Command { tick, id: *id }, rejection.reason(), &rejection.to_string())
    }

    fn refusal(&mut self, about: About, reason: Reason, message: &str) -> Result<()> {
        self.counts.rejected += 1;
        self.print(&Answer::Rejected {
            about,
            rejected: reason,
            message: &self.names.reword(message),
        })
    }

    pub fn why(&mut self, about: About, why: &Why) -> Result<()> {
        let (sees, because) = (why.sees(), why.because.as_str());
        self.print(&Answer::Why {
            about,
            sees,
            because,
            message: &self.names.reword(&why.to_string()),
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.json.flush().context(STDOUT_FAILED)?;
        let Some(Csv { writer, path }) = &mut self.csv else { return Ok(()) };
        writer.flush().with_context(|| cannot_write(path))
    }

    fn print(&mut self, line: &impl Serialize) -> Result<()> {
        let written = serde_json::to_writer(&mut self.json, line).map_err(io::Error::from);
        written.and_then(|()| self.json.write_all(b"\n")).context(STDOUT_FAILED)
    }
}

const STDOUT_FAILED: &str = "can't write to standard output";

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticks, enters, leaves, moves, jumps, rejected } = self;
        write!(f, "ticks {ticks}, enters {enters}, leaves {leaves}, moves {moves}, ")?;
        if *jumps > 0 {
            write!(f, "jumps {jumps}, ")?;
        }
        write!(f, "rejected {rejected}")
    }
}

struct Stdout {
    stream: StdoutLock<'static>,
    outlives_reader: bool,
}

impl Stdout {
    fn forgive<T>(&self, result: io::Result<T>, success: T) -> io::Result<T> {
        match result {
            Err(error) if self.outlives_reader && error.kind() == io::ErrorKind::BrokenPipe => {
                Ok(success)
            }
            result => result,
        }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.stream.write(bytes);
        self.forgive(result, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.stream.flush();
        self.forgive(result, ())
    }
}

struct Csv {
    writer: csv::Writer<File>,
    path: PathBuf,
}

impl Csv {
    fn create(path: &Path) -> Result<Self> {
        let mut writer = csv::Writer::from_path(path).with_context(|| cannot_write(path))?;
        writer.write_record(["tick", "frame", "event", "watcher", "target", "reset"])?;
        Ok(Self { writer, path: path.into() })
    }

    fn write(&mut self, events: &Events, frame: &str) -> Result<()> {
        let watcher = events.watcher.map(cell);
        for (event, targets) in events.lists() {
            for &target in targets {
                let row = (events.tick, frame, event, &watcher, cell(target), events.reset);
                self.writer.serialize(row).with_context(|| cannot_write(&self.path))?;
            }
        }
        Ok(())
    }
}

/// A spreadsheet would run a name that starts as a formula does, unless it has an apostrophe.
fn cell(label: Label) -> String {
    let text = label.to_string();
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
