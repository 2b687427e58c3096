//! Looking entities up.

use super::{
    boundary::{Growing, array, call, check_array, check_room, check_size, required},
    engine::{NinegridEngine, on_either},
    more_properties::NinegridMoreProperties,
    place::NinegridPosition,
    properties::NinegridProperties,
    status::{NINEGRID_OK, NinegridError, NinegridStatus, status_of},
};
use crate::Entity;
use std::mem::offset_of;

/// An entity as it stands after every command so far. It may grow at its end.
#[repr(C)]
pub struct NinegridEntity {
    pub id: u64,
    pub position: NinegridPosition,
    /// Its cell. With a `cell_margin`, the position may lie just outside it.
    pub gid: u32,
    /// All of them, fit to be used in a command, as is `more`.
    pub properties: NinegridProperties,
    /// Its height, which is 0 at first.
    pub z: f32,
    /// Always 0.
    pub reserved: u32,
    pub more: NinegridMoreProperties,
}

unsafe impl Growing for NinegridEntity {
    const FIRST_SIZE: usize = offset_of!(Self, z);
}

impl From<Entity> for NinegridEntity {
    fn from(Entity { id, position, z, gid, properties }: Entity) -> Self {
        let (position, more, properties) = (position.into(), properties.into(), properties.into());
        Self { id, position, gid: gid.0, properties, z, reserved: 0, more }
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
        check_array(out, 1, size, "out")?;
        unsafe { NinegridEntity::from(on_either!(engine, get(id))?).write(out, size) };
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
        check_array(out, count, size, "out")?;
        check_array(statuses, count, size_of::<NinegridStatus>(), "statuses")?;
        let ids = unsafe { array(ids, count, "ids") }?.iter().copied();
        for (index, found) in on_either!(engine, get_batch(ids))?.into_iter().enumerate() {
            let status = match found {
                Ok(entity) => {
                    unsafe { NinegridEntity::from(entity).write(out.byte_add(index * size), size) };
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
