// A player runs past a monster, and then off the map.

using Ninegrid;

const ulong Player = 1, Monster = 100;

var config = Config.Parse("""
    world = { min_x = 0, max_x = 1000, cells_x = 10, min_y = 0, max_y = 1000, cells_y = 10 }
    view = { report_moves = true }
    """);
using var engine = new Engine(config);
using var batch = new Batch();

batch.Add(Player, Place.At(50, 50), new Properties { View = View.OfRadius(80) });
batch.Add(Monster, Place.At(200, 60), new Properties { View = View.None });
float[] path = [150, 220, 450, 1200];
for (var step = 0; step < path.Length; step++)
{
    batch.Move(Player, path[step], 50).Move(Monster, 200, 60 + step);
    using var tick = engine.Tick(batch);
    Send(tick);
}

static void Send(Tick tick)
{
    foreach (var change in tick)
    {
        var prefix = $"tick {tick.Number}: {change.Watcher}";
        foreach (var id in change.Left) Console.WriteLine($"{prefix} loses {id}");
        Print($"{prefix} sees", change.Entered, change.EnteredPositions);
        Print($"{prefix} tracks", change.Moved, change.MovedPositions);
    }
    foreach (var rejected in tick.Rejected) Console.WriteLine($"tick {tick.Number}: rejected: {rejected.Message}");
}

static void Print(string prefix, ReadOnlySpan<ulong> ids, ReadOnlySpan<Position> at)
{
    for (var i = 0; i < ids.Length; i++) Console.WriteLine($"{prefix} {ids[i]} at {at[i].X}, {at[i].Y}");
}
