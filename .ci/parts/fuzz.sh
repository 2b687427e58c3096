# The fuzz targets compile. They take in source files by path, so a change to those can break them.
source "$(dirname "$0")/../lib.sh"

# Starting from the tested versions keeps a dependency's new release from failing this check.
cp Cargo.lock fuzz/
# A check links nothing, so naming a libFuzzer spares it from compiling one.
CUSTOM_LIBFUZZER_PATH=$target/libFuzzer.a cargo check --manifest-path fuzz/Cargo.toml --target-dir "$target"
