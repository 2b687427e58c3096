using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>
/// A question whose answer is a list of ids. The spatial ones see every command before them, with no
/// tick needed. They look in space 0, on any layer or none, unless told otherwise.
/// </summary>
public readonly record struct Query
{
    // The only field, so that the library reads a span of queries where it lies.
    private readonly NativeQuery it;

    private Query(NativeQuery query) => it = query;

    /// <summary>The entities in one cell.</summary>
    public static Query Cell(Place place) => Of(new() { Kind = NINEGRID_QUERY_CELL, Place = place.Flat, Z = place.Z ?? 0 });

    /// <summary>The entities in a cell and its neighbours.</summary>
    public static Query NineGrid(Place place) => Of(Cell(place).it with { Kind = NINEGRID_QUERY_NINE_GRID });

    /// <summary>The entities within a radius of a point, which may lie outside the world.</summary>
    public static Query Circle(float x, float y, float radius) => Of(Around(NINEGRID_QUERY_CIRCLE, x, y, radius));

    public static Query Rect(Bounds bounds) => Of(new() { Kind = NINEGRID_QUERY_RECT, Min = bounds.Min, Max = bounds.Max });

    /// <summary>The entities nearest to a point: nearest first, then by lower id.</summary>
    public static Query Nearest(float x, float y, uint count, float? within = null) =>
        Of(Around(NINEGRID_QUERY_NEAREST, x, y, within ?? 0) with { Count = count, Flags = within is null ? 0 : NINEGRID_FIND_WITHIN });

    /// <summary>
    /// The entities within a radius of its tip, and at most <paramref name="halfAngle"/> (0 to pi) to
    /// either side of <paramref name="facing"/>, which is in radians from the x axis towards y.
    /// </summary>
    public static Query Cone(float x, float y, float radius, float facing, float halfAngle) =>
        Of(Around(NINEGRID_QUERY_CONE, x, y, radius) with { Facing = facing, HalfAngle = halfAngle });

    /// <summary>The entities within a radius of a segment.</summary>
    public static Query Capsule(float x, float y, float toX, float toY, float radius) =>
        Of(Around(NINEGRID_QUERY_CAPSULE, x, y, radius) with { To = new(toX, toY) });

    /// <summary>What a watcher saw at the last tick.</summary>
    public static Query VisibleTo(ulong watcher) => Of(new() { Kind = NINEGRID_QUERY_VISIBLE_TO, Id = watcher });

    /// <summary>Who saw a target at the last tick: the list to broadcast its actions to.</summary>
    public static Query WatchersOf(ulong target) => Of(new() { Kind = NINEGRID_QUERY_WATCHERS_OF, Id = target });

    /// <summary>
    /// Makes a spatial query look in a space. For <see cref="VisibleTo"/> and <see cref="WatchersOf"/>, it finds
    /// only entities that were in that space at the last tick.
    /// </summary>
    public Query InSpace(uint space) => Of(it with { Space = space, Has = it.Has | NINEGRID_HAS_SPACE });

    /// <summary>Finds only entities in a room, or in one that is linked to it.</summary>
    public Query InRoom(uint room) => Of(it with { Room = room, Flags = it.Flags | NINEGRID_FIND_ROOM });

    /// <summary>Finds only entities on one of some layers.</summary>
    public Query OnLayers(uint layers) => Of(it with { Layers = layers, Has = it.Has | NINEGRID_HAS_LAYERS });

    /// <summary>Leaves one id out, such as the caster's own.</summary>
    public Query Except(ulong id) => Of(it with { ExceptId = id, Flags = it.Flags | NINEGRID_FIND_EXCEPT });

    /// <summary>Finds only entities at a height or above it.</summary>
    public Query MinZ(float z) => Of(it with { MinZ = z, Flags = it.Flags | NINEGRID_FIND_MIN_Z });

    /// <summary>Finds only entities below a height.</summary>
    public Query MaxZ(float z) => Of(it with { MaxZ = z, Flags = it.Flags | NINEGRID_FIND_MAX_Z });

    /// <summary>Sets the height of the query's own point, for a world with distance = "solid".</summary>
    public Query AtZ(float z) => Of(it with { Z = z });

    /// <summary>Asks for <see cref="Answer.Hits"/>.</summary>
    public Query WithHits() => Of(it with { Flags = it.Flags | NINEGRID_FIND_HITS });

    private static Query Of(NativeQuery query) => new(query);

    private static NativeQuery Around(uint kind, float x, float y, float radius) =>
        new() { Kind = kind, Centre = new(x, y), Radius = radius };
}

/// <summary>An entity that a query found, and how far it is from the query's own point.</summary>
public readonly record struct Hit(ulong Id, Position Position, float Z, float Distance);

/// <summary>What one query found. Its arrays are the caller's own.</summary>
/// <param name="Tick">The number of the last tick before the query, or 0 before the first.</param>
/// <param name="Ids">In no particular order, except for <see cref="Query.Nearest"/>.</param>
/// <param name="Hits">In step with the ids after <see cref="Query.WithHits"/>, and otherwise empty.</param>
/// <param name="Error">Why the query was refused, if it was.</param>
public readonly record struct Answer(ulong Tick, ulong[] Ids, Hit[] Hits, NinegridException? Error)
{
    internal static unsafe Answer Copy(NativeAnswers* all, int index)
    {
        var it = all->Answers[index];
        var hits = all->Hits == null ? null : all->Hits[index];
        return new(all->Tick, Borrow(it.Ids, it.IdCount).ToArray(), Borrow(hits, it.IdCount).ToArray(),
            it.Status == Ok ? null : new(it.Status, Text(it.Message)));
    }
}
