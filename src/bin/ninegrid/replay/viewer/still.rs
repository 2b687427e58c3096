//! The world at one tick, as the JSON that `page/still.js` reads.

use super::runs::Sets;
use crate::{
    engine::Engine,
    replay::{input::trace::Frame, names::Names},
};
use anyhow::Result;
use ninegrid::{Entity, EntityId, Error, Properties, Query, Stats, Tick};
use serde::Serialize;
use serde_json::Value;
use std::collections::HashMap;

/// Sights are asked for in batches of this many, which bounds the memory that they take.
const WATCHERS_AT_ONCE: usize = 256;

/// Entities go by their places in `ids`. Ids and groups are strings, as JavaScript would round them.
#[derive(Serialize)]
struct Still {
    tick: String,
    frame: Option<String>,
    /// Each band's first row.
    bands: Vec<u32>,
    ids: Vec<String>,
    x: Vec<f32>,
    y: Vec<f32>,
    z: Vec<f32>,
    gid: Vec<u32>,
    space: Vec<u32>,
    /// A place in `profiles`.
    profile: Vec<usize>,
    profiles: Vec<Value>,
    told: Sets,
    left: Sets,
    waiting: Sets,
    hides: Sets,
    parents: Sets,
    /// A member, and a group in which it sees.
    sees_in: Vec<(u32, String)>,
}

type Places = HashMap<EntityId, u32>;

/// Only straight after `tick`. `None` if it is too large.
pub fn take(
    engine: &Engine,
    stats: &Stats,
    tick: &Tick,
    frame: Option<Frame>,
    names: &Names,
    max_bytes: usize,
) -> Result<Option<String>> {
    let snapshot = engine.snapshot()?;
    let mut entities: Vec<_> = snapshot.entities().collect();
    // Neighbours then have consecutive places, so a sight is a few runs.
    entities
        .sort_unstable_by_key(|it| (it.properties.space, it.gid, it.position.x.to_bits(), it.id));
    let places: Places = entities.iter().map(|it| it.id).zip(0..).collect();
    let mut told = Sets::default();
    for watchers in entities.chunks(WATCHERS_AT_ONCE) {
        match add_sights(engine, watchers, &places, &mut told) {
            Err(Error::AnswerTooLarge { .. }) => return Ok(None),
            Ok(()) if told.bytes() > max_bytes => return Ok(None),
            added => added?,
        }
    }

    let left = tick.changes().flat_map(|it| it.left().iter().map(move |&id| (it.watcher(), id)));
    let viewers = snapshot.groups().filter(|(.., roles)| roles.sees);
    let (profile, profiles) = profiles(&entities)?;
    let still = serde_json::to_string(&Still {
        tick: tick.number().to_string(),
        frame: frame.map(|frame| frame.to_string()),
        bands: stats.bands.iter().map(|band| band.rows.start).collect(),
        ids: entities.iter().map(|it| names.label(it.id).to_string()).collect(),
        x: entities.iter().map(|it| it.position.x).collect(),
        y: entities.iter().map(|it| it.position.y).collect(),
        z: entities.iter().map(|it| it.z).collect(),
        gid: entities.iter().map(|it| it.gid.0).collect(),
        space: entities.iter().map(|it| it.properties.space).collect(),
        profile,
        profiles,
        told,
        left: sets(&places, left),
        waiting: sets(&places, snapshot.waiting_enters()),
        hides: sets(&places, snapshot.hides()),
        parents: sets(&places, snapshot.parents()),
        sees_in: viewers.map(|(id, group, _)| (places[&id], group.to_string())).collect(),
    })?;
    // A name must not end the element that holds it.
    let still = still.replace('<', r"\u003c");
    Ok((still.len() <= max_bytes).then_some(still))
}

fn add_sights(
    engine: &Engine,
    watchers: &[Entity],
    places: &Places,
    told: &mut Sets,
) -> Result<(), Error> {
    let answers = match engine.query_batch(watchers.iter().map(|it| Query::visible_to(it.id))) {
        Err(Error::AnswerTooLarge { .. }) if watchers.len() > 1 => {
            return watchers.chunks(1).try_for_each(|one| add_sights(engine, one, places, told));
        }
        answers => answers?,
    };
    for seen in answers.iter() {
        told.push(seen?.to_vec().iter().map(|id| places[id]).collect());
    }
    Ok(())
}

/// Leaves out the pairs of which one has gone.
fn sets(places: &Places, pairs: impl Iterator<Item = (EntityId, EntityId)>) -> Sets {
    let placed = pairs.filter_map(|(a, b)| Some((*places.get(&a)?, *places.get(&b)?)));
    Sets::of_pairs(places.len(), placed)
}

/// Each entity's place among the distinct sets of properties, and those. Spaces are left out of them.
fn profiles(entities: &[Entity]) -> Result<(Vec<usize>, Vec<Value>)> {
    let (mut places, mut profiles, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    let mut last: Option<(Properties, usize)> = None;
    for properties in entities.iter().map(|it| it.properties.with_space(0)) {
        let place = match last {
            Some((same, place)) if same == properties => place,
            _ => *known.entry(serde_json::to_string(&properties)?).or_insert(profiles.len()),
        };
        if place == profiles.len() {
            let mut profile = serde_json::to_value(properties)?;
            profile["audience"] = properties.audience.map(|group| group.to_string()).into();
            profiles.push(profile);
        }
        places.push(place);
        last = Some((properties, place));
    }
    Ok((places, profiles))
}
