// Runs every test, given the folder of the cases. It is a plain program, so that it needs no package.

using System.Reflection;

if (args is not [var cases])
{
    Console.Error.WriteLine("usage: Tests FOLDER_OF_CASES");
    return 2;
}

var tests = typeof(EngineTests).GetMethods(BindingFlags.Public | BindingFlags.Static)
    .Select(method => (method.Name, Run: method.CreateDelegate<Action>())).ToList();
var scripts = Directory.GetFiles(cases, "*.jsonl", SearchOption.AllDirectories);
Assert.Equal(true, scripts.Length > 0);
foreach (var script in scripts)
{
    tests.Add(($"{script}, threaded", () => Player.Check(script, inline: false)));
    tests.Add(($"{script}, inline", () => Player.Check(script, inline: true)));
}

var failed = 0;
foreach (var (name, run) in tests)
{
    try { run(); }
    catch (Exception failure)
    {
        failed++;
        Console.WriteLine($"FAILED {name}: {failure}");
    }
}
Console.WriteLine($"{tests.Count - failed} passed, {failed} failed");
return failed == 0 ? 0 : 1;
