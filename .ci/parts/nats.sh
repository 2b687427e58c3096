# Bands on hosts. Each test starts its own nats-server and host processes on loopback.
source "$(dirname "$0")/../lib.sh"

PATH=$PATH:/usr/sbin
need nats-server nats-server
need openssl openssl

cargo test --locked --features nats --lib nats::
cargo test --locked --features nats --doc nats::
cargo test --locked --features nats --test nats -- --include-ignored --skip every_scene
cargo test --locked --features nats --test nats --release -- --ignored --nocapture every_scene
