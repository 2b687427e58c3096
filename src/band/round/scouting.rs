//! The first half of a tick in a world with scouts: what each scout sees by itself, for its groups.

use super::Round;
use crate::{
    collections::Map,
    model::GroupId,
    sight::{Source, Watcher},
    world::{Flags, Loan, Loans, Role, Slot},
};

impl Round<'_> {
    /// It gives up once it has found more than `most`.
    pub fn scout(mut self, most: u64) -> Option<Loans> {
        let (world, links) = (self.world, &self.world.now.links);
        let (mut loans, mut own) = (Loans::default(), Vec::new());
        let (mut unsettled, mut count) = (Map::default(), 0);
        let mut scouts: Vec<_> =
            links.groups(Role::Scouts).keys().filter(|&scout| self.owns(scout)).collect();
        scouts.retain(|&scout| world.now.body(scout).has(Flags::WATCHES));
        let tile = |&scout: &Slot| world.now.body(scout).address.tile();
        scouts.sort_unstable_by_key(tile);
        for neighbours in scouts.chunk_by(|a, b| tile(a) == tile(b)) {
            self.open_neighbourhood(neighbours);
            let mut visit = self.visit();
            for &scout in neighbours {
                own.clear();
                let sources = visit.list_own_sight(scout, &mut own);
                let watcher = Watcher::new(&world.now, world.rules(), scout);
                let is_seen_in = |&group: &GroupId| links.members(Role::Sees).count(group) > 0;
                for group in links.groups(Role::Scouts).of(scout).filter(is_seen_in) {
                    let loans = loans.entry(group).or_default();
                    let known = loans.len();
                    lend(&watcher, scout, false, loans);
                    own.iter().for_each(|&target| lend(&watcher, target, true, loans));
                    for &source in &sources {
                        lend_source(&watcher, group, source, &mut unsettled, loans);
                    }
                    count += (loans.len() - known) as u64;
                    (count <= most).then_some(())?;
                }
            }
        }
        Some(loans)
    }
}

/// Notes how far a scout is from each member of a target's family.
#[inline]
fn lend(watcher: &Watcher, target: Slot, is_lent: bool, loans: &mut Map<Slot, Loan>) {
    for member in watcher.state.family(target) {
        let loan = Loan {
            distance_squared: watcher.distance_squared(member),
            is_lent: is_lent && member == target,
        };
        loans.entry(member).or_insert(loan).merge(loan);
    }
}

/// Lends the members of a source that a scout shares. In a team whose members all scout, each is
/// at no distance from a scout, and so is all that it carries. Once one scout has lent them, the others
/// can pass them over. `unsettled` has those that they can't.
fn lend_source(
    watcher: &Watcher,
    group: GroupId,
    source: Source,
    unsettled: &mut Map<(GroupId, Source), Vec<Slot>>,
    loans: &mut Map<Slot, Loan>,
) {
    let state = watcher.state;
    let is_group = matches!(source, Source::Group(_));
    let mut offer = |target: Slot| {
        if target != watcher.slot
            && watcher.hidden(target).is_none()
            && (is_group || watcher.sees_beacon(target, false))
        {
            lend(watcher, target, true, loans);
        }
    };
    if let Some(members) = unsettled.get(&(group, source)) {
        return members.iter().copied().for_each(offer);
    }
    let members = || source.own_members(state);
    members().for_each(&mut offer);
    if is_group && !watcher.has_hides() {
        let is_settled = |member| {
            let body = state.body(member);
            member != watcher.slot
                && body.has(Flags::WATCHES)
                && state.family(member).all(|relative| state.body(relative).point == body.point)
                && state.links.members(Role::Scouts).contains(group, member)
        };
        unsettled
            .insert((group, source), members().filter(|&member| !is_settled(member)).collect());
    }
}
