# The digests of the large scenes, and the reports in a real browser.
source "$(dirname "$0")/../lib.sh"

need chromium chromium
cargo test --locked --test replay -- --ignored
# The largest scenes take much memory, so at most two run at once.
cargo test --locked --all-features "${optimised[@]}" --test load -- --ignored --test-threads 2
