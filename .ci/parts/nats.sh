# Bands on hosts. Each test starts its own nats-server and host processes on loopback.
source "$(dirname "$0")/../lib.sh"

PATH=$PATH:/usr/sbin
need nats-server nats-server
need openssl openssl
need socat socat

cargo test --locked --all-features "${optimised[@]}" --doc nats::
# These tests mostly wait, so more run at once than there are cores.
cargo test --locked --all-features "${optimised[@]}" --test nats -- --include-ignored --test-threads 4
