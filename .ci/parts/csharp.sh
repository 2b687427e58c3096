# The C# package: its tests, its examples, and its README as a program that installs the package.
source "$(dirname "$0")/../bindings.sh"

need_from_conda dotnet dotnet-sdk=8.0 lib/dotnet
need_from_conda mono mono=6.12 bin
prepare_c_build
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
# These make the compiler start sooner.
export DOTNET_TieredPGO=0 DOTNET_gcServer=0
export NUGET_PACKAGES=$scratch/installed
mkdir "$scratch/game"
flags=(--configuration Release --disable-build-servers --verbosity quiet -p:RunAnalyzers=false)
# With an empty folder as the only source, a dependency on any other package fails.
offline=(--source "$scratch/game")
root=$PWD
built=$root/target/dotnet

dotnet build bindings/csharp "${flags[@]}" "${offline[@]}"
bindings/run dotnet "$built/bin/Tests/release/Tests.dll" tests/cases
bindings/run dotnet "$built/bin/Skirmish/release/Skirmish.dll" | diff -u bindings/skirmish.expected -
check_continent bindings/run dotnet "$built/bin/Continent/release/Continent.dll"
bindings/run mono "$built/bin/DomainReload/release/DomainReload.dll" | diff -u <(printf 'Warn\nWarn\n') -

examples_in csharp bindings/csharp/README.md >"$scratch/game/Program.cs"
cd "$scratch/game"
cat >Game.csproj <<'END'
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net8.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <UseAppHost>false</UseAppHost>
  </PropertyGroup>
</Project>
END
echo '<configuration><packageSources><clear /></packageSources></configuration>' >nuget.config
dotnet nuget add source ./packages --name ninegrid --configfile nuget.config

# pack_and_add LIBRARY FLAG...: the README's steps for each new build.
pack_and_add() {
  dotnet pack "$root/bindings/csharp/Ninegrid" "${flags[@]}" --no-build --output packages "-p:NativeLibrary=$1" "${@:2}"
  dotnet add package Ninegrid >"$scratch/log" || { cat "$scratch/log" && false; }
}

strip -o "$scratch/libninegrid.so" "$target/installed/lib/libninegrid.so"
pack_and_add "$scratch/libninegrid.so"
# The project finds the package again without NuGet's cache.
rm -r "$NUGET_PACKAGES" obj
dotnet build "${flags[@]}" --output out
dotnet out/Game.dll | diff -u <(echo '1 sees 2') -

# A second package replaces the cached one, and no two of its files have one name on Windows.
echo 'It stands in for the C library.' >"$scratch/ninegrid.dll"
pack_and_add "$scratch/ninegrid.dll" -p:NativeRuntime=win-x64
dotnet publish "${flags[@]}" --runtime win-x64 --self-contained false --output windows
cmp "$scratch/ninegrid.dll" windows/ninegrid.dll
ls windows | sort -f | uniq -di | diff /dev/null -
