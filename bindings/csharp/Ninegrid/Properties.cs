using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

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
    public static View OfCells(uint cells) => new(NINEGRID_VIEW_CELLS, cells, 0);

    /// <summary>Everything within a distance.</summary>
    public static View OfRadius(float radius) => new(NINEGRID_VIEW_RADIUS, 0, radius);

    public uint? Cells => kind == NINEGRID_VIEW_CELLS ? cells : null;

    public float? Radius => kind == NINEGRID_VIEW_RADIUS ? radius : null;
}

/// <summary>From how far every watcher sees an entity, whatever that watcher's view and limit.</summary>
public readonly record struct Beacon
{
    private readonly uint kind;
    private readonly float distance;

    private Beacon(uint kind, float distance) => (this.kind, this.distance) = (kind, distance);

    public static Beacon None => default;

    public static Beacon Within(float distance) => new(NINEGRID_BEACON_WITHIN, distance);

    /// <summary>Seen from anywhere in its space.</summary>
    public static Beacon Everywhere => new(NINEGRID_BEACON_WORLD, 0);

    public float? Distance => kind == NINEGRID_BEACON_WITHIN ? distance : null;

    public bool IsEverywhere => kind == NINEGRID_BEACON_WORLD;
}

/// <summary>
/// Some or all of what an entity sees and how it is seen. Those that were never assigned read as their
/// default, get it in an add, and keep their value in a set. Assigning null clears one.
/// </summary>
/// <example><c>new Properties { View = View.OfRadius(80), Limit = 100 }</c></example>
public readonly partial record struct Properties
{
    /// <summary>
    /// The <see cref="Linger"/> of an entity that watchers keep until it is removed, hidden or no longer
    /// allowed, or either changes its space.
    /// </summary>
    public const uint Forever = NINEGRID_LINGER_FOREVER;

    internal readonly NativeProperties Raw;

    internal Properties(NativeProperties raw) => Raw = raw;

    private static uint? LimitOf(uint limit) => limit == NINEGRID_NO_LIMIT ? null : limit;

    private bool Holds(uint bit) => (Raw.Has & bit) != 0;

    // Marks a property as given, or as cleared if it has no value.
    private NativeProperties Marking(uint bit, bool hasValue) => hasValue
        ? Raw with { Has = Raw.Has | bit, None = Raw.None & ~bit }
        : Raw with { Has = Raw.Has & ~bit, None = Raw.None | bit };
}

/// <summary>An entity as it stands. With a cell_margin, its position may lie just outside its cell.</summary>
public readonly record struct Entity(ulong Id, Position Position, float Z, uint Gid, Properties Properties)
{
    internal static Entity From(NativeEntity it) => new(it.Id, it.Position, it.Z, it.Gid, new(it.Properties));
}
