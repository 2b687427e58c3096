//! `ninegrid replay`: runs a script, a movement trace or a recording through the engine.

mod fit;
mod input;
mod output;
mod pair;
mod player;
mod viewer;

use crate::{destination, engine::Engine, report::Report, say, world::WorldArgs};
use anyhow::{Context, Result, ensure};
use input::{Columns, Lines, Mark, Names, step::Order, trace::Trace};
use ninegrid::{
    Config, Properties, Recording, RecordingError, Snapshot, SnapshotError, View,
    limits::MAX_VIEW_CELLS,
};
use output::Output;
use pair::Pair;
use player::Player;
use std::{
    fs::File,
    io::{Chain, Cursor, Read},
    mem,
    path::PathBuf,
    process::ExitCode,
};
use viewer::{Span, Viewer};

/// Coordinates coarser than this share of the radius earn a warning.
const COARSE: f32 = 0.01;
/// A recording or a snapshot starts with this many fixed bytes.
const BYTES_TO_TELL_BY: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// A script (JSON Lines, one `op` a line), a trace (a table of frame, id, x, y) or a recording
    file: PathBuf,
    #[command(flatten)]
    world: WorldArgs,
    /// Gives everyone in a trace this view, instead of the nine-grid
    #[arg(long, value_name = "R", value_parser = distance, allow_negative_numbers = true)]
    radius: Option<f32>,
    /// Which of a trace's columns is which, by number from 1 or by header name, such as
    /// frame=1,id=2,x=3,y=5
    #[arg(long, value_name = "KEY=COLUMN,...")]
    columns: Option<Columns>,
    /// A trace's decimal mark, for when its numbers don't show it
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
    /// Runs the engine on this thread, with no actors
    #[arg(long)]
    inline: bool,
    /// Leaves each change's lists in the engine's own order
    #[arg(long)]
    unsorted: bool,
    /// Says why ID sees TARGET or doesn't, after each tick at which the reason changes. May be repeated
    #[arg(long, value_name = "ID,TARGET")]
    why: Vec<String>,
    /// Also writes the events to a CSV file, one a row
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Writes one HTML page that shows who sees whom at each tick, and what the ticks took
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The ticks that the page shows, such as 100..120. Of too many, it leaves some out
    #[arg(long, value_name = "FIRST..LAST", requires = "report")]
    report_ticks: Option<Span>,
}

fn distance(text: &str) -> Result<f32, &'static str> {
    let distance = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    distance.map(|distance| distance as f32).ok_or("it must be a finite number, at least 0")
}

enum Input {
    Script(Lines<'static>),
    Trace(Trace),
    Recording(Box<Recording<Source>>),
}

/// A file's first bytes, which were read to tell what it is, and the rest.
type Source = Chain<Cursor<Vec<u8>>, File>;

pub fn run(args: Args) -> Result<ExitCode> {
    let name = args.file.display().to_string();
    destination::check(args.world.config.iter().chain([&args.file]), args.outputs())?;
    let config = args.world.given_config()?;
    let mut input = args.open().context(name.clone())?;
    let names = match &mut input {
        Input::Trace(trace) => mem::take(&mut trace.names),
        _ => Names::default(),
    };
    let pairs: Vec<_> =
        args.why.iter().map(|text| Pair::parse(text, &names)).collect::<Result<_>>()?;
    let config = match config {
        Some(config) => config,
        None => args.default_config(&input)?,
    };
    let properties = args.properties(&config)?;
    let engine = match &input {
        Input::Recording(recording) => {
            let (config, snapshot) =
                (args.world.with_bands(config.clone()), recording.snapshot().clone());
            Engine::restore(config, snapshot, args.inline).context(name.clone())?
        }
        _ => args.world.start(config.clone(), args.inline)?,
    };

    let order = if args.unsorted { Order::AsFound } else { Order::ById };
    let output = Output::new(order, &names, args.csv.as_deref(), args.outputs().next().is_some())?;
    let report = Report::new(&format!("Replay of {name}"));
    let span = args.report.as_ref().map(|_| args.report_ticks.unwrap_or_default());
    let viewer =
        span.map(|span| Viewer::new(&config, &engine, span, &names, &pairs)).transpose()?;
    let mut player = Player::new(&engine, output, report, viewer, pairs);
    let played = match input {
        Input::Script(lines) => player.play_script(lines),
        Input::Trace(trace) => player.play_trace(&trace, properties),
        Input::Recording(recording) => player.play_recording(*recording, |note| args.note(note)),
    };
    let Player { mut output, mut report, viewer, .. } = player;
    played.context(name.clone()).and(output.flush())?;
    say(format_args!("{name}: {}", output.summary()));

    if let Some((path, viewer)) = args.report.as_ref().zip(viewer) {
        if let Some(gaps) = viewer.finish(&engine, &mut report).context(name)? {
            say(format_args!("{}: {gaps}", path.display()));
        }
        report.add_fact("World", engine.grid());
        report.add_fact("Result", output.summary());
        report.write(&engine, path)?;
    }
    engine.shutdown()?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn open(&self) -> Result<Input> {
        let (file, mut start) = (File::open(&self.file)?, Vec::new());
        (&file).take(BYTES_TO_TELL_BY as u64).read_to_end(&mut start)?;
        let is_recording = start.len() == BYTES_TO_TELL_BY
            && matches!(Recording::open(&start[..]), Err(RecordingError::CutOff));
        let is_snapshot = start.len() == BYTES_TO_TELL_BY
            && matches!(Snapshot::from_bytes(&start), Err(SnapshotError::Truncated { .. }));
        ensure!(
            !is_snapshot,
            "this is a snapshot, which has a world but no ticks to replay: restore an engine from \
             it, or replay a recording, which an engine's `record` writes"
        );
        let source = Cursor::new(start).chain(file);
        if is_recording {
            self.refuse_trace_flags("recording")?;
            let recording = Recording::open(source).context("its snapshot can't be read")?;
            return Ok(Input::Recording(Box::new(recording)));
        }
        let mut lines = Lines::new(source);
        if input::is_script(&mut lines)? {
            self.refuse_trace_flags("script")?;
            return Ok(Input::Script(lines));
        }
        let columns = self.columns.clone().unwrap_or_default();
        let trace = Trace::read(lines, &columns, self.decimal, |note| self.note(note))?;
        if trace.rows.is_empty() {
            self.note("there is nothing to replay");
        }
        if self.world.config.is_none() && trace.rows.first().is_some_and(|row| row.z.is_some()) {
            self.note("z counts in distances only with a --config that has distance = \"solid\"");
        }
        let precision = fit::precision(trace.rows.iter().map(|row| row.at));
        if self.radius.is_some_and(|radius| radius > 0.0 && precision > radius * COARSE) {
            self.note(format_args!(
                "coordinates are 32-bit floats, and the largest are rounded to steps of \
                 {precision}: move the data nearer to the origin for finer results"
            ));
        }
        Ok(Input::Trace(trace))
    }

    fn refuse_trace_flags(&self, kind: &str) -> Result<()> {
        ensure!(
            self.radius.is_none() && self.columns.is_none() && self.decimal.is_none(),
            "this is a {kind}, and --radius, --columns and --decimal are for traces"
        );
        Ok(())
    }

    fn default_config(&self, input: &Input) -> Result<Config> {
        let config = match input {
            Input::Recording(recording) => return Ok(recording.config()),
            Input::Script(_) => WorldArgs::default_config(),
            Input::Trace(trace) => {
                Config::new(fit::grid_around(trace.rows.iter().map(|row| row.at), self.radius)?)
            }
        };
        self.note(format_args!("with no --config, the world is {}", config.grid()));
        Ok(config)
    }

    /// Those of everyone in a trace.
    fn properties(&self, config: &Config) -> Result<Properties> {
        let Some(radius) = self.radius else { return Ok(Properties::new()) };
        let (grid, view) = (config.grid(), radius.min(fit::LONGEST_RADIUS));
        let widest = MAX_VIEW_CELLS as f32 * grid.cell_width().min(grid.cell_height());
        ensure!(
            view <= widest,
            "--radius is {radius}, but in this world must be at most {widest}, {MAX_VIEW_CELLS} \
             times a cell's shorter side"
        );
        Ok(Properties::new().with_view(View::Radius(view)))
    }

    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.csv.iter().chain(&self.report)
    }

    fn note(&self, note: impl std::fmt::Display) {
        say(format_args!("{}: note: {note}", self.file.display()));
    }
}
