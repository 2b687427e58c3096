//! Feeds a script, a trace or a recording to an engine, and prints what comes of it in the input's order.

use super::{
    input::{
        Lines, at, script,
        step::{Order, Step},
        trace::{Frame, Trace},
    },
    output::{Json, Output},
    pair::Pair,
    viewer::Viewer,
};
use crate::{engine::Engine, report::Report};
use anyhow::{Context, Result, bail};
use ninegrid::{
    Batch, Command, EntityId, Error, Place, Properties, Query, Recorded, Recording, RecordingError,
};
use std::{collections::HashSet, io::Read, mem, time::Instant};

const MAX_WAITING_COMMANDS: usize = 1 << 14;
const MAX_WAITING_QUERIES: usize = 1 << 8;

/// Consecutive commands wait to go as one batch, as do consecutive queries. Only one kind waits
/// at a time.
pub struct Player<'a> {
    engine: &'a Engine,
    pub output: Output<'a>,
    pub report: Report,
    pub viewer: Option<Viewer<'a>>,
    pairs: Vec<Pair>,
    commands: Batch,
    command_lines: Vec<u64>,
    queries: Vec<Asked>,
}

struct Asked {
    line: u64,
    query: Query,
    order: Order,
}

impl<'a> Player<'a> {
    pub fn new(
        engine: &'a Engine,
        output: Output<'a>,
        report: Report,
        viewer: Option<Viewer<'a>>,
        pairs: Vec<Pair>,
    ) -> Self {
        let (commands, command_lines, queries) = Default::default();
        Self { engine, output, report, viewer, pairs, commands, command_lines, queries }
    }

    pub fn play_script(&mut self, mut lines: Lines) -> Result<()> {
        let mut play = || -> Result<()> {
            while let Some(line) = lines.take()? {
                let step = script::parse(&line).with_context(|| at(line.number))?;
                self.step(line.number, step)?;
            }
            Ok(())
        };
        let played = play();
        // The lines before a malformed one still get their answers.
        self.apply()?;
        self.ask().and(played)
    }

    /// Everyone gets `properties`.
    pub fn play_trace(&mut self, trace: &Trace, properties: Properties) -> Result<()> {
        let mut present = HashSet::new();
        for rows in trace.rows.chunk_by(|a, b| a.frame == b.frame) {
            let mut rows: Vec<_> = rows.iter().collect();
            rows.sort_unstable_by_key(|row| row.line);
            let (frame, first_line) = (rows[0].frame, rows[0].line);
            let before = mem::replace(&mut present, rows.iter().map(|row| row.id).collect());
            let mut rejected = Vec::new();
            for &id in before.difference(&present) {
                self.command(first_line, Command::Remove { id, place: None })?;
            }
            for row in rows {
                let (id, place) = (row.id, Place::from(row.at));
                let place = row.z.map_or(place, |z| place.with_z(z));
                let command = match before.contains(&id) {
                    true => Command::Move { id, place },
                    false => Command::Add { id, place, properties },
                };
                rejected.extend(self.command(row.line, command)?);
            }
            rejected.extend(self.apply()?);
            // An entity whose add was rejected is added by its next row.
            for id in rejected.iter().filter(|id| !before.contains(id)) {
                present.remove(id);
            }
            self.tick(Some(frame)).with_context(|| format!("{}: frame {frame}", at(first_line)))?;
        }
        Ok(())
    }

    /// What the recorded engine lived through is only noted.
    pub fn play_recording(
        &mut self,
        recording: Recording<impl Read>,
        note: impl Fn(String),
    ) -> Result<()> {
        let mut last_tick = recording.snapshot().tick();
        self.report.start_after_tick(last_tick);
        for recorded in recording {
            let (next, after) = (last_tick + 1, move || format!("after tick {last_tick}"));
            match recorded {
                Ok(Recorded::Batch(mut batch)) => {
                    self.before_commands();
                    for rejected in self.engine.apply(&mut batch).with_context(after)? {
                        let about = Json::tick(next).with("id", rejected.id);
                        self.output.rejection(about, &rejected.rejection)?;
                    }
                }
                Ok(Recorded::Tick) => match self.tick(None) {
                    Ok(()) => last_tick = next,
                    Err(error) => match error.downcast_ref() {
                        Some(Error::TooManyEvents { .. } | Error::TooManyPairs { .. }) => {
                            note(format!("{}: {error:#}", after()))
                        }
                        _ => return Err(error.context(after())),
                    },
                },
                Ok(unknown) => bail!("{}: {unknown:?} can't be replayed", after()),
                Err(cut @ RecordingError::CutOff) => note(format!("{cut} {}", after())),
                Err(error) => return Err(error).with_context(after),
            }
        }
        Ok(())
    }

    fn step(&mut self, line: u64, step: Step) -> Result<()> {
        if !matches!(step, Step::Command(_)) {
            self.apply()?;
        }
        if !matches!(step, Step::Query { .. }) {
            self.ask()?;
        }
        let about = || Json::line(line);
        match step {
            Step::Command(command) => self.command(line, command).map(drop),
            Step::Query { query, order } => {
                self.queries.push(Asked { line, query, order });
                if self.queries.len() < MAX_WAITING_QUERIES { Ok(()) } else { self.ask() }
            }
            Step::Get(id) => match self.engine.get(id) {
                Err(Error::Rejected(rejection)) => self.output.rejection(about(), &rejection),
                entity => self.output.entity(about(), entity.with_context(|| at(line))?),
            },
            Step::Why { watcher, target } => match self.engine.why(watcher, target) {
                Err(Error::Rejected(rejection)) => self.output.rejection(about(), &rejection),
                why => self.output.why(about(), &why.with_context(|| at(line))?),
            },
            Step::Tick => self.tick(None).with_context(|| at(line)),
            Step::Rejected { reason, message } => self.output.rejected(about(), reason, &message),
        }
    }

    /// Applies the batch if this fills it, and then answers as [`Self::apply`] does.
    fn command(&mut self, line: u64, command: Command) -> Result<Vec<EntityId>> {
        self.commands.push(command);
        self.command_lines.push(line);
        if self.commands.len() < MAX_WAITING_COMMANDS { Ok(Vec::new()) } else { self.apply() }
    }

    fn before_commands(&mut self) {
        if let Some(viewer) = &mut self.viewer {
            viewer.commands();
        }
    }

    /// Returns the entities whose commands were rejected.
    fn apply(&mut self) -> Result<Vec<EntityId>> {
        let lines = mem::take(&mut self.command_lines);
        let Some(&first_line) = lines.first() else { return Ok(Vec::new()) };
        self.before_commands();
        let rejected = self.engine.apply(&mut self.commands).with_context(|| at(first_line))?;
        for rejected in &rejected {
            self.output.rejection(Json::line(lines[rejected.index]), &rejected.rejection)?;
        }
        Ok(rejected.iter().map(|rejected| rejected.id).collect())
    }

    fn ask(&mut self) -> Result<()> {
        let queries = mem::take(&mut self.queries);
        self.answer(&queries)
    }

    fn answer(&mut self, queries: &[Asked]) -> Result<()> {
        let Some(first) = queries.first() else { return Ok(()) };
        let answers = match self.engine.query_batch(queries.iter().map(|asked| asked.query)) {
            // Batching was not the script's idea, so it must not be what passes the limit.
            Err(Error::AnswerTooLarge { .. }) if queries.len() > 1 => {
                return queries.chunks(1).try_for_each(|query| self.answer(query));
            }
            answers => answers.with_context(|| at(first.line))?,
        };
        for (&Asked { line, order, .. }, answer) in queries.iter().zip(answers.iter()) {
            match answer.map(|ids| ids.to_vec()) {
                Ok(ids) => self.output.print(Json::line(line).with("found", order.of(ids)))?,
                Err(rejection) => self.output.rejection(Json::line(line), rejection)?,
            }
        }
        Ok(())
    }

    fn tick(&mut self, frame: Option<Frame>) -> Result<()> {
        let start = Instant::now();
        let tick = self.engine.tick(&mut self.commands).context("the tick was refused")?;
        self.report.record_tick(start.elapsed());
        self.output.tick(&tick, frame)?;
        self.viewer.iter_mut().try_for_each(|viewer| viewer.tick(self.engine, &tick, frame))?;
        self.pairs.iter_mut().try_for_each(|pair| pair.follow(self.engine, &mut self.output))
    }
}
