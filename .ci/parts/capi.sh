# The C API: the generated files are current, and C and C++ programs pass against an installed copy and
# leak nothing.
source "$(dirname "$0")/../bindings.sh"

bindings/generate.sh --check

need c++ g++
need cmake cmake make
need valgrind valgrind
prepare_c_build
prefix=$scratch/prefix
bash bindings/c/install.sh "$prefix"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib

root=$PWD
tests=$root/tests/embedding/c
flags=(-g -Wall -Wextra -Wpedantic -Wconversion -Werror)
read -ra header < <(pkg-config --cflags ninegrid)
read -ra shared < <(pkg-config --libs ninegrid)
memcheck=(valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=all
  --errors-for-leak-kinds=all "--suppressions=$tests/process-wide.supp")
cd "$scratch"

# The order of a tick's changes is unspecified, and so is that within most lists.
check_events() { "${@:2}" >events && diff -u <(sort "$tests/$1.expected") <(sort events); }
compile() { cc -std=c99 "${flags[@]}" "$@" "${shared[@]}" -o program; }

mkdir other
sed 's/^#define NINEGRID_FINGERPRINT /&~/' "$prefix/include/ninegrid.h" >other/ninegrid.h
compile -I other "$tests/other_header.c"
./program
compile "${header[@]}" -DUNCHECKED "$tests/other_header.c"
./program

compile "${header[@]}" "$root/examples/c/skirmish.c"
check_events skirmish "${memcheck[@]}" ./program
for test in calls changes errors rules inspection; do
  compile "${header[@]}" "-DVERSION=\"$(pkg-config --modversion ninegrid)\"" "$tests/$test.c"
  "${memcheck[@]}" ./program
done
# The endpoint lasts as long as the process, so it is not checked for leaks.
compile "${header[@]}" "$tests/metrics.c"
./program

c++ -std=c++11 "${flags[@]}" -fsyntax-only "${header[@]}" -x c++ - <<<'#include <ninegrid.h>'

examples_in c "$root/docs/c-api.md" >guide.h
compile "${header[@]}" -I . "$tests/guide.c"
./program
c++ -std=c++20 "${flags[@]}" -Wno-missing-field-initializers "${header[@]}" -I . -x c++ "$tests/guide.c" \
  "${shared[@]}" -o program
./program

# CMake's programs find the library by themselves, even if it was moved.
mv "$prefix" moved
unset LD_LIBRARY_PATH
cmake -S "$root/examples/cpp" -B party "-DCMAKE_PREFIX_PATH=$scratch/moved" "-DCMAKE_CXX_FLAGS=${flags[*]}" >/dev/null
cmake --build party >/dev/null
for program in party party_static; do
  check_events party "party/$program"
  # Parents enter first and leave last, so only the jumps may come in any order.
  diff -u <(grep -v finds "$tests/party.expected") <(grep -v finds events)
done
