//! Gives each running engine an `engine` label of its own, so that no two add up their gauges.

use super::lock;
use std::{collections::BTreeSet, ptr, sync::Mutex};

static IN_USE: Mutex<BTreeSet<(RecorderId, String)>> = Mutex::new(BTreeSet::new());

/// A recorder's address. Engines that record to different recorders may share a label.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RecorderId(usize);

impl RecorderId {
    /// That of this thread's recorder, if it has one.
    pub fn current() -> Option<Self> {
        // The facade doesn't say whether one is installed, but its stand-in for none has no size.
        metrics::with_recorder(|recorder| {
            (size_of_val(recorder) > 0).then(|| Self(ptr::from_ref(recorder).addr()))
        })
    }
}

/// A label that no other engine gets until this is dropped.
pub(super) struct EngineLabel {
    recorder: RecorderId,
    pub text: String,
}

impl EngineLabel {
    /// The first that is free of `name`, `name-2`, `name-3` and so on.
    pub fn claim(recorder: RecorderId, name: &str) -> Self {
        let mut in_use = lock(&IN_USE);
        let (mut text, mut number) = (name.to_owned(), 1);
        while !in_use.insert((recorder, text.clone())) {
            number += 1;
            text = format!("{name}-{number}");
        }
        Self { recorder, text }
    }
}

impl Drop for EngineLabel {
    fn drop(&mut self) {
        lock(&IN_USE).remove(&(self.recorder, self.text.clone()));
    }
}
