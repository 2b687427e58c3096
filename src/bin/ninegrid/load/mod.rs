//! `ninegrid load`: drives an engine as a game server would, and times it.

mod args;
mod backlog;
mod capacity;
mod clients;
mod dice;
mod features;
mod game;
mod herds;
mod links;
mod memory;
mod pace;
mod population;
mod quantity;
mod questions;
mod refusals;
mod rooms;
pub mod sabotage;
mod scenario;
mod scene;
mod search;
mod server;
mod step;
mod stop;
mod summary;
mod tally;
mod trial;
mod workload;

pub use args::Args;

use crate::{destination, say};
use std::{
    io::{self, Write},
    process::ExitCode,
};
use stop::Stop;
use summary::Summary;
use trial::Finished;

const OVER_BUDGET: u8 = 3;

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let workload = args.workload()?;
    destination::check(&args.scenario, &args.report)?;
    if let Some(address) = args.metrics {
        ninegrid::telemetry::serve(address)?;
    }
    let stop = Stop::on_ctrl_c()?;

    let Finished { summary, report } = match args.capacity {
        true => search::run(&args, &workload, &stop)?,
        false => trial::run(&args, &workload, &stop)?,
    };
    // A failure of either output must not cost the other.
    let printed = print(&summary, args.json);
    if let Some((path, mut report)) = args.report.as_ref().zip(report.transpose()?) {
        summary.add_to(&mut report);
        report.save(path)?;
    }
    printed?;
    if let Some(refusal) = summary.refused_ticks.first.as_ref().filter(|_| !args.capacity) {
        anyhow::bail!("{refusal}");
    }

    Ok(if summary.interrupted {
        stop::INTERRUPTED.into()
    } else if summary.within_budget == Some(false) {
        OVER_BUDGET.into()
    } else {
        ExitCode::SUCCESS
    })
}

fn print(summary: &Summary, as_json: bool) -> io::Result<()> {
    if let Some(why) = summary.why_clients_fell_behind().filter(|_| as_json) {
        say(format_args!("the clients fell behind: {why}"));
    }
    let text = if as_json { serde_json::to_string(summary)? } else { summary.to_string() };
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        // A reader that has gone must not change the exit status.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
