#!/usr/bin/env bash
# Prints each scene's median tick in ms, in-process and on two hosts, and their ratio. The runs take turns.
# Usage: tests/nats/cost.sh [SCENE[:VIEW]...]. NINEGRID names a binary to use instead of a release build.
source "$(dirname "$0")/../../.ci/lib.sh"

PATH=$PATH:/usr/sbin
[ -n "${NINEGRID:-}" ] || cargo build --release --locked --features nats
ninegrid=${NINEGRID:-$target/release/ninegrid}
[ $# -gt 0 ] || set -- continent battle small:cells open:cells open:radius

wait_until_ready() { # LOG
  for _ in {1..300}; do grep -qs " is ready" "$1" && return || sleep 0.1; done
  cat "$1" >&2 && exit 1
}
nats-server -a 127.0.0.1 -p -1 2>"$scratch/server" &
wait_until_ready "$scratch/server"
url=nats://$(sed -n 's/.*client connections on //p' "$scratch/server")
for host in a b; do
  "$ninegrid" host --nats "$url" --name $host 2>"$scratch/$host" &
  wait_until_ready "$scratch/$host"
done

tick_ms() { # FLAG...
  "$ninegrid" load --json --unpaced --ticks 30 --bands 2 "$@" |
    sed -nE 's/.*"tick_ms":\{[^}]*"p50":([0-9.e-]+).*/\1/p' | grep .
}
median() { cut -d' ' -f"$1" "$scratch/pairs" | sort -g | sed -n 3p; }

for scene; do
  flags=(--scene ${scene/:/ --view })
  for _ in {1..5}; do
    here=$(tick_ms "${flags[@]}")
    # With so long a deadline, no band falls back to this process unnoticed.
    there=$(tick_ms "${flags[@]}" --nats "$url" --nats-deadline-ms 600000)
    awk "BEGIN { print $here, $there, $there / $here }"
  done >"$scratch/pairs"
  printf '| %s | %.2f | %.2f | %.1f |\n' "${scene/:/, }" "$(median 1)" "$(median 2)" "$(median 3)"
done
