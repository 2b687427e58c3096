# The C API: the header is current, and C programs pass against both libraries and leak nothing.
# With --write-header, it only regenerates the header.
source "$(dirname "$0")/../lib.sh"

cbindgen_version=0.29.4
cbindgen=$target/tools/bin/cbindgen
if [ "$("$cbindgen" --version 2>/dev/null)" != "cbindgen $cbindgen_version" ]; then
  CARGO_PROFILE_DEV_DEBUG=false \
    cargo install --quiet --debug --locked --root "$target/tools" "cbindgen@$cbindgen_version"
fi
"$cbindgen" --quiet --config cbindgen.toml --output "$scratch/ninegrid.h" src/capi/mod.rs
if [ "${1-}" = --write-header ]; then
  cp "$scratch/ninegrid.h" include/
  exit
fi
diff -u include/ninegrid.h "$scratch/ninegrid.h" || {
  echo "include/ninegrid.h is out of date: run bash .ci/parts/capi.sh --write-header" >&2
  exit 1
}

need cc gcc
need c++ g++
need valgrind valgrind
cargo rustc --locked "${unoptimised[@]}" --lib --crate-type staticlib,cdylib --no-default-features --features capi

root=$PWD
tests=$root/tests/embedding/c
flags=(-g -Wall -Wextra -Wpedantic -Wconversion -Werror -I "$root/include")
static=("$target/debug/libninegrid.a" -lpthread -ldl -lm)
shared=(-L "$target/debug" -lninegrid "-Wl,-rpath,$target/debug")
memcheck=(valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=all
  --errors-for-leak-kinds=all "--suppressions=$tests/process-wide.supp")
cd "$scratch"

# The order of a tick's changes is unspecified.
check_events() { "$@" >events && diff -u <(sort "$tests/skirmish.expected") <(sort events); }

cc -std=c99 "${flags[@]}" "$root/examples/c/skirmish.c" "${static[@]}" -o skirmish-static
cc -std=c99 "${flags[@]}" "$root/examples/c/skirmish.c" "${shared[@]}" -o skirmish-shared
check_events ./skirmish-static
check_events "${memcheck[@]}" ./skirmish-shared

for test in calls errors metrics; do
  cc -std=c99 "${flags[@]}" "$tests/$test.c" "${shared[@]}" -o "$test"
done
"${memcheck[@]}" ./calls
"${memcheck[@]}" ./errors
# The endpoint lasts as long as the process, so it is not checked for leaks.
./metrics

c++ -std=c++11 "${flags[@]}" "$tests/layout.cpp" "${shared[@]}" -o layout
./layout
