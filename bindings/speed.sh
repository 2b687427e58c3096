#!/usr/bin/env bash
# Prints the median tick of `continent` from Rust, Go and C#, in runs that take turns, and the median
# of each run's time over Rust's. It needs go and dotnet. Usage: bindings/speed.sh [ROUNDS]
source "$(dirname "$0")/../.ci/lib.sh"

rounds=${1:-11}
cargo build --release --locked
bindings/run go -C bindings/go build -o "$scratch/go" ./examples/continent
dotnet build bindings/csharp/Examples/Continent --configuration Release --output "$scratch/csharp" \
  --disable-build-servers --verbosity quiet >&2
export LD_LIBRARY_PATH=$target/installed/lib

tick_ms() { "$@" --ticks 60 | sed -nE 's/.*"tick_ms":\{[^}]*"p50":([0-9.e-]+).*/\1/p' | grep .; }
median() { awk "{ print $1 }" "$scratch/rounds" | sort -g | sed -n "$((rounds / 2 + 1))p"; }

for _ in $(seq "$rounds"); do
  go=$(tick_ms "$scratch/go")
  rust=$(tick_ms "$target/release/ninegrid" load --scene continent --unpaced --json)
  csharp=$(tick_ms dotnet "$scratch/csharp/Continent.dll")
  echo "$rust $go $csharp"
done >"$scratch/rounds"
printf '| Rust | %.1f | |\n' "$(median '$1')"
printf '| Go | %.1f | %.2f× |\n' "$(median '$2')" "$(median '$2 / $1')"
printf '| C# | %.1f | %.2f× |\n' "$(median '$3')" "$(median '$3 / $1')"
