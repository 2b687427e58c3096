# The Go module: its tests, its examples, and its README as a module of a user's own.
source "$(dirname "$0")/../bindings.sh"

need_from_conda go go-nocgo=1.26 bin
prepare_c_build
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
"$run" go build -tags ninegrid_shared
ldd game | grep libninegrid.so
# By default a program is one file, which needs no library of ours.
"$run" go build
./game | diff -u <(echo '1 sees [2]') -
"$run" go build -ldflags '-extldflags -static' 2>log || { cat log && false; }
./game | diff -u <(echo '1 sees [2]') -
