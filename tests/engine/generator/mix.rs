//! The chance of each feature in one seed.

use fastrand::Rng;

#[derive(Clone, Debug)]
pub struct Mix {
    pub no_view: f32,
    pub radius: f32,
    pub odd_view: f32,
    pub far_view: f32,
    pub space: f32,
    pub layers: f32,
    pub beacon: f32,
    /// Among the beacons.
    pub world_beacon: f32,
    pub limit: f32,
    pub sleeper: f32,
    pub follow: f32,
    pub set: f32,
    pub teleport: f32,
    pub turnover: f32,
    pub nonsense: f32,
    /// Positions on a lattice, so that ties and exact rims happen.
    pub lattice: f32,
    /// Positions within a few cells, so that even a few entities meet.
    pub huddle: f32,
    /// Standing still while the others walk.
    pub idle: f32,
    /// How far apart heights lie, as a multiple of the usual.
    pub depth: f32,
    /// These three are the chances, for each batch, of a change to many entities at once.
    pub stampede: f32,
    pub large_group: f32,
    pub large_family: f32,
    pub exact_queries: f32,
    pub filters: f32,
    pub rich: RichMix,
}

/// The rules that the plainest games do without. A seed may bring them in late, or never.
#[derive(Clone, Debug, Default)]
pub struct RichMix {
    pub range: f32,
    pub height: f32,
    pub z: f32,
    pub audience: f32,
    pub silent: f32,
    pub margin: f32,
    pub no_beacons: f32,
    pub priority: f32,
    pub enter_budget: f32,
    pub move_budget: f32,
    pub jump: f32,
    pub group: f32,
    pub scouts: f32,
    pub odd_roles: f32,
    pub hide: f32,
    pub attach: f32,
    /// Among the attachments.
    pub carried: f32,
    pub touch: f32,
    pub resend: f32,
    pub signal: f32,
    pub bandwidth: f32,
    pub enter_cost: f32,
    pub terrain: f32,
    pub room: f32,
    pub size: f32,
    pub linger: f32,
}

/// Picks a rate for a feature, given a high one.
fn rates(rng: &mut Rng) -> impl FnMut(f32) -> f32 {
    let all_at_once = rng.u8(..4) == 0;
    move |often| {
        if all_at_once { often / 2.0 } else { rng.choice([0.0, 0.0, 0.03, often]).unwrap() }
    }
}

impl Mix {
    /// With none of the rich rules.
    pub fn new(rng: &mut Rng) -> Self {
        let huddle = rng.choice([0.0, 0.8, 1.0]).unwrap();
        Self { huddle, ..Self::at_rates(rates(rng)) }
    }

    /// Its entities move as those of this mix do, and have properties at a share of the high rates.
    pub fn with_oddity(&self, share: f32) -> Self {
        let Self { teleport, turnover, lattice, huddle, idle, .. } = *self;
        Self { teleport, turnover, lattice, huddle, idle, ..Self::at_rates(|often| often * share) }
    }

    /// `rate` gives the rate of a feature from a high one.
    pub fn at_rates(mut rate: impl FnMut(f32) -> f32) -> Self {
        Self {
            no_view: rate(0.6),
            radius: rate(1.0),
            odd_view: rate(0.5),
            far_view: rate(0.2),
            space: rate(0.4),
            layers: rate(0.5),
            beacon: rate(0.2),
            world_beacon: 0.3,
            limit: rate(0.7),
            sleeper: rate(0.6),
            follow: rate(0.3),
            set: rate(0.3),
            teleport: rate(0.3),
            turnover: rate(0.2),
            nonsense: rate(0.1),
            lattice: rate(1.0),
            huddle: 0.0,
            idle: rate(0.9),
            depth: 1.0,
            stampede: 0.0,
            large_group: 0.0,
            large_family: 0.0,
            exact_queries: rate(1.0),
            filters: rate(0.6),
            rich: RichMix::default(),
        }
    }
}

impl RichMix {
    pub fn new(rng: &mut Rng) -> Self {
        let group = rng.choice([0.0, 0.03, 0.1, 0.3]).unwrap();
        let scouts = rng.choice([0.0, 0.1, 0.6]).unwrap();
        let carried = rng.choice([0.0, 0.6, 0.6, 1.0]).unwrap();
        Self { group, scouts, carried, ..Self::at_rates(rates(rng)) }
    }

    pub fn at_rates(mut rate: impl FnMut(f32) -> f32) -> Self {
        Self {
            range: rate(0.5),
            height: rate(0.7),
            z: rate(0.8),
            audience: rate(0.3),
            silent: rate(0.4),
            margin: rate(0.6),
            no_beacons: rate(0.5),
            priority: rate(0.7),
            enter_budget: rate(0.8),
            move_budget: rate(0.8),
            jump: rate(0.2),
            group: rate(0.2),
            scouts: rate(0.4),
            odd_roles: rate(0.6),
            hide: rate(0.2),
            attach: rate(0.3),
            carried: 0.6,
            touch: rate(0.4),
            resend: rate(0.2),
            signal: rate(0.2),
            bandwidth: rate(0.8),
            enter_cost: rate(0.4),
            terrain: rate(0.6),
            room: rate(0.7),
            size: rate(0.5),
            linger: rate(0.8),
        }
    }
}
