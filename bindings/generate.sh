#!/usr/bin/env bash
# Writes the C header and the generated Rust, Go and C# from bindings/properties.toml and src/capi.
# With --check it writes nothing, and fails if a file is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."
exec cargo run --quiet --locked --manifest-path bindings/generate/Cargo.toml \
  --target-dir "${CARGO_TARGET_DIR:-target}/generate" -- "$@"
