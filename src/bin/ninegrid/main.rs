//! The `ninegrid` command.
fn main() {}
