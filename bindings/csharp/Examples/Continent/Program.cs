// Plays the load test's continent, and prints its digests and tick time as `ninegrid load --json` does.

using System.Diagnostics;
using System.Runtime.InteropServices;
using Ninegrid;
using static Scene;

ulong ticks = 10;
if (args.Length > 0 && !(args is ["--ticks", var count] && ulong.TryParse(count, out ticks) && ticks > 0))
{
    Console.Error.WriteLine("usage: Continent [--ticks N], where N is at least 1");
    return 2;
}

using var engine = new Engine(Config.Parse(World));
using var batch = new Batch();
var (total, ms) = (new Tally(), new List<double>());
for (ulong step = 0; step <= ticks; step++)
{
    var ready = Commands(step);
    var started = Stopwatch.GetTimestamp();
    Fill(batch, ready);
    using var tick = engine.Tick(batch);
    total.Sink += Read(tick);
    if (step == 0) continue;
    ms.Add(Stopwatch.GetElapsedTime(started).TotalMilliseconds);
    total.Add(step, tick);
}
ms.Sort();
Console.WriteLine($$$"""{{{{total}}},"tick_ms":{"p50":{{{ms[ms.Count / 2]:F3}}},"p99":{{{ms[ms.Count * 99 / 100]:F3}}}}}""");
return 0;

static void Fill(Batch batch, Command[] commands)
{
    foreach (ref readonly var it in commands.AsSpan())
    {
        if (it.Op == Op.Move) batch.Move(it.Id, it.X, it.Y);
        else if (it.Op == Op.Add) batch.Add(it.Id, Place.At(it.X, it.Y), PropertiesByKind[(int)it.Kind]);
        else if (it.Op == Op.Remove) batch.Remove(it.Id);
        else batch.Follow(it.Id, it.Other);
    }
}

// Touches every id and position once, as a server that sends them on must.
static ulong Read(Tick tick)
{
    var sum = Sum(tick.Unwatched) + Sum(tick.Watched);
    foreach (var change in tick)
    {
        sum += change.Watcher + Sum(change.Left) + SumPlaced(change.Entered, change.EnteredPositions)
            + SumPlaced(change.Moved, change.MovedPositions);
    }
    return sum;
}

static ulong Sum(ReadOnlySpan<ulong> ids)
{
    ulong sum = 0;
    foreach (var id in ids) sum += id;
    return sum;
}

static ulong SumPlaced(ReadOnlySpan<ulong> ids, ReadOnlySpan<Position> positions)
{
    ulong sum = 0;
    var bits = MemoryMarshal.Cast<Position, ulong>(positions)[..ids.Length];
    for (var i = 0; i < ids.Length; i++) sum += ids[i] + bits[i];
    return sum;
}
