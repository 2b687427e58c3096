#!/usr/bin/env bash
# Builds the C libraries with cargo-c, and installs them with the header, the pkg-config files and the
# CMake package.
set -euo pipefail
if [ $# = 0 ] || [[ $1 = -* ]]; then
  echo "usage: $0 PREFIX [CARGO_FLAG...]" >&2
  exit 2
fi
command -v cargo-cinstall >/dev/null || {
  echo "$0 needs cargo-c: get it from your package manager, or run cargo install --locked cargo-c" >&2
  exit 1
}
manifest=$(dirname "$0")/../../Cargo.toml
# cargo-c may come with its own list of certificates, so the downloading is left to cargo.
cargo fetch --manifest-path "$manifest" --locked
mkdir -p "$1"
exec cargo cinstall --manifest-path "$manifest" --locked --no-default-features \
  --prefix "$(cd "$1" && pwd)" --libdir lib "${@:2}"
