//! The flags that turn a view feature on in any workload, so that its cost can be measured.

use super::{
    scene::mix,
    step::{Arrival, Order, Step},
};
use crate::flags::WithGiven;
use anyhow::Context;
use clap::value_parser;
use ninegrid::{Beacon, Config, EntityId, Grid, Tier, View, limits::MAX_VIEW_CELLS};
use std::collections::{BTreeSet, HashMap};

const DEFAULT_PARTY_SIZE: u8 = 5;
const DEFAULT_FAR_CELLS: u32 = 10;

#[derive(clap::Args, Default)]
pub struct Features {
    /// How much farther a watcher sees a target that it already saw
    #[arg(long, value_name = "DISTANCE")]
    radius_margin: Option<f32>,
    /// How far an entity may stray from its cell and keep it
    #[arg(long, value_name = "DISTANCE")]
    cell_margin: Option<f32>,
    /// Deals the entities out to N spaces
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub spaces: Option<u32>,
    /// Deals the entities out to N layers, each of which sees only itself
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=32))]
    layers: Option<u32>,
    /// Makes N entities beacons
    #[arg(long, value_name = "N")]
    beacons: Option<usize>,
    /// From how far the beacons are seen: a distance, or world [default: world]
    #[arg(long, value_name = "DISTANCE", requires = "beacons", value_parser = beacon)]
    beacon_distance: Option<Beacon>,
    /// Makes N parties of watchers that move and wake, who all follow each other
    #[arg(long, value_name = "N")]
    parties: Option<usize>,
    /// How many members a party has [default: 5]
    #[arg(long, value_name = "N", requires = "parties")]
    #[arg(value_parser = value_parser!(u8).range(2..=40))]
    party_size: Option<u8>,
    /// Lets each watcher see only its nearest N
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Gives N watchers a wide view
    #[arg(long, value_name = "N")]
    far_sighted: Option<usize>,
    /// How many cells far those watchers see [default: 10]
    #[arg(long, value_name = "N", requires = "far_sighted")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_VIEW_CELLS)))]
    far_cells: Option<u32>,
    /// Reports the targets that moved
    #[arg(long)]
    report_moves: bool,
    /// Reports moves, and those past BEYOND only once in EVERY ticks. May be repeated
    #[arg(long = "tier", value_name = "BEYOND:EVERY", value_parser = tier)]
    tiers: Vec<Tier>,
    /// Reports who gained a first watcher or lost the last
    #[arg(long)]
    report_watched: bool,
}

fn beacon(text: &str) -> anyhow::Result<Beacon> {
    match text {
        "world" => Ok(Beacon::World),
        _ => text.parse().map(Beacon::Within).context("expected a distance, or world"),
    }
}

fn tier(text: &str) -> anyhow::Result<Tier> {
    text.split_once(':')
        .and_then(|(beyond, every)| Some(Tier::new(beyond.parse().ok()?, every.parse().ok()?)))
        .context("expected a distance and a number of ticks, such as 50:4")
}

impl Features {
    /// Turns on the features that belong to the whole world.
    pub fn configure(&self, config: Config) -> Config {
        let tiers = (!self.tiers.is_empty()).then(|| self.tiers.clone());
        let report_moves = self.report_moves || tiers.is_some();
        config
            .with_given(self.radius_margin, Config::with_radius_margin)
            .with_given(self.cell_margin, Config::with_cell_margin)
            .with_given(tiers, Config::with_tiers)
            .with_given(report_moves.then_some(true), Config::with_report_moves)
            .with_given(self.report_watched.then_some(true), Config::with_report_watched)
    }
}

/// What sets one entity apart. Whoever replaces it takes the role over.
#[derive(Default)]
struct Role {
    is_beacon: bool,
    is_far_sighted: bool,
    /// Its place in [`Cast::party_members`].
    party_seat: Option<usize>,
}

/// Turns on the features that belong to entities, as they arrive.
pub struct Cast<'a> {
    features: &'a Features,
    cell_side: f32,
    roles: HashMap<EntityId, Role>,
    /// One party after another.
    party_members: Vec<EntityId>,
    party_size: usize,
}

impl<'a> Cast<'a> {
    /// Deals the roles out evenly among the arrivals of step 0.
    pub fn new(features: &'a Features, grid: &Grid, everyone: &[Arrival]) -> Self {
        let watchers = || everyone.iter().filter(|arrival| arrival.properties.view != View::None);
        let party_size = usize::from(features.party_size.unwrap_or(DEFAULT_PARTY_SIZE));
        let seats = features.parties.unwrap_or(0).saturating_mul(party_size);
        // Monsters with aggro views would make a party's moves seem nearly free.
        let likeness = |arrival: &Arrival| (arrival.walks, arrival.properties.wakes);
        let most_like_a_player = watchers().map(likeness).max();
        let players = watchers().filter(|it| Some(likeness(it)) == most_like_a_player);
        let party_members: Vec<_> = spread(players, seats).map(|member| member.id).collect();

        let mut roles = HashMap::<_, Role>::new();
        for arrival in spread(everyone.iter(), features.beacons.unwrap_or(0)) {
            roles.entry(arrival.id).or_default().is_beacon = true;
        }
        for arrival in spread(watchers(), features.far_sighted.unwrap_or(0)) {
            roles.entry(arrival.id).or_default().is_far_sighted = true;
        }
        for (seat, &id) in party_members.iter().enumerate() {
            roles.entry(id).or_default().party_seat = Some(seat);
        }
        let cell_side = grid.cell_width().min(grid.cell_height());
        Self { features, cell_side, roles, party_members, party_size }
    }

    /// Gives a step's arrivals their properties, and appends the follows that they need.
    pub fn dress(&mut self, step: &mut Step) {
        let mut new_seats = BTreeSet::new();
        for arrival in &mut step.arrivals {
            self.dress_as_anyone(arrival);
            if let Some(role) = self.roles.remove(&arrival.replaces.unwrap_or(arrival.id)) {
                self.dress_for(&role, arrival);
                if let Some(seat) = role.party_seat {
                    self.party_members[seat] = arrival.id;
                    new_seats.insert(seat);
                }
                self.roles.insert(arrival.id, role);
            }
        }
        for &seat in &new_seats {
            let first = seat - seat % self.party_size;
            let party = first..(first + self.party_size).min(self.party_members.len());
            for mate in party.filter(|&mate| mate != seat) {
                let [newcomer, other] = [seat, mate].map(|seat| self.party_members[seat]);
                step.orders.push(Order::Follow { id: newcomer, target: other });
                if !new_seats.contains(&mate) {
                    step.orders.push(Order::Follow { id: other, target: newcomer });
                }
            }
        }
    }

    fn dress_as_anyone(&self, Arrival { id, properties, .. }: &mut Arrival) {
        let lot = mix(*id);
        if let Some(spaces) = self.features.spaces {
            properties.space = lot as u32 % spaces;
        }
        if let Some(layers) = self.features.layers {
            properties.layers = 1 << ((lot >> 32) as u32 % layers);
            properties.sees = properties.layers;
        }
        if properties.view != View::None {
            properties.limit = self.features.limit.or(properties.limit);
        }
    }

    fn dress_for(&self, role: &Role, Arrival { properties, .. }: &mut Arrival) {
        if role.is_beacon {
            properties.beacon = Some(self.features.beacon_distance.unwrap_or(Beacon::World));
        }
        if role.is_far_sighted {
            let cells = self.features.far_cells.unwrap_or(DEFAULT_FAR_CELLS);
            properties.view = match properties.view {
                View::Radius(_) => View::Radius(cells as f32 * self.cell_side),
                _ => View::Cells(cells),
            };
        }
    }
}

/// `count` evenly spaced items, or all of them if there are fewer.
pub fn spread<I: Iterator + Clone>(items: I, count: usize) -> impl Iterator<Item = I::Item> {
    let gap = items.clone().count().checked_div(count).unwrap_or(1);
    items.step_by(gap.max(1)).take(count)
}
