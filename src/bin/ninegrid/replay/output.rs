//! What a replay writes: JSON Lines on standard output, and perhaps its events as CSV.

use super::{
    input::{script::Order, trace::Frame},
    names::{Label, Names},
};
use crate::destination::cannot_write;
use anyhow::{Context, Result};
use ninegrid::{Change, Entity, EntityId, Gid, Reason, Rejected, Rejection, Tick, Why};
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
    pub touches: u64,
    pub signals: u64,
    pub cells_left: u64,
    pub cells_entered: u64,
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
    /// Each target with its fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    touched: Vec<(Label<'a>, u32)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    signals: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cells_left: Vec<Gid>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cells_entered: Vec<Gid>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unwatched: Vec<Label<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    watched: Vec<Label<'a>>,
}

/// One event, as a row of the CSV file has it.
struct Event<'a> {
    list: &'static str,
    target: Option<Label<'a>>,
    /// A touch's fields, a signal's tag or a cell's gid.
    value: Option<u64>,
}

impl<'a> Events<'a> {
    fn each(&self) -> impl Iterator<Item = Event<'a>> {
        fn targets<'a>(
            list: &'static str,
            targets: &[Label<'a>],
        ) -> impl Iterator<Item = Event<'a>> {
            targets.iter().map(move |&target| Event { list, target: Some(target), value: None })
        }
        let number = |list, value| Event { list, target: None, value: Some(value) };
        let touched = self.touched.iter().map(|&(target, fields)| Event {
            list: "touched",
            target: Some(target),
            value: Some(fields.into()),
        });
        targets("leave", &self.leave)
            .chain(targets("enter", &self.enter))
            .chain(targets("moved", &self.moved))
            .chain(targets("jumped", &self.jumped))
            .chain(touched)
            .chain(self.signals.iter().map(move |&tag| number("signals", tag)))
            .chain(self.cells_left.iter().map(move |gid| number("cells_left", gid.0.into())))
            .chain(self.cells_entered.iter().map(move |gid| number("cells_entered", gid.0.into())))
            .chain(targets("unwatched", &self.unwatched))
            .chain(targets("watched", &self.watched))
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
        self.counts.touches += tick.touches();
        self.counts.signals += tick.signals();
        self.counts.cells_left += tick.cells_left();
        self.counts.cells_entered += tick.cells_entered();
        let frame = frame.map(|frame| frame.to_string()).unwrap_or_default();
        let (order, names) = (self.order, self.names.clone());
        let labels = |order: Order, ids: &[EntityId]| {
            order.of(ids.to_vec()).into_iter().map(|id| names.label(id)).collect()
        };
        let touched = |change: Change| {
            let fields = change.touched_fields().iter().copied();
            let touched = order.of(change.touched().iter().copied().zip(fields).collect());
            touched.into_iter().map(|(id, fields)| (names.label(id), fields)).collect()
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
            touched: touched(change),
            signals: change.signals().to_vec(),
            cells_left: order.of(change.cells_left().to_vec()),
            cells_entered: order.of(change.cells_entered().to_vec()),
            ..Events::default()
        });
        let waking = Events {
            tick: tick.number(),
            unwatched: labels(Order::ById, tick.unwatched()),
            watched: labels(Order::ById, tick.watched()),
            ..Events::default()
        };
        for events in changes.chain([waking]) {
            if events.reset || events.each().next().is_some() {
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
        let Self { ticks, enters, leaves, moves, rejected, .. } = self;
        write!(f, "ticks {ticks}, enters {enters}, leaves {leaves}, moves {moves}, ")?;
        for (name, count) in [
            ("jumps", self.jumps),
            ("touches", self.touches),
            ("signals", self.signals),
            ("cells left", self.cells_left),
            ("cells entered", self.cells_entered),
        ] {
            if count > 0 {
                write!(f, "{name} {count}, ")?;
            }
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
        writer.write_record(["tick", "frame", "event", "watcher", "target", "reset", "value"])?;
        Ok(Self { writer, path: path.into() })
    }

    fn write(&mut self, events: &Events, frame: &str) -> Result<()> {
        let watcher = events.watcher.map(cell);
        for Event { list, target, value } in events.each() {
            let row = (events.tick, frame, list, &watcher, target.map(cell), events.reset, value);
            self.writer.serialize(row).with_context(|| cannot_write(&self.path))?;
        }
        Ok(())
    }
}

/// A spreadsheet would run a name that starts as a formula does, unless it has an apostrophe.
fn cell(label: Label) -> String {
    let text = label.to_string();
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
