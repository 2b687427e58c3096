using Ninegrid;

enum Kind : byte { Player, Monster, Hunter, Boss }

enum Op : byte { Move, Add, Remove, Follow }

// Other is a follow's target. For the rest, it is what they are shuffled by.
readonly record struct Command(Op Op, Kind Kind, float X, float Y, ulong Id, ulong Other);

// The scene of src/bin/ninegrid/load/game.rs, with seed 0.
static class Scene
{
    public const string World = """
        world = { min_x = 0, max_x = 10000, cells_x = 100, min_y = 0, max_y = 10000, cells_y = 100 }
        [view]
        radius_margin = 5
        tiers = [{ beyond = 30, every = 2 }, { beyond = 60, every = 4 }]
        report_moves = true
        report_watched = true
        """;

    const ulong Side = 10_000;

    static readonly Properties Still = new() { View = View.None, Layers = 2, Sees = 1, Wakes = false };

    public static readonly Properties[] PropertiesByKind =
    [
        new() { View = View.OfRadius(100), Limit = 100, Sees = 3 },
        Still,
        Still with { View = View.OfRadius(20) },
        Still with { Beacon = Beacon.Within(1000) },
    ];

    // Entities of one kind that stay in one square.
    readonly record struct Group(Kind Kind, ulong Count, ulong Side, ulong X = 0, ulong Y = 0);

    static IEnumerable<Group> Groups()
    {
        yield return new(Kind.Player, 12_000, Side);
        yield return new(Kind.Monster, 80_000, Side);
        for (ulong town = 0; town < 5; town++)
        {
            var crowd = new Group(Kind.Player, 1500, 500, Mix(2 * town) % (Side - 500), Mix(2 * town + 1) % (Side - 500));
            yield return town < 4 ? crowd : crowd with { Count = 2000, Side = 300 };
        }
        yield return new(Kind.Boss, 5, Side);
    }

    // Step 0 adds everyone and forms the parties.
    public static Command[] Commands(ulong step)
    {
        List<Command> shuffled = [], follows = [];
        ulong first = 0;
        foreach (var group in Groups())
        {
            for (ulong n = 0; n < group.Count; n++) Act(group, first, n, step, shuffled, follows);
            first += group.Count;
        }
        return [.. shuffled.OrderBy(it => it.Other), .. follows];
    }

    static void Act(Group group, ulong first, ulong n, ulong step, List<Command> shuffled, List<Command> follows)
    {
        var isPlayer = group.Kind == Kind.Player;
        var inParty = isPlayer && n % 10 < 5;
        var moves = group.Kind == Kind.Boss || isPlayer == (n % 5 != 0);
        ulong Life(ulong at) => isPlayer && !inParty ? (n / 10 + at) / 250 : 0;
        ulong Hash(ulong member, ulong life, ulong field) => Mix(8 * (first + member + (life << 24)) + field);
        float Along(ulong axis, ulong corner)
        {
            long phase = (long)(Hash(n, Life(step), axis) % (16 * group.Side)), period = 32 * (long)group.Side;
            if (moves) phase += ((long)(Hash(n, Life(step), 2 + axis) % 17) - 8) * (long)step;
            phase = (phase % period + period) % period;
            return (16 * (long)corner + Math.Min(phase, period - 1 - phase)) / 16f;
        }

        var kind = group.Kind == Kind.Monster && n % 10 == 0 ? Kind.Hunter : group.Kind;
        var it = new Command(Op.Move, kind, Along(0, group.X), Along(1, group.Y), Hash(n, Life(step), 4), Mix((first + n) ^ Mix(step)));
        var isReplaced = step > 0 && Life(step - 1) != Life(step);
        if (isReplaced) shuffled.Add(it with { Op = Op.Remove, Id = Hash(n, Life(step - 1), 4) });
        if (isReplaced || step == 0) shuffled.Add(it with { Op = Op.Add });
        else if (moves) shuffled.Add(it);
        for (var mate = n - n % 10; step == 0 && inParty && mate % 10 < 5; mate++)
        {
            if (mate != n) follows.Add(it with { Op = Op.Follow, Other = Hash(mate, 0, 4) });
        }
    }

    // One step of SplitMix64.
    public static ulong Mix(ulong z)
    {
        z += 0x9E3779B97F4A7C15;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
        z = (z ^ z >> 27) * 0x94D049BB133111EB;
        return z ^ z >> 31;
    }
}
