//! What each rule costs, against the same world without it.
//!
//! `cargo bench --bench twists -- [SECTION]... [WORD]... [--scale SHARE]` runs the sections that are
//! named, or all, and of their rows those whose names hold every word.

mod catalogue;
mod compare;
#[path = "../harness/mod.rs"]
mod harness;
mod heap;
mod hitches;
mod hunt;
mod limits;
mod plan;
mod table;
mod world;

type Section = (&'static str, fn(&Options));

const SECTIONS: [Section; 4] = [
    ("table", table::run),
    ("hitches", hitches::run),
    ("limits", limits::run),
    ("hunt", hunt::run),
];

struct Options {
    words: Vec<String>,
    /// The numbers of entities are multiplied by this. Worlds keep their density.
    scale: f64,
    /// Of the random combinations.
    seed: u64,
}

impl Options {
    fn wants(&self, row: &str) -> bool {
        self.words.iter().all(|word| row.contains(word))
    }

    /// Measures and prints a row, if it is wanted.
    fn print(&self, row: &str, cells: impl FnOnce() -> Result<String, ninegrid::Error>) {
        if self.wants(row) {
            println!("| {row} | {} |", cells().unwrap_or_else(|error| format!("FAILED: {error}")));
        }
    }

    /// At least 100.
    fn scaled(&self, entities: usize) -> usize {
        ((entities as f64 * self.scale) as usize).max(100)
    }
}

fn parse() -> Result<(Vec<Section>, Options), &'static str> {
    let mut options = Options { words: Vec::new(), scale: 1.0, seed: 0 };
    let (mut sections, mut arguments) = (Vec::new(), std::env::args().skip(1));
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            // Cargo adds this.
            "--bench" => {}
            "--scale" => {
                let scale = arguments.next().and_then(|scale| scale.parse().ok());
                let scale = scale.filter(|scale| (0.001..=10.0).contains(scale));
                options.scale = scale.ok_or("--scale takes a number from 0.001 to 10")?;
            }
            "--seed" => {
                let seed = arguments.next().and_then(|seed| seed.parse().ok());
                options.seed = seed.ok_or("--seed takes a whole number")?;
            }
            word if word.starts_with("--") => return Err("the options are --scale and --seed"),
            word => match SECTIONS.iter().find(|(name, _)| *name == word) {
                Some(&section) => sections.push(section),
                None => options.words.push(argument),
            },
        }
    }
    Ok((if sections.is_empty() { SECTIONS.to_vec() } else { sections }, options))
}

fn main() {
    let (sections, options) = parse().unwrap_or_else(|problem| {
        eprintln!("error: {problem}");
        std::process::exit(2)
    });
    for (name, run) in sections {
        println!("\n## {name}\n");
        run(&options);
    }
}
