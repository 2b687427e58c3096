//! ninegrid beside its peers, on the same scenes, checking that their events agree.
//!
//! Words after `--` narrow it down: `cargo bench --bench peers -- open radius packed`.

#[path = "../harness/mod.rs"]
mod harness;
mod indexed;
mod packed;
mod peer;
mod plain;
mod queries;
mod zinx;

use harness::{Host, Player, VIEWS, figure, is_wanted, median, paired, scene::Scene};
use indexed::{FlatSpatial, Indexed, Kiddo, Rstar};
use ninegrid::View;
use peer::{Floor, Ours, Peer, Theirs};

const SCENES: [&str; 7] = ["small", "open", "siege", "churn", "coast", "realm", "million"];
const NAMES: [&str; 8] =
    ["ninegrid", "floor", "plain", "zinx", "packed", "rstar", "kiddo", "flat_spatial"];

fn peer(name: &str, scene: Scene, by_cells: bool) -> Option<Box<dyn Peer>> {
    Some(match name {
        "plain" if by_cells => Box::new(plain::Plain::new(scene.side)),
        "zinx" if by_cells => Box::new(zinx::Zinx::new(scene.side)),
        "packed" => Box::new(packed::Packed::new(by_cells)),
        "rstar" => Box::new(Indexed::new(Rstar::default(), by_cells)),
        "kiddo" => Box::new(Indexed::new(Kiddo::default(), by_cells)),
        "flat_spatial" => Box::new(Indexed::new(FlatSpatial::new(by_cells), by_cells)),
        _ => return None,
    })
}

fn compare(scene_name: &str, view_name: &str, view: View) {
    let (scene, by_cells) = (harness::scene(scene_name), view == View::Cells(1));
    let mut ours = Ours {
        host: Host::new(scene, view, harness::config(scene)),
        digests: Vec::new(),
        last_events: 0,
    };
    ours.step();
    let (mut own_ms, mut results) = (Vec::new(), Vec::new());
    for name in &NAMES[1..] {
        let times = if !is_wanted(&[scene_name, view_name, name]) {
            None
        } else if *name == "floor" {
            let mut floor = Floor::new(scene, ours.last_events);
            Some(paired(3, &mut ours, &mut floor))
        } else {
            peer(name, scene, by_cells).map(|peer| {
                let mut theirs = Theirs::new(peer, scene);
                // The closest rivals get the most rounds.
                let rounds = match *name {
                    "plain" => 21,
                    "packed" if !by_cells => 9,
                    _ => 3,
                };
                let times = paired(rounds, &mut ours, &mut theirs);
                while ours.digests.len() < theirs.digests.len() {
                    ours.step();
                }
                assert!(ours.digests.starts_with(&theirs.digests), "{name} and ninegrid disagree");
                times
            })
        };
        own_ms.extend(times.as_ref().map(|times| times.first_ms));
        results.push(times);
    }
    let own_ms = (!own_ms.is_empty()).then(|| median(&own_ms));
    print!("| {scene_name} | {view_name} | {} |", own_ms.map(figure).unwrap_or_default());
    for times in &results {
        let cell = times
            .as_ref()
            .map(|times| format!("{} ({}×)", figure(times.second_ms), figure(times.ratio)));
        print!(" {} |", cell.unwrap_or_default());
    }
    println!();
}

fn main() {
    println!("Median tick in ms, and in brackets its ratio to ninegrid's in paired runs.\n");
    println!("| Scene | View | {} |\n|---|---|{}", NAMES.join(" | "), "--:|".repeat(NAMES.len()));
    for (view_name, view) in VIEWS {
        for scene in SCENES
            .into_iter()
            .filter(|scene| NAMES.iter().any(|name| is_wanted(&[scene, view_name, name])))
        {
            compare(scene, view_name, view);
        }
    }
    if is_wanted(&["queries"]) {
        queries::compare();
    }
}
