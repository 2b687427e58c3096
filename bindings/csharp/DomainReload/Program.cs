// A test for Mono. Like Unity's editor, it plays a game in one application domain after another. Only some
// plays set the log, and each makes the library write a warning.

using Ninegrid;

if (args.Length == 0)
{
    foreach (var play in new[] { "logged", "unlogged", "logged" })
    {
        var domain = AppDomain.CreateDomain(play);
        domain.ExecuteAssembly(typeof(Program).Assembly.Location, [play]);
        AppDomain.Unload(domain);
    }
    return;
}

if (args[0] == "logged") Library.SetLog((level, _) => Console.WriteLine(level), LogLevel.Warn);
using var engine = new Engine(
    Config.Parse("world = { min_x = 0, max_x = 500, cells_x = 5, min_y = 0, max_y = 500, cells_y = 5 }"));
engine.Subscribe(1 << 20).Dispose();
