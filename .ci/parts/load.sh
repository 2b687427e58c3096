# The digests of the large scenes, and the report in a real browser.
source "$(dirname "$0")/../lib.sh"

need chromium chromium
# The largest scenes take much memory, so at most two run at once.
cargo test --locked --all-features "${optimised[@]}" --test load -- --ignored --test-threads 2
