using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>Which lists of a tick's changes hold a target.</summary>
[Flags]
public enum TargetEvents : uint
{
    None = 0,
    Entered = NINEGRID_TARGET_ENTERED,
    Moved = NINEGRID_TARGET_MOVED,
    Jumped = NINEGRID_TARGET_JUMPED,
}

/// <summary>An entity that some watcher is told of in a tick.</summary>
/// <param name="Id">The entity.</param>
/// <param name="Key">
/// A number below <see cref="Tick.KeyCount"/> that stands for it throughout this tick. A change gives the key
/// of each of its targets, as in <see cref="Change.EnteredKeys"/>, so an array can take a dictionary's place.
/// </param>
/// <param name="Events">The lists in which any watcher has it.</param>
/// <param name="TouchedFields">The fields that any watcher is told of.</param>
/// <param name="Position">Where it is, with report_moves or report_jumps.</param>
/// <param name="Z">Its height, where it has a position.</param>
/// <param name="Space">Its space, with report_jumps.</param>
public readonly record struct Target(
    ulong Id, uint Key, TargetEvents Events, uint TouchedFields, Position Position, float Z, uint Space);

/// <summary>
/// One change for one or more watchers. Nine-grid watchers that stay in one cell are told the same, so a game
/// can build their packet once. It is valid until its tick is disposed.
/// </summary>
public readonly unsafe struct Broadcast
{
    private readonly Tick tick;
    private readonly NativeBroadcast* native;

    internal Broadcast(Tick tick, NativeBroadcast* native)
    {
        this.tick = tick;
        this.native = native;
    }

    private NativeBroadcast* It => tick.WhileLive(native);

    public ReadOnlySpan<ulong> Watchers => Borrow(It->Watchers, It->WatcherCount);

    /// <summary>
    /// What all of them are told, as a change of the first. Its <see cref="Change.Moved"/> may hold some of
    /// the watchers themselves: each is told that list less itself.
    /// </summary>
    public Change Shared => new(tick, It->Shared);
}

/// <summary>A tick's broadcasts, in no particular order. They are valid until it is disposed.</summary>
public readonly unsafe struct Broadcasts
{
    private readonly Tick tick;
    private readonly NativeBroadcasts native;

    internal Broadcasts(Tick tick, NativeBroadcasts native) => (this.tick, this.native) = (tick, native);

    public int Count => (int)native.BroadcastCount;

    public Broadcast this[int index] =>
        (uint)index < (uint)Count ? new(tick, native.Broadcasts + index) : throw new ArgumentOutOfRangeException(nameof(index));

    public Enumerator GetEnumerator() => new(this);

    /// <summary>Lets foreach allocate nothing.</summary>
    public struct Enumerator(Broadcasts all)
    {
        private int index = -1;

        public readonly Broadcast Current => all[index];

        public bool MoveNext() => ++index < all.Count;
    }
}
