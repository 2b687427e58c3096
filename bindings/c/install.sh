#!/usr/bin/env bash
# Builds the C libraries, and installs them with the header, a pkg-config file and a CMake package.
#
#   install.sh PREFIX [CARGO_FLAG...]
#
# With NINEGRID_LIBRARIES set to a folder that holds the libraries, it builds nothing.
set -euo pipefail
if [ $# = 0 ] || [[ $1 = -* ]]; then
  echo "usage: $0 PREFIX [CARGO_FLAG...]" >&2
  exit 2
fi
prefix=$1
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..

built=${NINEGRID_LIBRARIES-}
if [ -z "$built" ]; then
  target=${CARGO_TARGET_DIR:-$root/target}
  cargo rustc --manifest-path "$root/Cargo.toml" --target-dir "$target" --locked --release --lib \
    --crate-type staticlib,cdylib --no-default-features --features capi "${@:2}"
  built=$target/release
fi

shared=libninegrid.so
[ "$(uname)" != Darwin ] || shared=libninegrid.dylib
version=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' "$root/Cargo.toml")
fill_in() { sed "s/@VERSION@/$version/; s/@SHARED@/$shared/" "$here/$1.in" >"$2/$1"; }

mkdir -p "$prefix"/{include,lib/pkgconfig,lib/cmake/ninegrid}
install -p -m 644 "$root/include/ninegrid.h" "$prefix/include"
install -p -m 644 "$built/libninegrid.a" "$prefix/lib"
install -p -m 755 "$built/$shared" "$prefix/lib"
fill_in ninegrid.pc "$prefix/lib/pkgconfig"
fill_in ninegrid-config.cmake "$prefix/lib/cmake/ninegrid"
fill_in ninegrid-config-version.cmake "$prefix/lib/cmake/ninegrid"
