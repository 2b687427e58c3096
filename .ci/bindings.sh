# Sourced in place of lib.sh by the parts that test the C API and the bindings.
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Provides what bindings/c/install.sh and bindings/run need, and makes their release build a quick one.
prepare_c_build() {
  need cc gcc
  need pkg-config pkgconf
  need_from_conda cargo-cinstall cargo-c=0.10 bin
  export CARGO_PROFILE_RELEASE_{OPT_LEVEL=0,LTO=off,CODEGEN_UNITS=16,DEBUG_ASSERTIONS=true}
}

# need_from_conda COMMAND PACKAGE FOLDER: unless the command is there already, installs a package of
# conda-forge under the target folder, and puts its FOLDER at the end of the path.
need_from_conda() {
  command -v "$1" >/dev/null && return
  local root=$target/tools/$1
  [ -x "$root/$3/$1" ] || micromamba create --quiet --yes --prefix "$root" --override-channels -c conda-forge "$2"
  export PATH=$PATH:$root/$3
}

# examples_in LANGUAGE FILE: the code of a Markdown file's blocks in that language.
examples_in() { awk -v start='```'"$1" '/^```/ { inside = $0 == start; next } inside' "$2"; }

# check_continent COMMAND...: a driver gives the digests of `ninegrid load --scene continent --ticks 1`.
# Each tick of the quick build takes seconds.
check_continent() {
  "$@" --ticks 1 | tee "$scratch/continent"
  grep -q '"digest":"97118e0ce4204577","detail_digest":"445142bf3d73e105"' "$scratch/continent"
}
