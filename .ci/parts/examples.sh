# The Rust examples run as a user would run them, and embedding the library brings in nothing extra.
source "$(dirname "$0")/../lib.sh"

cargo build --locked --examples
"$target/debug/examples/game_loop" | diff -u tests/embedding/game_loop.expected -

# `cargo test` plays hundreds of bots against the server's code. This checks the program itself.
mkfifo "$scratch/announced"
"$target/debug/examples/game_server" 127.0.0.1:0 >"$scratch/announced" &
read -r -t 60 announcement <"$scratch/announced"
exec 3<>"/dev/tcp/127.0.0.1/${announcement##*:}"
printf 'login ann\nlogout\n' >&3
timeout 60 grep -oE '^(welcome|error|bye)' <&3 | diff -u <(printf 'welcome\nbye\n') -

cargo tree --locked --no-default-features --edges normal --prefix none >"$scratch/crates"
grep -q '^ractor ' "$scratch/crates"
if grep -E '^(clap|indicatif|csv|hdrhistogram|tracing-subscriber|h2|http|hyper|reqwest|axum|metrics-exporter|async-nats|plotters|plotly|charming)\b' "$scratch/crates"; then
  echo "with default features off, no CLI, HTTP or plotting crate may be built" >&2
  exit 1
fi
