//! A trial's result: as JSON, as one screen of text, and as the facts of a report.

use super::{
    backlog::Backlog, capacity::Capacity, clients::Asked, links::Network, memory::Memory,
    refusals::Refusals, tally::Tally,
};
use crate::report::{Latencies, PERCENTILES, Report, Tone, Verdict, milliseconds};
use indicatif::{HumanBytes, HumanCount};
use ninegrid::BandStats;
use serde::Serialize;
use std::{fmt, ops::Range};

const BANDS_ON_SCREEN: usize = 3;
/// A slip under this share of the run is noise.
const NOTABLE_SLIP: f64 = 0.01;

/// The field names are the keys of `--json`, which `docs/load-test.md` lists.
#[derive(Default, Serialize)]
pub struct Summary {
    #[serde(skip)]
    pub title: String,
    pub entities: u64,
    pub ticks: u64,
    pub seconds: f64,
    pub tick_rate: Option<f64>,
    /// That of the tick rate that was asked for, even in an unpaced run.
    #[serde(skip)]
    pub period_ms: f64,
    pub generator_slip_ms: f64,
    #[serde(flatten)]
    pub tally: Tally,
    pub network: Network,
    #[serde(flatten)]
    pub backlog: Backlog,
    /// From when each tick was due.
    pub tick_ms: Latencies,
    /// From when each tick began.
    pub work_ms: Latencies,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queries: Option<Asked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tick_queries: Option<Batches>,
    pub bands: Vec<Band>,
    pub coordinator_busy_ms: f64,
    pub band_restarts: u64,
    pub refused_ticks: Refusals,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resident_bytes: Option<Memory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within_budget: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Capacity>,
    pub interrupted: bool,
}

/// The batches that were asked within the ticks.
#[derive(Default, Serialize)]
pub struct Batches {
    pub answered: u64,
    pub found: u64,
    pub work_ms: Latencies,
}

#[derive(Serialize)]
pub struct Band {
    rows: Range<u32>,
    entities: usize,
    busy_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
}

impl From<BandStats> for Band {
    fn from(BandStats { rows, entities, busy, host, .. }: BandStats) -> Self {
        Self { rows, entities, busy_ms: milliseconds(busy), host }
    }
}

impl Summary {
    pub fn add_to(&self, report: &mut Report) {
        self.verdicts().into_iter().for_each(|verdict| report.add_verdict(verdict));
        report.timeline.set_limits(self.period_ms, self.budget_ms);
        if let Some(asked) = &self.queries {
            report.queries = asked.latency_ms.clone();
        }
        report.add_fact("Run", self.pace());
        report.add_fact("A tick", self.typical_tick());
        if self.tick_rate.is_some() {
            report.add_fact("Times", "the charts and headlines count from when a tick was due");
        }
        if let Some(batches) = &self.tick_queries {
            let [p50, p99] = [0.5, 0.99].map(|share| batches.work_ms.quantile_ms(share));
            let times = format!("of queries in each tick: median {p50:.3} ms, p99 {p99:.3} ms");
            report.add_fact("Batch", times);
        }
        for (name, value) in self.facts() {
            report.add_fact(name, value);
        }
        report.add_fact("Sizes", self.network.sizes());
        let trials = self.capacity.iter().flat_map(|capacity| &capacity.trials);
        for (number, trial) in (1..).zip(trials) {
            report.add_fact(&format!("Trial {number}"), trial);
        }
    }

    pub fn why_clients_fell_behind(&self) -> Option<String> {
        self.queries.as_ref()?.why_behind()
    }

    /// How the run missed a limit on its p99 tick, if it did.
    pub fn miss(&self, limit_ms: f64) -> Option<&'static str> {
        if self.tick_ms.quantile_ms(0.99) > limit_ms {
            Some("MISSED")
        } else if self.refused_ticks.any() {
            Some("MISSED by refused ticks")
        } else {
            self.why_clients_fell_behind().map(|_| "MISSED by the clients")
        }
    }

    fn per_second(&self, count: u64) -> f64 {
        if self.seconds > 0.0 { count as f64 / self.seconds } else { 0.0 }
    }

    fn pace(&self) -> String {
        let (ticks, reached) = (HumanCount(self.ticks), self.per_second(self.ticks));
        let pace = self.tick_rate.map_or("unpaced".into(), |rate| format!("paced at {rate}"));
        format!("{ticks} ticks in {:.2} s, {reached:.1} a second, {pace}", self.seconds)
    }

    /// The median time of a tick's own work, with the mean of what it stands for.
    fn typical_tick(&self) -> String {
        let [commands, events] = [self.tally.commands, self.tally.events()]
            .map(|count| HumanCount(count / self.ticks.max(1)));
        let median_ms = self.work_ms.quantile_ms(0.5);
        format!("{median_ms:.3} ms for {commands} commands and {events} events")
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Tally { commands, enters, leaves, moves, jumps, watched, unwatched, .. } = self.tally;
        let rate = |count| {
            let per_second = HumanCount(self.per_second(count) as u64);
            format!("{} ({per_second} a second)", HumanCount(count))
        };
        let mut facts = vec![("Commands", rate(commands))];
        facts.extend([("Enters", rate(enters)), ("Leaves", rate(leaves))]);
        let answered = self.queries.as_ref().map_or(0, |queries| queries.answered)
            + self.tick_queries.as_ref().map_or(0, |batches| batches.answered);
        let optional = [
            ("Moves", moves),
            ("Jumps", jumps),
            ("Touches", self.tally.touches),
            ("Signals", self.tally.signals),
            ("Cells in", self.tally.cells_entered),
            ("Cells out", self.tally.cells_left),
            ("Watched", watched),
            ("Unwatched", unwatched),
            ("Queries", answered),
            ("Restarts", self.band_restarts),
        ];
        let happened = optional.into_iter().filter(|&(_, count)| count > 0);
        facts.extend(happened.map(|(name, count)| (name, rate(count))));
        facts.extend(self.backlog.facts().chain(self.network.facts()));
        facts.push(("Digest", self.tally.digest.to_string()));
        if let Some(Memory { warm, peak, end }) = self.resident_bytes {
            let [warm, peak, end] = [warm, peak, end].map(HumanBytes);
            facts.push(("Memory", format!("{warm} warm, {end} at the end, {peak} peak")));
        }
        facts
    }

    /// What the reader must not miss, with the most important first.
    fn verdicts(&self) -> Vec<Verdict> {
        let slip_ms = self.generator_slip_ms;
        let slip = (slip_ms / 1e3 > self.seconds * NOTABLE_SLIP).then(|| {
            format!("couldn't keep up between ticks: {slip_ms:.0} ms, not charged to the engine")
        });
        let lag = self.why_clients_fell_behind().map(|why| format!("FELL BEHIND: {why}"));
        let stop = self.interrupted.then(|| "by Ctrl-C: these figures cover what had run".into());
        let remarks = [
            ("Ticks", self.refused_ticks.describe(), Tone::Bad),
            ("Clients", lag, Tone::Bad),
            ("Stopped", stop, Tone::Caution),
            ("Generator", slip, Tone::Caution),
        ];
        let remarks = remarks.map(|(name, text, tone)| Some(Verdict { name, text: text?, tone }));
        let answers = [self.capacity.as_ref().map(Capacity::verdict), self.time_verdict()];
        answers.into_iter().chain(remarks).flatten().collect()
    }

    fn time_verdict(&self) -> Option<Verdict> {
        let (name, limit_ms) =
            self.budget_ms.map_or(("Tick rate", self.period_ms), |budget_ms| ("Budget", budget_ms));
        let p99 = self.tick_ms.quantile_ms(0.99);
        let (outcome, tone) =
            self.miss(limit_ms).map_or(("met", Tone::Good), |how| (how, Tone::Bad));
        let text = format!("{outcome}: p99 is {p99:.3} ms, against {limit_ms:.3} ms");
        (self.ticks > 0).then_some(Verdict { name, text, tone })
    }

    fn write_times(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = PERCENTILES.map(|(name, _)| format!(" {name:>10}"));
        writeln!(f, "{:<18}{}", "Time in ms", names.concat())?;
        let rows = [
            ("tick", Some(&self.work_ms)),
            ("  its queries", self.tick_queries.as_ref().map(|batches| &batches.work_ms)),
            ("tick, from due", self.tick_rate.map(|_| &self.tick_ms)),
            ("query, from due", self.queries.as_ref().map(|queries| &queries.latency_ms)),
        ];
        for (name, times) in rows {
            if let Some(times) = times {
                let times =
                    PERCENTILES.map(|(_, share)| format!(" {:>10.3}", times.quantile_ms(share)));
                writeln!(f, "  {name:<16}{}", times.concat())?;
            }
        }
        Ok(())
    }

    fn write_bands(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bands: Vec<_> = self.bands.iter().enumerate().collect();
        let mut heading = "Work";
        if bands.len() > BANDS_ON_SCREEN {
            bands.sort_by(|(_, a), (_, b)| b.busy_ms.total_cmp(&a.busy_ms));
            bands.truncate(BANDS_ON_SCREEN);
            heading = "Work, busiest";
        }
        let per_tick = |ms: f64| ms / self.ticks.max(1) as f64;
        writeln!(f, "{heading:<18} {:>10} {:>10} {:>10}", "ms a tick", "entities", "rows")?;
        writeln!(f, "  {:<16} {:>10.3}", "coordinator", per_tick(self.coordinator_busy_ms))?;
        for (number, Band { rows, entities, busy_ms, .. }) in bands {
            let (entities, rows) = (HumanCount(*entities as u64).to_string(), format!("{rows:?}"));
            let ms = per_tick(*busy_ms);
            writeln!(f, "  band {number:<11} {ms:>10.3} {entities:>10} {rows:>10}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, bands) = (HumanCount(self.entities), self.bands.len());
        let plural = if bands == 1 { "" } else { "s" };
        writeln!(f, "{}: {entities} entities, {bands} band{plural}", self.title)?;
        writeln!(f, "{}", self.pace())?;
        writeln!(f, "A tick takes {}\n", self.typical_tick())?;
        self.write_times(f)?;
        self.write_bands(f)?;
        // A terminal is read from its prompt, so the most important comes last.
        let verdicts =
            self.verdicts().into_iter().rev().map(|verdict| (verdict.name, verdict.text));
        for lines in [self.facts(), verdicts.collect()] {
            writeln!(f)?;
            lines.iter().try_for_each(|(name, value)| writeln!(f, "{name:<10} {value}"))?;
        }
        Ok(())
    }
}
