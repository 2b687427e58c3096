# Installs as a new user would, outside the checkout: from the packaged crate, and from a git URL.
source "$(dirname "$0")/../lib.sh"

# One folder and one quick profile for all four builds, so that the dependencies are compiled once and kept.
export CARGO_TARGET_DIR=$target
export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_LTO=off

cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch/packed"
mkdir "$scratch/crate" "$scratch/repository"
# Cargo gives every packed file the same old date, which could pass for already built.
tar -xzmf "$scratch"/packed/package/ninegrid-*.crate -C "$scratch/crate" --strip-components 1

# A repository of the files as they are now, so that this also tests uncommitted work.
git ls-files -z --cached --others --exclude-standard |
  tar -c --null --ignore-failed-read -T - | tar -xC "$scratch/repository"
cd "$scratch/repository"
git init --quiet
git add --all
git -c user.name=ci -c user.email=ci@example.invalid commit --quiet --no-gpg-sign -m 'The tree under test'

# check NAME SOURCE...: SOURCE is the same for `cargo install` and `cargo add`.
check() {
  local name=$1
  shift
  cd "$scratch"
  cargo install --quiet --debug --locked --root "installed-$name" "$@" ninegrid
  "installed-$name/bin/ninegrid" load --scene small --view cells --ticks 5 --unpaced --json >load.json
  grep -Eq '"enters": ?[1-9]' load.json

  cargo new --quiet --vcs none "game-$name"
  cd "game-$name"
  # Starting from the tested versions keeps a dependency's new release from failing this check.
  cp ../crate/Cargo.lock .
  cargo add --quiet ninegrid --no-default-features "$@"
  cargo add --quiet tokio --features macros,rt-multi-thread
  cargo add --quiet ractor@0.16
  awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' ../crate/README.md >src/main.rs
  cargo run --quiet

  mkdir src/bin
  cp ../crate/tests/embedding/install/own_actors.rs src/bin/
  cargo run --quiet --bin own_actors
  echo "installed from the $name"
}

check crate --path "$scratch/crate"
check repository --git "file://$scratch/repository"
