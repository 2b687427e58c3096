# The C# package: its tests, its examples, and its README as a program that installs the package.
source "$(dirname "$0")/../bindings.sh"

need_from_conda dotnet dotnet-sdk=8.0 lib/dotnet
build_c_library
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
# These make the compiler start sooner.
export DOTNET_TieredPGO=0 DOTNET_gcServer=0
export NUGET_PACKAGES=$scratch/installed
# With this folder as the only source, a dependency on any other package fails.
mkdir "$scratch/packages" "$scratch/game"
flags=(--configuration Release --source "$scratch/packages" --disable-build-servers --verbosity quiet
  -p:RunAnalyzers=false)
built=$PWD/target/dotnet

strip -o "$scratch/libninegrid.so" "$NINEGRID_LIBRARIES/libninegrid.so"
dotnet build bindings/csharp "${flags[@]}" "-p:NativeLibrary=$scratch/libninegrid.so" \
  -p:GeneratePackageOnBuild=true "-p:PackageOutputPath=$scratch/packages"
bindings/run dotnet "$built/bin/Tests/release/Tests.dll" tests/cases
bindings/run dotnet "$built/bin/Skirmish/release/Skirmish.dll" | diff -u bindings/skirmish.expected -
check_continent bindings/run dotnet "$built/bin/Continent/release/Continent.dll"

examples_in csharp bindings/csharp/README.md >"$scratch/game/Program.cs"
cd "$scratch/game"
cat >Game.csproj <<'END'
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Ninegrid" Version="*" /></ItemGroup>
</Project>
END
dotnet build "${flags[@]}" --output out
dotnet out/Game.dll | diff -u <(echo '1 sees 2') -
