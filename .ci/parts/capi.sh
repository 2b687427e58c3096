# The C API: the header is current, and C and C++ programs pass against an installed copy and leak nothing.
# With --write-header, it only regenerates the header.
source "$(dirname "$0")/../bindings.sh"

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

need c++ g++
need cmake cmake make
need valgrind valgrind
build_c_library
# An installed copy may be moved.
bash bindings/c/install.sh "$scratch/staged"
prefix=$scratch/prefix
mv "$scratch/staged" "$prefix"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib

root=$PWD
tests=$root/tests/embedding/c
flags=(-g -Wall -Wextra -Wpedantic -Wconversion -Werror)
read -ra header < <(pkg-config --cflags ninegrid)
read -ra shared < <(pkg-config --libs ninegrid)
memcheck=(valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=all
  --errors-for-leak-kinds=all "--suppressions=$tests/process-wide.supp")
cd "$scratch"

# The order of a tick's changes is unspecified.
check_events() { "$@" >events && diff -u <(sort "$tests/skirmish.expected") <(sort events); }
compile() { cc -std=c99 "${flags[@]}" "$@" "${shared[@]}" -o program; }

# Programs that were built with the first release's header.
compile -I "$root/tests/released/c" "$root/examples/c/skirmish.c"
check_events ./program
for test in calls errors; do
  compile -I "$root/tests/released/c" "$tests/$test.c"
  ./program
done

compile "${header[@]}" "$root/examples/c/skirmish.c"
check_events "${memcheck[@]}" ./program
for test in calls errors rules inspection; do
  compile "${header[@]}" "-DVERSION=\"$(pkg-config --modversion ninegrid)\"" "$tests/$test.c"
  "${memcheck[@]}" ./program
done
# The endpoint lasts as long as the process, so it is not checked for leaks.
compile "${header[@]}" "$tests/metrics.c"
./program

c++ -std=c++11 "${flags[@]}" "${header[@]}" "$tests/layout.cpp" "${shared[@]}" -o program
./program

examples_in c "$root/docs/c-api.md" >guide.h
compile "${header[@]}" -I . "$tests/guide.c"
./program
c++ -std=c++20 "${flags[@]}" -Wno-missing-field-initializers "${header[@]}" -I . -x c++ "$tests/guide.c" \
  "${shared[@]}" -o program
./program

# CMake's programs find the library by themselves.
unset LD_LIBRARY_PATH
cmake -S "$root/examples/cpp" -B party "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CXX_FLAGS=${flags[*]}" >/dev/null
cmake --build party >/dev/null
for program in party party_static; do "party/$program" | diff -u "$tests/party.expected" -; done
