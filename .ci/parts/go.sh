# The Go module: its tests, its examples, and its README as a module of a user's own.
source "$(dirname "$0")/../bindings.sh"

need_from_conda go go-nocgo=1.26 bin
build_c_library
# It depends on no other module.
export GOPROXY=off
run=$PWD/bindings/run
module=$PWD/bindings/go

gofmt -d "$module" | diff /dev/null -
"$run" go -C "$module" test -count=1 -vet=off ./...
"$run" go -C "$module" run ./examples/skirmish | diff -u bindings/skirmish.expected -
check_continent "$run" go -C "$module" run ./examples/continent

cd "$scratch"
go mod init game
go mod edit -require ninegrid@v0.0.0 -replace "ninegrid=$module"
examples_in go "$module/README.md" >main.go
"$run" go run . | diff -u <(echo '1 sees [2]') -
