# The largest worlds that the docs promise.
source "$(dirname "$0")/../lib.sh"

cargo test --locked --all-features "${optimised[@]}" --test engine -- --ignored
