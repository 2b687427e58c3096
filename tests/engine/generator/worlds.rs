//! Kinds of world that a plain seed seldom gives.

use super::{Generator, mix::RichMix};

impl Generator {
    /// A few hundred entities in a few cells, mostly alike and mostly walking.
    pub fn dense(seed: u64) -> Self {
        let mut dense = Self::new(seed, 2);
        let Self { rng, setup, mix, ids, .. } = &mut dense;
        let (columns, rows) = rng.choice([(2, 2), (4, 5), (20, 3), (40, 1)]).unwrap();
        setup.resize(columns, rows);
        (mix.radius, mix.huddle) = (rng.choice([0.0, 0.5, 1.0, 1.0]).unwrap(), 0.0);
        for rate in [&mut mix.limit, &mut mix.follow, &mut mix.beacon, &mut mix.far_view] {
            *rate /= 20.0;
        }
        ids.extend(10..rng.u64(200..500));
        dense
    }

    /// Several hundred targets that gather on one spot and scatter again, in front of a few watchers
    /// with limits. Many have priorities, and heights that lie far apart.
    pub fn with_stampedes(seed: u64) -> Self {
        let mut herd = Self::dense(seed + (7 << 32));
        let Self { rng, mix, rich, plain_batches, .. } = &mut herd;
        (mix.stampede, mix.no_view, mix.space) = (0.25, 0.9, mix.space / 8.0);
        mix.limit = rng.choice([0.2, 0.8]).unwrap();
        mix.depth = rng.choice([1.0, 30.0]).unwrap();
        rich.priority = rng.choice([0.0, 0.03, 0.5]).unwrap();
        rich.z = rng.choice([0.0, 0.8, 0.8]).unwrap();
        rich.attach /= 4.0;
        *plain_batches = 0;
        herd
    }

    /// Groups and families whose sizes keep crossing that at which the engine keeps them otherwise.
    pub fn with_large_circles(seed: u64) -> Self {
        let mut large = Self::new(seed + (8 << 32), 20);
        let Self { rng, mix, rich, ids, groups, plain_batches, .. } = &mut large;
        (mix.large_group, mix.large_family) =
            rng.choice([(0.4, 0.0), (0.4, 0.0), (0.0, 0.4), (0.3, 0.3)]).unwrap();
        rich.scouts = rng.choice([0.0, 0.0, 0.03, 0.3]).unwrap();
        rich.group /= 8.0;
        groups.truncate(2);
        ids.extend(100..150);
        *plain_batches = 0;
        large
    }

    /// Many cells, and watchers and beacons that reach far over them.
    pub fn vast(seed: u64) -> Self {
        let mut vast = Self::new(seed, 80);
        let Self { rng, setup, mix, rich, .. } = &mut vast;
        let [columns, rows] = [(); 2].map(|()| rng.choice([50, 70, 130]).unwrap());
        setup.resize(columns, rows);
        (mix.far_view, mix.huddle) = (rng.choice([0.1, 0.3, 0.5, 1.0]).unwrap(), 0.0);
        mix.limit /= 4.0;
        rich.terrain /= 4.0;
        vast
    }

    /// A world small enough that those who [`walk`](Self::walk) keep meeting.
    pub fn for_walks(seed: u64) -> Self {
        let mut walks = Self::new(seed, 60);
        let Self { rng, setup, mix, plain_batches, .. } = &mut walks;
        let (columns, rows) = rng.choice([(2, 2), (4, 4), (3, 8), (7, 7), (12, 1)]).unwrap();
        setup.resize(columns, rows);
        mix.radius = rng.choice([0.0, 0.5, 1.0, 1.0]).unwrap();
        *plain_batches = plain_batches.saturating_mul(3);
        walks
    }

    /// Several nine-grid watchers to a cell, who can share a change, and a few that are unlike them.
    pub fn of_nine_grids(seed: u64) -> Self {
        let mut alike = Self::for_walks(seed + (9 << 32));
        let Self { rng, setup, mix, rich, ids, plain_batches, .. } = &mut alike;
        let oddity = rng.choice([0.0, 0.03, 0.15]).unwrap();
        *mix = mix.with_oddity(oddity);
        *rich = RichMix::at_rates(|often| often * oddity);
        (rich.touch, rich.signal) = rng.choice([(0.0, 0.0), (0.2, 0.05)]).unwrap();
        setup.report_moves = rng.u8(..4) > 0;
        setup.tiers.truncate(usize::from(rng.u8(..4) == 0));
        ids.extend(100..130);
        *plain_batches = 0;
        alike
    }

    /// Long lists, from which a few vanish and into which a few run in every tick.
    pub fn for_restless_walks(seed: u64) -> Self {
        let mut walks = Self::for_walks(seed);
        let Self { rng, setup, mix, ids, unrest, .. } = &mut walks;
        setup.resize(4, 4);
        (mix.radius, mix.huddle, mix.space, mix.no_view) = (1.0, 0.0, 0.0, 0.6);
        *unrest = rng.choice([0.01, 0.03]).unwrap();
        ids.extend(100..200);
        walks
    }

    /// Long lists that begin with many world beacons, most of which stand still.
    pub fn with_landmarks(seed: u64) -> Self {
        let mut marked = Self::for_walks(seed);
        let Self { rng, mix, ids, .. } = &mut marked;
        (mix.beacon, mix.world_beacon, mix.space, mix.no_view) = (0.5, 0.95, mix.space / 8.0, 0.6);
        mix.idle = rng.choice([0.7, 0.9, 0.97]).unwrap();
        ids.extend(100..180);
        marked
    }

    /// Most watchers have budgets from the start, and there are moves, touches and terrain to tell.
    pub fn with_budgets(seed: u64) -> Self {
        let mut tight = Self::for_walks(seed);
        let Self { rng, setup, rich, plain_batches, .. } = &mut tight;
        let rate = rng.choice([0.1, 0.7]).unwrap();
        (rich.enter_budget, rich.move_budget, rich.bandwidth) = (rate, rate, 0.7);
        (rich.touch, rich.terrain) = (0.3, 0.5);
        (*plain_batches, setup.report_moves) = (0, true);
        tight
    }

    /// The same for clients that can catch up: each hears moves, and no cost is beyond paying.
    pub fn for_clients(seed: u64) -> Self {
        let mut game = Self::with_budgets(seed);
        (game.mix.sleeper, game.mix.nonsense) = (0.0, 0.0);
        game
    }
}
