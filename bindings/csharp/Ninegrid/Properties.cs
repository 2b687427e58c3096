using Ninegrid.Interop;

namespace Ninegrid;

/// <summary>How far an entity sees.</summary>
public readonly record struct View
{
    private readonly uint kind, cells;
    private readonly float radius;

    private View(uint kind, uint cells, float radius) => (this.kind, this.cells, this.radius) = (kind, cells, radius);

    /// <summary>Not a watcher: it sees nothing.</summary>
    public static View None => default;

    /// <summary>The cells at most so many from its own, on both axes. 1 is the nine-grid.</summary>
    public static View OfCells(uint cells) => new(1, cells, 0);

    /// <summary>Everything within a distance.</summary>
    public static View OfRadius(float radius) => new(2, 0, radius);

    public uint? Cells => kind == 1 ? cells : null;

    public float? Radius => kind == 2 ? radius : null;
}

/// <summary>From how far every watcher sees an entity, whatever that watcher's view and limit.</summary>
public readonly record struct Beacon
{
    private readonly uint kind;
    private readonly float distance;

    private Beacon(uint kind, float distance) => (this.kind, this.distance) = (kind, distance);

    public static Beacon None => default;

    public static Beacon Within(float distance) => new(1, distance);

    /// <summary>Seen from anywhere in its space.</summary>
    public static Beacon Everywhere => new(2, 0);

    public float? Distance => kind == 1 ? distance : null;

    public bool IsEverywhere => kind == 2;
}

/// <summary>
/// Some or all of what an entity sees and how it is seen. Those that were never assigned read as their
/// default, get it in an add, and keep their value in a set. Assigning null clears one.
/// </summary>
/// <example><c>new Properties { View = View.OfRadius(80), Limit = 100 }</c></example>
public readonly record struct Properties
{
    private const uint NoLimit = uint.MaxValue;

    internal readonly NativeProperties Basic;
    internal readonly NativeMoreProperties More;

    internal Properties(NativeProperties basic, NativeMoreProperties more) => (Basic, More) = (basic, more);

    /// <summary>How far it sees. The default is the nine-grid.</summary>
    public View View
    {
        get => Holds(Has.View) ? Basic.View : View.OfCells(1);
        init => Basic = Giving(Has.View) with { View = value };
    }

    /// <summary>Which copy of the map it is in.</summary>
    public uint Space
    {
        get => Basic.Space;
        init => Basic = Giving(Has.Space) with { Space = value };
    }

    /// <summary>The layers it is on, as bits. The default is 1.</summary>
    public uint Layers
    {
        get => Holds(Has.Layers) ? Basic.Layers : 1;
        init => Basic = Giving(Has.Layers) with { Layers = value };
    }

    /// <summary>The layers it can see, as bits. The default is all.</summary>
    public uint Sees
    {
        get => Holds(Has.Sees) ? Basic.Sees : uint.MaxValue;
        init => Basic = Giving(Has.Sees) with { Sees = value };
    }

    public Beacon Beacon
    {
        get => Basic.Beacon;
        init => Basic = Giving(Has.Beacon) with { Beacon = value };
    }

    /// <summary>The most targets it sees through its view.</summary>
    public uint? Limit
    {
        get => Holds(Has.Limit) && Basic.Limit != NoLimit ? Basic.Limit : null;
        init => Basic = Giving(Has.Limit) with { Limit = value ?? NoLimit };
    }

    /// <summary>Whether what it sees counts as watched. The default is true.</summary>
    public bool Wakes
    {
        get => !Holds(Has.Wakes) || Basic.Wakes != 0;
        init => Basic = Giving(Has.Wakes) with { Wakes = Number(value) };
    }

    /// <summary>Whether it is told of moves. The default is true.</summary>
    public bool Moves
    {
        get => !Holds(Has.Moves) || More.Moves != 0;
        init => More = GivingMore(Has.Moves) with { Moves = Number(value) };
    }

    /// <summary>Whether it is told nothing, though its sight still serves its groups.</summary>
    public bool Silent
    {
        get => More.Silent != 0;
        init => More = GivingMore(Has.Silent) with { Silent = Number(value) };
    }

    /// <summary>Whether it sees beacons from afar. The default is true.</summary>
    public bool Beacons
    {
        get => !Holds(Has.Beacons) || More.Beacons != 0;
        init => More = GivingMore(Has.Beacons) with { Beacons = Number(value) };
    }

    /// <summary>Its rank in limits and budgets, which take higher ones first.</summary>
    public byte Priority
    {
        get => More.Priority;
        init => More = GivingMore(Has.Priority) with { Priority = value };
    }

    /// <summary>The distance from within which views hold it.</summary>
    public float? Range
    {
        get => Holds(Has.Range) ? More.Range : null;
        init => More = GivingMore(Has.Range, value.HasValue) with { Range = value ?? 0 };
    }

    /// <summary>How far above or below it a target of its view may be.</summary>
    public float? Height
    {
        get => Holds(Has.Height) ? More.Height : null;
        init => More = GivingMore(Has.Height, value.HasValue) with { Height = value ?? 0 };
    }

    /// <summary>Its own radius_margin, in place of the world's.</summary>
    public float? Margin
    {
        get => Holds(Has.Margin) ? More.Margin : null;
        init => More = GivingMore(Has.Margin, value.HasValue) with { Margin = value ?? 0 };
    }

    /// <summary>The group whose members alone get it by beacon, view, scout or parent.</summary>
    public ulong? Audience
    {
        get => Holds(Has.Audience) ? More.Audience : null;
        init => More = GivingMore(Has.Audience, value.HasValue) with { Audience = value ?? 0 };
    }

    /// <summary>The most families that enter for it in one tick.</summary>
    public uint? EnterBudget
    {
        get => Holds(Has.EnterBudget) ? More.EnterBudget : null;
        init => More = GivingMore(Has.EnterBudget, value.HasValue) with { EnterBudget = value ?? 0 };
    }

    /// <summary>The most moves that it is told in one tick.</summary>
    public uint? MoveBudget
    {
        get => Holds(Has.MoveBudget) ? More.MoveBudget : null;
        init => More = GivingMore(Has.MoveBudget, value.HasValue) with { MoveBudget = value ?? 0 };
    }

    private static byte Number(bool truth) => truth ? (byte)1 : (byte)0;

    private bool Holds(Has bit) => ((Basic.Has | More.Has) & bit) != 0;

    private NativeProperties Giving(Has bit) => Basic with { Has = Basic.Has | bit };

    private NativeMoreProperties GivingMore(Has bit, bool hasValue = true) => hasValue
        ? More with { Has = More.Has | bit, None = More.None & ~bit }
        : More with { Has = More.Has & ~bit, None = More.None | bit };
}

/// <summary>An entity as it stands. With a cell_margin, its position may lie just outside its cell.</summary>
public readonly record struct Entity(ulong Id, Position Position, float Z, uint Gid, Properties Properties)
{
    internal static Entity From(NativeEntity it) => new(it.Id, it.Position, it.Z, it.Gid, new(it.Properties, it.More));
}
