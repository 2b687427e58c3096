//! What is kept of a watcher from one tick to the next.

use super::terrain::Terrain;

#[derive(Clone, Default)]
pub struct Client {
    /// The targets that are in its sight or linger, by rising id.
    pub pairs: Vec<Pair>,
    pub terrain: Terrain,
    pub overdraft: u64,
}

#[derive(Clone, Copy)]
pub struct Pair {
    pub id: u64,
    pub life: u64,
    pub state: State,
}

/// Each `since` is the number of the first tick in that state.
#[derive(Clone, Copy)]
pub enum State {
    /// The target is in the sight of a silent watcher.
    Unsaid,
    Waits {
        since: u64,
    },
    /// The `piled` fields have been touched, and aren't owed yet.
    Told {
        piled: u32,
        owed: Option<Owed>,
    },
    Lingers {
        since: u64,
        untold: u32,
    },
}

/// An update, which has a move, some fields or both.
#[derive(Clone, Copy)]
pub struct Owed {
    pub since: u64,
    pub has_move: bool,
    pub fields: u32,
}

impl Owed {
    /// What is owed once a move, some fields, both or neither have come due in tick `number`.
    pub fn add(owed: Option<Self>, number: u64, has_move: bool, fields: u32) -> Option<Self> {
        let mut owed = owed.unwrap_or(Self { since: number, has_move: false, fields: 0 });
        owed.has_move |= has_move;
        owed.fields |= fields;
        (owed.has_move || owed.fields != 0).then_some(owed)
    }
}

impl State {
    /// The target has been told, and nothing more is to be said of it.
    pub const UP_TO_DATE: Self = Self::Told { piled: 0, owed: None };

    pub fn is_told(self) -> bool {
        matches!(self, Self::Told { .. } | Self::Lingers { .. })
    }

    pub fn is_in_sight(self) -> bool {
        !matches!(self, Self::Lingers { .. })
    }
}

impl Client {
    pub fn told(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.state.is_told())
    }

    pub fn sight(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.state.is_in_sight())
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| matches!(pair.state, State::Waits { .. }))
    }
}
