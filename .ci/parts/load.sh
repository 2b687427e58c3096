# The digests of the large scenes on a release build, and the report in a real browser.
source "$(dirname "$0")/../lib.sh"

need chromium chromium
cargo build --locked --release
# One test at a time: the largest scenes take every core and much memory.
NINEGRID_UNDER_TEST=$target/release/ninegrid cargo test --locked --test load -- --ignored --test-threads 1
