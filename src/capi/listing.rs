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
    /// As of the last tick: each watcher, with a target that its `enter_budget` held back.
    pub waiting_enters: *const NinegridPair,
    pub waiting_enter_count: usize,
    pub members: *const NinegridMember,
    pub member_count: usize,
}

/// Lists a snapshot's entities, follows, groups and families. `size` is `sizeof(NinegridEntity)`.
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
        let pairs = [
            list_pairs(snapshot.follows()),
            list_pairs(snapshot.hides()),
            list_pairs(snapshot.parents()),
            list_pairs(snapshot.waiting_enters()),
        ];
        let members: Vec<_> = snapshot.groups().map(NinegridMember::new).collect();
        let entities: Vec<_> = snapshot.entities().map(NinegridEntity::from).collect();
        let owner = (entities, pairs, members);
        Ok(Lent::new(owner, |(entities, [follows, hides, parents, waiting], members)| {
            NinegridListing {
                entities: start_of(entities),
                entity_count: entities.len(),
                follows: start_of(follows),
                follow_count: follows.len(),
                hides: start_of(hides),
                hide_count: hides.len(),
                parents: start_of(parents),
                parent_count: parents.len(),
                waiting_enters: start_of(waiting),
                waiting_enter_count: waiting.len(),
                members: start_of(members),
                member_count: members.len(),
            }
        }))
    };
    unsafe { Lent::create(out, error, list) }
}

/// Frees a listing and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_listing_free(listing: *mut NinegridListing) {
    unsafe { Lent::free(listing) }
}
