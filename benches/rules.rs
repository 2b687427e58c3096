//! What groups, scouts, attachments, audiences and budgets cost, each against a world without them.
//!
//! Words after `--` choose pairs: `cargo bench --bench rules -- teams budgets`.

mod harness;

use harness::{
    Player, chosen, figure,
    game::Command::{Add, Follow, Move, Remove},
    paired,
    scene::{RADIUS, Scene},
    world::{World, game, play},
};
use ninegrid::{Command, Properties, Roles, View};
use std::collections::{HashMap, HashSet};

const NAMES: [&str; 4] = ["teams", "guild", "mounted", "budgets"];
/// Long enough for a full view to enter within its budget.
const WARM_UP_STEPS: usize = 16;
const ROUNDS: usize = 41;
/// The layers of the whole games.
const PLAYERS: u32 = 1;
const MONSTERS: u32 = 2;

fn seeing(radius: f32) -> Properties {
    Properties::new().with_view(View::Radius(radius))
}

/// The monsters of `continent`, with 8 teams in the place of its players.
fn teams(has_groups: bool) -> World {
    const TEAMS: usize = 8;
    const SCOUTS: usize = TEAMS * 2_000;
    const WATCHERS: usize = TEAMS * 16;
    let (land, mut monsters) = (game("continent"), HashSet::new());
    // Another seed, for other ids than the monsters'.
    let members = Scene::square((SCOUTS + WATCHERS) as u64, land.side, 1);
    World::new(land.config().unwrap(), move |step, batch| {
        let commands = land.commands(step).into_iter().filter(|command| match *command {
            Add { id, traits, .. } => traits.layers == MONSTERS && monsters.insert(id),
            Move { id, .. } => monsters.contains(&id),
            Remove { .. } | Follow { .. } => false,
        });
        batch.extend(commands.map(Command::from));
        play(members, step, batch, |batch, number, id, at| {
            let scouts = number < SCOUTS;
            let view = if scouts { seeing(RADIUS).with_silent(has_groups) } else { seeing(0.0) };
            batch.add_with(id, at, view);
            if has_groups {
                let roles = Roles::new().with_sees(!scouts).with_scouts(scouts);
                batch.join(id, (number % TEAMS) as u64, roles);
            }
        });
    })
}

/// 5,000 who stand still, and a stranger who walks among them.
fn guild(has_group: bool) -> World {
    const STRANGER: u64 = 0;
    let land = game("continent");
    let members = Scene::square(5_000, land.side, 0);
    World::new(land.config().unwrap(), move |step, batch| {
        let place = [5_000.0 + (step % 1_000) as f32, 5_000.0];
        if step > 0 {
            batch.move_to(STRANGER, place);
            return;
        }
        batch.add_with(STRANGER, place, seeing(RADIUS));
        play(members, step, batch, |batch, _, id, at| {
            batch.add_with(id, at, seeing(RADIUS));
            if has_group {
                batch.join(id, 1, Roles::new());
            }
        });
    })
}

/// `continent` with groups for its follows. Each of its 20,000 players has a drop where it logged
/// in, and one in three has a mount. Both come and go with the player.
fn mounted() -> World {
    let (mount_of, drop_of) = (|player: u64| player ^ 1, |player: u64| player ^ 2);
    let thing = Properties::new().with_view(View::None);
    let (land, mut riders) = (game("continent"), HashSet::new());
    World::new(land.config().unwrap(), move |step, batch| {
        // A party is named after the drop of its lowest id, so that it is no player's own group.
        let (mut lowest, mut members) = (HashMap::new(), Vec::new());
        for command in land.commands(step) {
            if let Follow { id, target } = command {
                let low = lowest.entry(id).or_insert_with(|| {
                    members.push(id);
                    id
                });
                *low = target.min(*low);
                continue;
            }
            batch.push(command.into());
            match command {
                Add { id, at, traits } if traits.layers == PLAYERS => {
                    batch.join(id, id, Roles::new().with_seen(false));
                    batch.add_with(drop_of(id), at, thing.with_layers(MONSTERS).with_audience(id));
                    if id.is_multiple_of(3) {
                        riders.insert(id);
                        batch.add_with(mount_of(id), at, thing).attach(id, mount_of(id));
                    }
                }
                Move { id, to } if riders.contains(&id) => _ = batch.move_to(mount_of(id), to),
                // Only players log out.
                Remove { id } => {
                    batch.remove(drop_of(id));
                    if riders.remove(&id) {
                        batch.remove(mount_of(id));
                    }
                }
                _ => {}
            }
        }
        members.iter().for_each(|id| _ = batch.join(*id, drop_of(lowest[id]), Roles::new()));
    })
}

fn budgets() -> World {
    let battle = game("battle");
    World::new(battle.config().unwrap(), move |step, batch| {
        for command in battle.commands(step) {
            match command {
                Add { id, at, traits } => {
                    let budgeted = traits.properties().with_enter_budget(8).with_move_budget(30);
                    batch.add_with(id, at, budgeted.with_priority((id % 3) as u8))
                }
                _ => batch.push(command.into()),
            };
        }
    })
}

fn run(name: &str) {
    let (what, goal, mut worlds) = match name {
        "teams" => (
            "8 teams of 2,000 silent scouts and 16 watchers, against plain watchers",
            "2×",
            [false, true].map(teams),
        ),
        "guild" => ("a still group of 5,000 while a stranger walks", "", [false, true].map(guild)),
        "mounted" => (
            "`continent` with groups, mounts and 20,000 owner-only drops",
            "1.3×",
            [World::of(game("continent")), mounted()],
        ),
        "budgets" => (
            "`battle` with budgets of 8 enters and 30 moves, and three priorities",
            "1.5×",
            [World::of(game("battle")), budgets()],
        ),
        _ => unreachable!("{name} is not among the names"),
    };
    let events = worlds.each_mut().map(|world| {
        (0..WARM_UP_STEPS).for_each(|_| _ = world.step());
        // The tiers repeat every four ticks.
        (0..4).map(|_| (world.step(), world.events).1).sum::<u64>() / 4
    });
    let [plain, ruled] = &mut worlds;
    let times = paired(ROUNDS, plain, ruled);
    let [plain_ms, ms, ratio] = [times.first_ms, times.second_ms, times.ratio].map(figure);
    println!(
        "| {name} | {what} | {plain_ms} | {} | {ms} | {} | {ratio}× | {goal} |",
        events[0], events[1]
    );
}

fn main() {
    let names = chosen(&NAMES);
    println!(
        "Median tick in ms, mean events a tick, and the time with the rules over that without.\n"
    );
    println!("| Pair | World | Without, ms | Events | With, ms | Events | Ratio | Goal |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    names.into_iter().for_each(run);
}
