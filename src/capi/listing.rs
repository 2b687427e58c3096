//! What a snapshot holds.

use super::{
    command::{NINEGRID_ROLE_SCOUTS, NINEGRID_ROLE_SEEN, NINEGRID_ROLE_SEES},
    entity::NinegridEntity,
    prelude::*,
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
#[derive(Default)]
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

/// Lists a snapshot's entities, follows, groups, families and links of rooms. `size` is `sizeof(NinegridEntity)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_snapshot_list(
    snapshot: Option<&NinegridSnapshot>,
    size: usize,
    out: *mut *mut NinegridListing,
    error: *mut NinegridError,
) -> NinegridStatus {
    let list = |kept: &mut Kept| {
        let NinegridSnapshot(snapshot) = required(snapshot, "snapshot")?;
        check_size::<NinegridEntity>(size)?;
        let entities = snapshot.entities().map(NinegridEntity::from);
        let members = snapshot.groups().map(NinegridMember::new);
        let room_links = snapshot.room_links().map(NinegridRoomLink::new);
        let waiting_enters = list_pairs(snapshot.waiting_enters());

        let mut listing = NinegridListing::default();
        (listing.entities, listing.entity_count) = kept.array(entities.collect());
        (listing.follows, listing.follow_count) = kept.array(list_pairs(snapshot.follows()));
        (listing.hides, listing.hide_count) = kept.array(list_pairs(snapshot.hides()));
        (listing.parents, listing.parent_count) = kept.array(list_pairs(snapshot.parents()));
        (listing.waiting_enters, listing.waiting_enter_count) = kept.array(waiting_enters);
        (listing.members, listing.member_count) = kept.array(members.collect());
        (listing.carried, listing.carried_count) = kept.array(snapshot.carried().collect());
        (listing.room_links, listing.room_link_count) = kept.array(room_links.collect());
        Ok(listing)
    };
    unsafe { Lent::create(out, error, list) }
}

/// Frees a listing and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_listing_free(listing: *mut NinegridListing) {
    unsafe { Lent::free(listing) }
}
