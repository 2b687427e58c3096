//! What a snapshot should list.

use super::Oracle;
use ninegrid::{Roles, Snapshot};

fn in_order<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}

impl Oracle {
    #[track_caller]
    pub fn assert_lists(&self, snapshot: &Snapshot) {
        let (world, last) = (&self.world, &self.last);
        let ids = snapshot.entities().map(|it| it.id);
        assert_eq!(in_order(ids), in_order(world.entities.keys().copied()));
        snapshot.entities().for_each(|it| self.assert_entity(it.id, Some(it)));
        assert_eq!(in_order(snapshot.follows()), in_order(world.follows.iter().copied()));
        assert_eq!(in_order(snapshot.hides()), in_order(world.hides.iter().copied()));
        let parents = world.entities.values().filter_map(|it| Some((it.id, it.parent?)));
        assert_eq!(in_order(snapshot.parents()), in_order(parents));
        let carried = world.entities.values().filter(|child| child.is_carried());
        assert_eq!(in_order(snapshot.carried()), in_order(carried.map(|child| child.id)));
        assert_eq!(in_order(snapshot.room_links()), in_order(world.room_links.0.iter().copied()));

        let flags = |roles: Roles| [roles.sees, roles.seen, roles.scouts];
        let members = world.roles.iter().map(|(&(id, group), &roles)| (id, group, flags(roles)));
        assert_eq!(
            in_order(snapshot.groups().map(|(id, group, roles)| (id, group, flags(roles)))),
            in_order(members.filter(|it| it.2.contains(&true)))
        );

        let waiting = last
            .clients
            .iter()
            .flat_map(|(&watcher, client)| client.waiting().map(move |pair| (watcher, pair.id)));
        assert_eq!(in_order(snapshot.waiting_enters()), in_order(waiting));
    }
}
