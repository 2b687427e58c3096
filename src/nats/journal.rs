//! What the coordinator has done to its world since the bands last ticked, for their replicas to do too.

use super::{contents::Step, wire};
use crate::{
    band::protocol::Request,
    model::batch::Batch,
    recording::format::put_batch,
    world::{Edits, World, replication::WholeWorld},
};
use bytes::Bytes;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The steps may take this much, and beyond it about as much as the whole world would take to send.
const FREE_BYTES: usize = 1 << 20;
const BYTES_PER_ENTITY: usize = 64;
const BYTES_PER_PAIR: usize = 8;

/// One attempt at a tick, which is then committed or refused.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Attempt {
    generation: u64,
    number: u64,
}

/// The coordinator writes it between ticks, and the proxies read it during them. Every band takes part
/// in every attempt, so it holds only the way from the last attempt to the next.
#[derive(Clone, Default)]
pub(super) struct Journal(Arc<Mutex<Chapter>>);

#[derive(Default)]
struct Chapter {
    /// That of the attempt that it leads to.
    number: u64,
    /// It is `None` if no replica can follow, or they grew too long.
    steps: Option<Vec<u8>>,
    /// The first proxy that needs one of these messages makes it for all.
    for_followers: Option<Bytes>,
    for_newcomers: Option<Bytes>,
}

impl Journal {
    pub fn note_batch(&self, batch: &Batch, world: &World) {
        let mut chapter = self.chapter();
        if chapter.steps.is_some() && !batch.is_empty() {
            let mut commands = Vec::new();
            put_batch(&mut commands, batch);
            chapter.write(&Step::Apply(&commands), world);
        }
    }

    /// A tick that was refused has no edits.
    pub fn note_tick(&self, edits: Option<&[Edits]>, world: &World) {
        let mut chapter = self.chapter();
        let number = chapter.number + 1;
        *chapter = Chapter { number, steps: Some(Vec::new()), ..Chapter::default() };
        chapter.write(&edits.map_or(Step::Abandon, |edits| Step::Commit(edits.into())), world);
    }

    /// The message that takes a replica from the attempt that it has `reached` to that of `request`,
    /// unless it is there already.
    pub fn catch_up(&self, reached: &mut Option<Attempt>, request: &Request) -> Option<Bytes> {
        let mut chapter = self.chapter();
        let Chapter { number, steps, for_followers, for_newcomers } = &mut *chapter;
        let attempt = Attempt { generation: request.generation, number: *number };
        let before = reached.replace(attempt);
        if before == Some(attempt) {
            return None;
        }
        let layout = || (*request.layout).clone();
        if let Some(steps) = steps.take() {
            *for_followers = Some(wire::append(&Step::Prepare(layout()), steps).into());
        }
        let follows = before.is_some_and(|it| Attempt { number: it.number + 1, ..it } == attempt);
        let load = || wire::pack(&Step::Load(Box::new(WholeWorld::of(&request.world)), layout()));
        let followed = for_followers.clone().filter(|_| follows);
        Some(followed.unwrap_or_else(|| for_newcomers.get_or_insert_with(load).clone()))
    }

    fn chapter(&self) -> MutexGuard<'_, Chapter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Chapter {
    fn write(&mut self, step: &Step, world: &World) {
        let most = FREE_BYTES
            + BYTES_PER_ENTITY * world.entities()
            + BYTES_PER_PAIR * world.pairs as usize;
        let steps = self.steps.take().map(|steps| wire::append(step, steps));
        self.steps = steps.filter(|steps| steps.len() <= most);
    }
}
