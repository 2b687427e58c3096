//! The world at one tick, as the JSON that `page/still.js` reads.

use super::runs::Sets;
use crate::replay::input::{Names, trace::Frame};
use anyhow::Result;
use ninegrid::{
    Change, Entity, EntityId, Gid, InlineEngine, Properties, Query, Roles, Snapshot, Stats, Tick,
    View, limits,
};
use serde::Serialize;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Entities go by their places in `ids`. Ids, groups and tags are strings, as JavaScript would round them.
#[derive(Serialize)]
struct Still {
    tick: String,
    frame: Option<String>,
    /// Each band's first row.
    bands: Vec<u32>,
    ids: Vec<String>,
    /// The removed entities that somebody was told to leave. Their places follow those of `ids`.
    gone: Vec<String>,
    x: Vec<f32>,
    y: Vec<f32>,
    z: Vec<f32>,
    gid: Vec<u32>,
    space: Vec<u32>,
    /// A place in `profiles`.
    profile: Vec<usize>,
    profiles: Vec<Profile>,
    /// Their members are places, but those of `cells_waiting` are gids.
    sets: BTreeMap<&'static str, Sets>,
    groups: Vec<(u32, String, Roles)>,
    carried: Vec<u32>,
    news: BTreeMap<u32, News>,
}

/// Properties that any number of entities have.
#[derive(Serialize)]
struct Profile {
    view: View,
    margin: Option<f32>,
    /// Each of the others that isn't as by default, with its value.
    unusual: Vec<String>,
}

/// The parts of a watcher's change that are no plain sets of entities.
#[derive(Default, PartialEq, Serialize)]
struct News {
    reset: bool,
    touched: Vec<(u32, u32)>,
    signals: Vec<String>,
    cells_left: Vec<Gid>,
    cells_entered: Vec<Gid>,
}

/// The world straight after a tick.
pub struct Moment<'a> {
    /// A copy on this thread answers the many questions without a message for each.
    pub engine: InlineEngine,
    pub tick: &'a Tick,
    pub snapshot: Snapshot,
    pub names: &'a Names,
    /// Each at its place.
    pub entities: Vec<Entity>,
    pub places: HashMap<EntityId, u32>,
}

impl<'a> Moment<'a> {
    pub fn new(snapshot: Snapshot, tick: &'a Tick, names: &'a Names) -> Result<Self> {
        let config = snapshot
            .config()
            .with_bands(1)
            .with_max_entities(limits::MAX_ENTITIES)
            .with_max_pairs(limits::MAX_PAIRS)
            .with_max_events_per_tick(limits::MAX_EVENTS_PER_TICK);
        let engine = InlineEngine::restore(config, snapshot.clone())?;
        let mut entities: Vec<_> = snapshot.entities().collect();
        // Neighbours then have consecutive places, so a sight is a few runs.
        entities.sort_unstable_by_key(|entity| {
            (entity.properties.space, entity.gid, entity.position.x.to_bits(), entity.id)
        });
        let places = entities.iter().map(|entity| entity.id).zip(0..).collect();
        Ok(Self { engine, tick, snapshot, names, entities, places })
    }
}

/// `None` if it is too large.
pub fn take(
    moment: &mut Moment,
    frame: Option<Frame>,
    stats: &Stats,
    max_bytes: usize,
) -> Result<Option<String>> {
    let Moment { ref mut engine, tick, ref snapshot, names, ref entities, ref places } = *moment;
    let place = |id| places.get(&id).copied();
    let mut told = Sets::default();
    for watcher in entities {
        let seen = engine.query(Query::visible_to(watcher.id))?.to_vec();
        told.push(seen.iter().map(|id| places[id]).collect());
        if told.bytes() > max_bytes {
            return Ok(None);
        }
    }

    let left = tick.changes().flat_map(|change| change.left()).copied();
    let gone = Vec::from_iter(BTreeSet::from_iter(left.filter(|&id| place(id).is_none())));
    let sets_of = |pairs: &mut dyn Iterator<Item = (EntityId, EntityId)>| {
        let among_gone = |id| Some((entities.len() + gone.binary_search(&id).ok()?) as u32);
        let placed = pairs.filter_map(|(entity, member)| {
            Some((place(entity)?, place(member).or_else(|| among_gone(member))?))
        });
        Sets::of_pairs(entities.len(), placed)
    };
    let list = |targets: for<'a> fn(&Change<'a>) -> &'a [EntityId]| {
        sets_of(&mut tick.changes().flat_map(|change| {
            targets(&change).iter().map(move |&target| (change.watcher(), target))
        }))
    };
    let waiting_cells = snapshot.waiting_cells().filter_map(|(id, gid)| Some((place(id)?, gid.0)));
    let sets = BTreeMap::from([
        ("told", told),
        ("left", list(|change| change.left())),
        ("entered", list(|change| change.entered())),
        ("moved", list(|change| change.moved())),
        ("jumped", list(|change| change.jumped())),
        ("waiting", sets_of(&mut snapshot.waiting_enters())),
        ("owed", sets_of(&mut snapshot.waiting_updates())),
        ("cells_waiting", Sets::of_pairs(entities.len(), waiting_cells)),
        ("follows", sets_of(&mut snapshot.follows())),
        ("hides", sets_of(&mut snapshot.hides())),
        ("parents", sets_of(&mut snapshot.parents())),
    ]);

    let (profile, profiles) = profiles(entities)?;
    let groups =
        snapshot.groups().map(|(id, group, roles)| (places[&id], group.to_string(), roles));
    let still = script_json(&Still {
        tick: tick.number().to_string(),
        frame: frame.map(|frame| frame.to_string()),
        bands: stats.bands.iter().map(|band| band.rows.start).collect(),
        ids: entities.iter().map(|entity| names.label(entity.id).to_string()).collect(),
        gone: gone.iter().map(|&id| names.label(id).to_string()).collect(),
        x: entities.iter().map(|entity| entity.position.x).collect(),
        y: entities.iter().map(|entity| entity.position.y).collect(),
        z: entities.iter().map(|entity| entity.z).collect(),
        gid: entities.iter().map(|entity| entity.gid.0).collect(),
        space: entities.iter().map(|entity| entity.properties.space).collect(),
        profile,
        profiles,
        sets,
        groups: groups.collect(),
        carried: snapshot.carried().map(|id| places[&id]).collect(),
        news: tick.changes().filter_map(|change| news(change, places)).collect(),
    })?;
    Ok((still.len() <= max_bytes).then_some(still))
}

/// JSON in which no name can end the element that holds it.
pub fn script_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', r"\u003c"))
}

/// The watcher's place and its news, if it is still there and has any.
fn news(change: Change, places: &HashMap<EntityId, u32>) -> Option<(u32, News)> {
    let watcher = *places.get(&change.watcher())?;
    let touched = change.touched().iter().map(|id| places[id]);
    let news = News {
        reset: change.is_reset(),
        touched: touched.zip(change.touched_fields().iter().copied()).collect(),
        signals: change.signals().iter().map(u64::to_string).collect(),
        cells_left: change.cells_left().to_vec(),
        cells_entered: change.cells_entered().to_vec(),
    };
    (news != News::default()).then_some((watcher, news))
}

/// Each entity's place among the distinct sets of properties, and those. Spaces are left out of them.
fn profiles(entities: &[Entity]) -> Result<(Vec<usize>, Vec<Profile>)> {
    let (mut places, mut profiles, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    let mut last: Option<(Properties, usize)> = None;
    for properties in entities.iter().map(|entity| entity.properties.with_space(0)) {
        let place = match last {
            Some((same, place)) if same == properties => place,
            _ => *known.entry(serde_json::to_string(&properties)?).or_insert(profiles.len()),
        };
        if place == profiles.len() {
            let Properties { view, margin, .. } = properties;
            profiles.push(Profile { view, margin, unusual: unusual(properties)? });
        }
        places.push(place);
        last = Some((properties, place));
    }
    Ok((places, profiles))
}

fn unusual(properties: Properties) -> Result<Vec<String>> {
    let keys = |properties: Properties| -> Result<BTreeMap<String, Box<RawValue>>> {
        Ok(serde_json::from_str(&serde_json::to_string(&properties)?)?)
    };
    let usual = keys(Properties::new().with_view(properties.view))?;
    let given =
        keys(properties)?.into_iter().filter(|(key, value)| value.get() != usual[key].get());
    let words = given.map(|(key, value)| {
        format!("{key} {}", value.get().trim_matches('"').trim_end_matches(".0"))
    });
    Ok(words.collect())
}
