//! Looking entities up.

use super::{prelude::*, properties::NinegridProperties};
use crate::Entity;

/// An entity as it stands after every command so far.
#[repr(C)]
pub struct NinegridEntity {
    pub id: u64,
    pub position: NinegridPosition,
    /// Its cell. With a `cell_margin`, the position may lie just outside it.
    pub gid: u32,
    /// All of them, fit to be used in a command.
    pub properties: NinegridProperties,
    /// Its height, which is 0 at first.
    pub z: f32,
}

impl From<Entity> for NinegridEntity {
    fn from(Entity { id, position, z, gid, properties }: Entity) -> Self {
        Self { id, position: position.into(), gid: gid.0, properties: properties.into(), z }
    }
}

/// Looks an entity up. `size` is `sizeof(NinegridEntity)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_get(
    engine: Option<&NinegridEngine>,
    id: u64,
    out: *mut NinegridEntity,
    size: usize,
    error: *mut NinegridError,
) -> NinegridStatus {
    let get = || {
        let engine = required(engine, "engine")?;
        check_size::<NinegridEntity>(size)?;
        check_array(out, 1, "out")?;
        unsafe { out.write(on_either!(engine, get(id))?.into()) };
        Ok(())
    };
    unsafe { call(error, get) }
}

/// Looks `count` entities up at one moment. Where `statuses[i]` is `NINEGRID_OK`, it has written
/// `out[i]`. `size` is `sizeof(NinegridEntity)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_get_batch(
    engine: Option<&NinegridEngine>,
    ids: *const u64,
    count: usize,
    out: *mut NinegridEntity,
    size: usize,
    statuses: *mut NinegridStatus,
    error: *mut NinegridError,
) -> NinegridStatus {
    let get = || {
        let engine = required(engine, "engine")?;
        check_room(0, count)?;
        check_size::<NinegridEntity>(size)?;
        check_array(out, count, "out")?;
        check_array(statuses, count, "statuses")?;
        let ids = unsafe { array(ids, count, "ids") }?.iter().copied();
        for (index, found) in on_either!(engine, get_batch(ids))?.into_iter().enumerate() {
            let status = match found {
                Ok(entity) => {
                    unsafe { out.add(index).write(entity.into()) };
                    NINEGRID_OK
                }
                Err(rejection) => status_of(rejection.reason()),
            };
            unsafe { statuses.add(index).write(status) };
        }
        Ok(())
    };
    unsafe { call(error, get) }
}
