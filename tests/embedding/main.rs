//! The library as a game meets it: inside a real server, and beside other crates.

mod bot;
mod ecosystem;
mod full_disk;
mod game_server;
mod killed_save;
mod linked_save;
mod logs;
mod picture;
#[path = "../../examples/game_server/server/mod.rs"]
mod server;
