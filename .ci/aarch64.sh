#!/usr/bin/env bash
# Runs the simulator on aarch64 under qemu, which checks the NEON kernels against the oracle.
# It is no part of .ci/run: run it after a change to the kernels. NINEGRID_SEEDS=N picks the seeds.
source "$(dirname "$0")/lib.sh"

triple=aarch64-unknown-linux-gnu
need qemu-aarch64 qemu-user
need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross

# Without `rustup target add aarch64-unknown-linux-gnu`, a toolchain comes from conda-forge.
if [ ! -d "$(rustc --print target-libdir --target $triple)" ]; then
  command -v micromamba >/dev/null || {
    echo "Rust has no library for aarch64: run rustup target add $triple, or install micromamba" >&2
    exit 1
  }
  version=1.94.0
  toolchain=${XDG_CACHE_HOME:-$HOME/.cache}/ninegrid/rust-$version
  [ -x "$toolchain/bin/rustc" ] ||
    micromamba create -q -y -p "$toolchain" -c conda-forge "rust=$version" "rust-std-$triple=$version"
  export RUSTC=$toolchain/bin/rustc
fi

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
export NINEGRID_SEEDS=${NINEGRID_SEEDS:-20}
cargo test --locked --target $triple --target-dir "$target/aarch64" --no-default-features \
  --test engine simulator::
