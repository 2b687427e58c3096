//! Configs, from TOML.

use super::{
    boundary::{create, free, text},
    status::{NinegridError, NinegridStatus},
};
use crate::Config;
use std::ffi::c_char;

/// A world and how to run it.
pub struct NinegridConfig(pub(super) Config);

/// Reads a config from TOML text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_parse(
    toml: *const c_char,
    out: *mut *mut NinegridConfig,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridConfig(Config::from_toml(text(toml, "toml")?)?))) }
}

/// Reads a config from a TOML file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_load(
    path: *const c_char,
    out: *mut *mut NinegridConfig,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridConfig(Config::load(text(path, "path")?)?))) }
}

/// Frees a config. An engine that was started from it doesn't need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_config_free(config: *mut NinegridConfig) {
    unsafe { free(config) }
}
