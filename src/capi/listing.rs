//! What a snapshot holds.

use super::{
    boundary::{Lent, check_size, required, start_of},
    command::{NINEGRID_ROLE_SCOUTS, NINEGRID_ROLE_SEEN, NINEGRID_ROLE_SEES},
    entity::NinegridEntity,
    snapshot::NinegridSnapshot,
    status::{NinegridError, NinegridStatus},
};
use crate::{EntityId, GroupId, Roles};

/// An entity, and another that it is tied to.
#[repr(C)]
pub struct NinegridPair {
    pub id: u64,
    pub target: u64,
}

fn list_pairs(pairs: impl Iterator<Item = (EntityId, EntityId)>) -> Vec<NinegridPair> {
    pairs.map(|(id, target)| NinegridPair { id, target }).collect()
}

/// An entity, and a group in which it has any role.
#[repr(C)]
pub struct NinegridMember {
    pub id: u64,
    pub group: u64,
    /// `NINEGRID_ROLE_` bits.
    pub roles: u32,
}

impl NinegridMember {
    fn new((id, group, Roles { sees, seen, scouts }): (EntityId, GroupId, Roles)) -> Self {
        let roles = u32::from(sees) * NINEGRID_ROLE_SEES
            + u32::from(seen) * NINEGRID_ROLE_SEEN
            + u32::from(scouts) * NINEGRID_ROLE_SCOUTS;
        Self { id, group, roles }
    }
}

/// Two rooms of one space that see each other.
#[repr(C)]
pub struct NinegridRoomLink {
    pub space: u32,
    pub lower_room: u32,
    pub higher_room: u32,
}

impl NinegridRoomLink {
    fn new((space, [lower_room, higher_room]): (u32, [u32; 2])) -> Self {
        Self { space, lower_room, higher_room }
    }
}

/// What a snapshot holds, after every command that came before it, in no particular order.
#[repr(C)]
pub struct NinegridListing {
    pub entities: *const NinegridEntity,
    pub entity_count: usize,
    /// Each follower, with a target that it follows.
    pub follows: *const NinegridPair,
    pub follow_count: usize,
    /// Each watcher, with a target that is hidden from it.
    pub hides: *const NinegridPair,
    pub hide_count: usize,
    /// Each entity that is attached, with its parent.
    pub parents: *const NinegridPair,
    pub parent_count: usize,
    /// As of the last tick: each watcher, with a target that its `enter_budget` or `bandwidth` held back.
    pub waiting_enters: *const NinegridPair,
    pub waiting_enter_count: usize,
    pub members: *const NinegridMember,
    pub member_count: usize,
    /// Each entity that its parent carries.
    pub carried: *const u64,
    pub carried_count: usize,
    pub room_links: *const NinegridRoomLink,
    pub room_link_count: usize,
}

/// What a [`NinegridListing`] points into.
struct Lists {
    entities: Vec<NinegridEntity>,
    follows: Vec<NinegridPair>,
    hides: Vec<NinegridPair>,
    parents: Vec<NinegridPair>,
    waiting_enters: Vec<NinegridPair>,
    members: Vec<NinegridMember>,
    carried: Vec<EntityId>,
    room_links: Vec<NinegridRoomLink>,
}

/// Lists a snapshot's entities, follows, groups, families and links of rooms. `size` is `sizeof(NinegridEntity)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_list(
    snapshot: Option<&NinegridSnapshot>,
    size: usize,
    out: *mut *mut NinegridListing,
    error: *mut NinegridError,
) -> NinegridStatus {
    let list = || {
        let NinegridSnapshot(snapshot) = required(snapshot, "snapshot")?;
        check_size::<NinegridEntity>(size)?;
        let lists = Lists {
            entities: snapshot.entities().map(NinegridEntity::from).collect(),
            follows: list_pairs(snapshot.follows()),
            hides: list_pairs(snapshot.hides()),
            parents: list_pairs(snapshot.parents()),
            waiting_enters: list_pairs(snapshot.waiting_enters()),
            members: snapshot.groups().map(NinegridMember::new).collect(),
            carried: snapshot.carried().collect(),
            room_links: snapshot.room_links().map(NinegridRoomLink::new).collect(),
        };
        Ok(Lent::new(lists, |lists| NinegridListing {
            entities: start_of(&lists.entities),
            entity_count: lists.entities.len(),
            follows: start_of(&lists.follows),
            follow_count: lists.follows.len(),
            hides: start_of(&lists.hides),
            hide_count: lists.hides.len(),
            parents: start_of(&lists.parents),
            parent_count: lists.parents.len(),
            waiting_enters: start_of(&lists.waiting_enters),
            waiting_enter_count: lists.waiting_enters.len(),
            members: start_of(&lists.members),
            member_count: lists.members.len(),
            carried: start_of(&lists.carried),
            carried_count: lists.carried.len(),
            room_links: start_of(&lists.room_links),
            room_link_count: lists.room_links.len(),
        }))
    };
    unsafe { Lent::create(out, error, list) }
}

/// Frees a listing and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_listing_free(listing: *mut NinegridListing) {
    unsafe { Lent::free(listing) }
}
