# Sourced by every part: strict mode, the project's root as the working directory, and these helpers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=${CARGO_TARGET_DIR:-$PWD/target}
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

# Cargo flags for another build of this crate alone, which reuses the dependencies of a plain one.
# The first compiles quickly. The second runs nearly as fast as a release build, and still checks
# for overflow.
unoptimised=(--config profile.dev.package.ninegrid.opt-level=0)
optimised=(--config=profile.dev.package.ninegrid.{opt-level=2,debug-assertions=false,codegen-units=1})

# need COMMAND PACKAGE...: installs Debian packages unless their command is there already.
need() {
  command -v "$1" >/dev/null && return
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}" >/dev/null
}
