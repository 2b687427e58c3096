# The library's unit tests, and what only a cargo feature compiles: the C API, the NATS protocol, rayon, and ractor as a game may set it.
source "$(dirname "$0")/../lib.sh"

cargo test --locked --all-features "${unoptimised[@]}" --lib
cargo test --locked --all-features "${optimised[@]}" --test engine fan_out::

# A game's features of ractor are the engine's too, and these two change what its traits ask for.
# Naming an example keeps the dependencies that clippy has checked.
cargo check --locked --all-features --example game_loop --features ractor/cluster,ractor/async-trait
