//! The methods that apply one command, which all three handles have.

use super::{BlockingEngine, Engine, InlineEngine};
use crate::{Batch, EntityId, Error, GroupId, Place, Properties, Roles, Update};

/// Gives each handle these methods of [`Batch`]. Each applies a batch of that one command.
macro_rules! single_commands {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        impl Engine {$(
            $(#[$doc])*
            pub async fn $name(&self, $($argument: $type),*) -> Result<(), Error> {
                Error::from_first(self.apply(Batch::new().$name($($argument),*)).await?)
            }
        )*}

        impl BlockingEngine {$(
            #[doc = concat!("[`Engine::", stringify!($name), "`], blocking.")]
            pub fn $name(&self, $($argument: $type),*) -> Result<(), Error> {
                Error::from_first(self.apply(Batch::new().$name($($argument),*))?)
            }
        )*}

        impl InlineEngine {$(
            #[doc = concat!("[`Engine::", stringify!($name), "`], inline.")]
            pub fn $name(&mut self, $($argument: $type),*) -> Result<(), Error> {
                Error::from_first(self.apply(Batch::new().$name($($argument),*))?)
            }
        )*}
    };
}

single_commands! {
    /// Adds a nine-grid watcher: an entity with the default [`Properties`].
    fn add(id: EntityId, place: impl Into<Place>);
    /// Adds an entity.
    fn add_with(id: EntityId, place: impl Into<Place>, properties: Properties);
    /// Moves an entity, by any distance.
    fn move_to(id: EntityId, place: impl Into<Place>);
    /// Changes an entity's properties, and perhaps its place.
    fn set(id: EntityId, update: Update);
    /// Removes an entity.
    fn remove(id: EntityId);
    /// Removes an entity only if `place` is where its cell is.
    fn remove_at(id: EntityId, place: impl Into<Place>);
    /// Makes a watcher's next change leave all it saw and enter all it sees, for a client that has
    /// reconnected. Nobody else notices.
    fn refresh(id: EntityId);
    /// Makes a watcher see `target` wherever it is, until either is removed. Following oneself
    /// does nothing.
    fn follow(id: EntityId, target: EntityId);
    /// Ends a follow, if there is one.
    fn unfollow(id: EntityId, target: EntityId);
    /// Moves an entity as a jump, such as a teleport: see [`Change::jumped`](crate::Change::jumped).
    fn jump_to(id: EntityId, place: impl Into<Place>);
    /// Makes an entity a member of a group, or changes its roles there.
    fn join(id: EntityId, group: GroupId, roles: Roles);
    /// Takes an entity out of a group, if it is in it.
    fn part(id: EntityId, group: GroupId);
    /// Keeps `target`, and all that is attached under it, from a watcher whatever the other rules say.
    fn hide(id: EntityId, target: EntityId);
    /// Ends a hide, if there is one.
    fn unhide(id: EntityId, target: EntityId);
    /// Makes an entity come and go with `parent`, in place of any that it had. This moves nothing.
    fn attach(id: EntityId, parent: EntityId);
    /// Takes an entity from its parent, if it has one.
    fn detach(id: EntityId);
    /// As [`attach`](Self::attach), and from now on the child goes where its parent goes.
    fn attach_carried(id: EntityId, parent: EntityId);
    /// Says that these `fields` of an entity's state have changed.
    fn touch(id: EntityId, fields: u32);
    /// Owes a watcher the move of `target` and these `fields` again, as after a lost packet.
    fn resend(id: EntityId, target: EntityId, fields: u32);
    /// Sends `tag` to the watchers that are told of an entity: see [`Batch::signal`].
    fn signal(tag: u64, id: EntityId, radius: impl Into<Option<f32>>);
    /// Sends `tag` to every watcher in `space` that is within `radius` of a point.
    fn signal_at(tag: u64, space: u32, point: [f32; 3], radius: f32);
    /// Lets two rooms of a space see each other.
    fn link_rooms(space: u32, rooms: [u32; 2]);
    /// Ends a link between two rooms of a space, if there is one.
    fn unlink_rooms(space: u32, rooms: [u32; 2]);
}
