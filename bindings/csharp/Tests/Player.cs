using System.Text.Json;
using System.Text.Json.Nodes;
using Ninegrid;

// Plays a script as `ninegrid replay` does.
sealed class Player(Engine engine, Batch batch)
{
    // Of the batch's commands.
    readonly List<int> lines = [];
    readonly List<string> output = [];

    public static void Check(string script, bool inline)
    {
        using var engine = new Engine(Config.Load(Path.ChangeExtension(script, "toml")), inline);
        using var batch = new Batch();
        var (player, line) = (new Player(engine, batch), 0);
        foreach (var text in File.ReadLines(script)) player.Play(++line, new(text));
        player.PrintRejected(engine.Apply(batch));
        var expected = File.ReadLines(Path.ChangeExtension(script, "expected"));
        Assert.Items<string>([.. expected.Select(Canonical)], [.. player.output.Select(Canonical)]);
    }

    // Leaves out messages, and what a line may: an empty list, a reset that is false and a height of 0.
    static string Canonical(string line) => string.Join(' ', JsonNode.Parse(line)!.AsObject()
        .Select(pair => (pair.Key, Text: pair.Value!.ToJsonString()))
        .Select(it => it.Key is "x" or "y" or "z" ? it with { Text = $"{float.Parse(it.Text)}" } : it)
        .Where(it => it is not (("message", _) or (not "found", "[]") or ("reset", "false") or ("z", "0")))
        .OrderBy(it => it.Key));

    static T[] Sorted<T>(ReadOnlySpan<T> ids) => [.. ids.ToArray().Order()];

    static IEnumerable<ulong[]> Touches(Change change) => change.Touched.ToArray()
        .Zip(change.TouchedFields.ToArray(), (id, fields) => new[] { id, fields }).OrderBy(pair => pair[0]);

    void Print(object line) => output.Add(JsonSerializer.Serialize(line));

    void PrintRefusal(int line, ErrorCode code) =>
        Print(new { line, rejected = JsonNamingPolicy.SnakeCaseLower.ConvertName(code.ToString()) });

    void PrintRejected(IEnumerable<Rejected> all)
    {
        foreach (var it in all) PrintRefusal(lines[it.Index], it.Code);
        lines.Clear();
    }

    void Play(int line, ScriptLine it)
    {
        if (it.PushTo(batch)) lines.Add(line);
        else if (it.Op == "tick") Tick();
        else
        {
            PrintRejected(engine.Apply(batch));
            try { Ask(line, it); }
            catch (NinegridException refusal) { PrintRefusal(line, refusal.Code); }
        }
    }

    void Ask(int line, ScriptLine it)
    {
        if (it.Op == "get")
        {
            if (engine.Get(it.Id) is not { } entity) PrintRefusal(line, ErrorCode.UnknownEntity);
            else Print(new { line, x = entity.Position.X, y = entity.Position.Y, z = entity.Z, gid = entity.Gid });
        }
        else if (it.Op == "why")
        {
            var why = engine.Why(it.Id, it.Target);
            Print(new { line, sees = why.Sees, because = why.Because });
        }
        else
        {
            var ids = engine.Query(it.Query).Ids;
            Print(new { line, found = it.Op == "nearest" ? ids : Sorted<ulong>(ids) });
        }
    }

    void Tick()
    {
        using var tick = engine.Tick(batch);
        PrintRejected(tick.Rejected);
        foreach (var it in tick.OrderBy(change => change.Watcher))
        {
            Print(new
            {
                tick = tick.Number, watcher = it.Watcher, reset = it.IsReset, leave = Sorted(it.Left),
                enter = Sorted(it.Entered), moved = Sorted(it.Moved), jumped = Sorted(it.Jumped),
                touched = Touches(it), signals = it.Signals.ToArray(),
                cells_left = Sorted(it.CellsLeft), cells_entered = Sorted(it.CellsEntered),
            });
        }
        if (tick.Unwatched.Length + tick.Watched.Length > 0)
            Print(new { tick = tick.Number, unwatched = Sorted(tick.Unwatched), watched = Sorted(tick.Watched) });
    }
}
