//! Follows, hides, memberships and links between rooms.

use super::body::Slot;
use crate::{
    collections::{Multimap, Relation, Set},
    model::GroupId,
};
use serde::{Deserialize, Serialize};

/// One fact that a command sets or clears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Link {
    Follow { watcher: Slot, target: Slot },
    Hide { watcher: Slot, target: Slot },
    Member { member: Slot, group: GroupId, role: Role },
    Rooms(RoomLink),
}

impl Link {
    /// The entities that it is about.
    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        let slots = match self {
            Self::Follow { watcher, target } | Self::Hide { watcher, target } => {
                [Some(watcher), Some(target)]
            }
            Self::Member { member, .. } => [Some(member), None],
            Self::Rooms(_) => [None, None],
        };
        slots.into_iter().flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    Sees,
    Seen,
    Scouts,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Sees, Self::Seen, Self::Scouts];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RoomLink {
    pub space: u32,
    /// The lower comes first.
    pub rooms: [u32; 2],
}

impl RoomLink {
    #[inline]
    pub fn new(space: u32, [a, b]: [u32; 2]) -> Self {
        Self { space, rooms: [a.min(b), a.max(b)] }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Links {
    /// From watchers to targets.
    pub follows: Relation<Slot, Slot>,
    pub hides: Relation<Slot, Slot>,
    /// For each role, from members to groups.
    roles: [Relation<Slot, GroupId>; 3],
    /// The groups whose members are shared by those who see in them, and aren't stored by each. Those are
    /// the large ones, and those with scouts.
    pub shared_groups: Set<GroupId>,
    /// From each space and room to the rooms that are linked to it, and how many links that makes.
    pub doors: Multimap<[u32; 2], u32>,
    pub room_links: usize,
    /// From each space to its beacons for the whole world. These follow from properties.
    pub world_beacons: Multimap<u32, Slot>,
}

impl Links {
    /// Sets or clears a link, and gives whether that changed anything.
    pub fn set(&mut self, link: Link, holds: bool) -> bool {
        match link {
            Link::Follow { watcher, target } => self.follows.set(watcher, target, holds),
            Link::Hide { watcher, target } => self.hides.set(watcher, target, holds),
            Link::Member { member, group, role } => {
                let has_changed = self.roles[role as usize].set(member, group, holds);
                if has_changed && role != Role::Sees {
                    self.survey_group(group);
                }
                has_changed
            }
            Link::Rooms(RoomLink { space, rooms: [a, b] }) => {
                let has_changed =
                    self.doors.set([space, a], b, holds) && self.doors.set([space, b], a, holds);
                if has_changed {
                    self.room_links = if holds { self.room_links + 1 } else { self.room_links - 1 };
                }
                has_changed
            }
        }
    }

    pub fn holds(&self, link: Link) -> bool {
        match link {
            Link::Follow { watcher, target } => self.follows.forward.contains(watcher, target),
            Link::Hide { watcher, target } => self.hides.forward.contains(watcher, target),
            Link::Member { member, group, role } => self.groups(role).contains(member, group),
            Link::Rooms(RoomLink { space, rooms: [a, b] }) => self.doors.contains([space, a], b),
        }
    }

    /// Clears a link that holds, and sets one that doesn't.
    pub fn toggle(&mut self, link: Link) {
        if !self.set(link, true) {
            self.set(link, false);
        }
    }

    /// From each entity to the groups in which it has a role.
    #[inline]
    pub fn groups(&self, role: Role) -> &Multimap<Slot, GroupId> {
        &self.roles[role as usize].forward
    }

    /// From each group to its members that have a role.
    #[inline]
    pub fn members(&self, role: Role) -> &Multimap<GroupId, Slot> {
        &self.roles[role as usize].backward
    }

    fn survey_group(&mut self, group: GroupId) {
        const LARGE: usize = 32;
        if self.members(Role::Seen).count(group) >= LARGE
            || self.members(Role::Scouts).count(group) > 0
        {
            self.shared_groups.insert(group);
        } else {
            self.shared_groups.remove(&group);
        }
    }

    /// Whether what is in one room of a space can be seen from another.
    #[inline]
    pub fn joins(&self, space: u32, rooms: [u32; 2]) -> bool {
        rooms[0] == rooms[1] || self.doors.contains([space, rooms[0]], rooms[1])
    }

    /// The links that end when an entity is removed.
    pub fn of(&self, slot: Slot) -> Vec<Link> {
        let mut links = Vec::new();
        links.extend(
            self.follows.forward.of(slot).map(|target| Link::Follow { watcher: slot, target }),
        );
        links.extend(
            self.follows.backward.of(slot).map(|watcher| Link::Follow { watcher, target: slot }),
        );
        links
            .extend(self.hides.forward.of(slot).map(|target| Link::Hide { watcher: slot, target }));
        links.extend(
            self.hides.backward.of(slot).map(|watcher| Link::Hide { watcher, target: slot }),
        );
        for role in Role::ALL {
            links.extend(self.groups(role).of(slot).map(|group| Link::Member {
                member: slot,
                group,
                role,
            }));
        }
        links
    }

    pub fn all(&self) -> impl Iterator<Item = Link> {
        let follows =
            self.follows.forward.pairs().map(|(watcher, target)| Link::Follow { watcher, target });
        let hides =
            self.hides.forward.pairs().map(|(watcher, target)| Link::Hide { watcher, target });
        let members = Role::ALL.into_iter().flat_map(|role| {
            self.groups(role).pairs().map(move |(member, group)| Link::Member {
                member,
                group,
                role,
            })
        });
        let doors = self.doors.pairs().filter(|&([_, a], b)| a < b);
        follows
            .chain(hides)
            .chain(members)
            .chain(doors.map(|([space, a], b)| Link::Rooms(RoomLink { space, rooms: [a, b] })))
    }
}
