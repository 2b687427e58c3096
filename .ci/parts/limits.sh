# The largest world that the docs promise.
source "$(dirname "$0")/../lib.sh"

cargo test --locked --test engine -- --ignored
