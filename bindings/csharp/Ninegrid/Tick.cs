using System.Collections;
using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>What budgets did to one kind of event in a tick, over all watchers.</summary>
/// <param name="Waiting">How many wait for a later tick.</param>
/// <param name="Late">How many of those that the tick reports had waited.</param>
/// <param name="LateTicks">The ticks that those had waited, added up.</param>
/// <param name="LongestTicks">The most ticks that one of those had waited.</param>
public readonly record struct Waits(ulong Waiting, ulong Late, ulong LateTicks, ulong LongestTicks);

/// <summary>
/// The net change since the tick before: one <see cref="Change"/> for each watcher that has any, in no
/// particular order. Any number of threads may read it at once.
/// </summary>
/// <remarks>
/// Its spans, and those of its changes, lie where the engine wrote them: don't use one after
/// <see cref="Dispose"/>. The garbage collector can't tell when they are in use, so a tick that is not
/// disposed is never freed.
/// </remarks>
public sealed unsafe class Tick : IReadOnlyList<Change>, IDisposable
{
    private readonly Rejected[] rejected;
    private readonly int earlierCount;
    private IntPtr native;

    internal Tick(NativeTick* it)
    {
        (native, Number, Count) = ((IntPtr)it, it->Number, (int)it->ChangeCount);
        (Leaves, Enters, Moves, Jumps) = (it->Leaves, it->Enters, it->Moves, it->Jumps);
        (Touches, Signals, CellsLeft, CellsEntered) = (it->Touches, it->Signals, it->CellsLeft, it->CellsEntered);
        (EnterWaits, MoveWaits, CellWaits, FullLinks) = (it->EnterWaits, it->MoveWaits, it->CellWaits, it->FullLinks);
        (KeyCount, UnlistedRejections) = ((int)it->KeyCount, it->UnlistedRejections);
        (rejected, earlierCount) = (Ninegrid.Rejected.Copy(it->Rejected, it->RejectedCount), (int)it->EarlierRejectedCount);
    }

    /// <summary>Counts from 1.</summary>
    public ulong Number { get; }

    /// <summary>The number of changes.</summary>
    public int Count { get; }

    public ulong Leaves { get; }

    public ulong Enters { get; }

    public ulong Moves { get; }

    public ulong Jumps { get; }

    public ulong Touches { get; }

    public ulong Signals { get; }

    public ulong CellsLeft { get; }

    public ulong CellsEntered { get; }

    public Waits EnterWaits { get; }

    /// <summary>A target's move and its touched fields wait as one.</summary>
    public Waits MoveWaits { get; }

    public Waits CellWaits { get; }

    /// <summary>The number of watchers whose bandwidth held something back.</summary>
    public ulong FullLinks { get; }

    /// <summary>Every <see cref="Target.Key"/> of this tick is below this, which is about the number of entities.</summary>
    public int KeyCount { get; }

    /// <summary>All the commands that were rejected since the last tick: the earlier ones, and then its own.</summary>
    public IReadOnlyList<Rejected> Rejected => rejected;

    /// <summary>The rejected commands of other batches, such as those that were submitted.</summary>
    public IReadOnlyList<Rejected> EarlierRejections => new ArraySegment<Rejected>(rejected).Slice(0, earlierCount);

    /// <summary>The rejected commands of the batch that was given to the call that returned this tick.</summary>
    public IReadOnlyList<Rejected> OwnRejections => new ArraySegment<Rejected>(rejected).Slice(earlierCount);

    /// <summary>How many more were rejected while too many were already waiting for this tick.</summary>
    public ulong UnlistedRejections { get; }

    /// <summary>
    /// With report_watched: the entities that lost their last watcher, or were removed while watched.
    /// Handle these before <see cref="Watched"/>.
    /// </summary>
    public ReadOnlySpan<ulong> Unwatched => Borrow(Live->Unwatched, Live->UnwatchedCount);

    /// <summary>With report_watched: the entities that gained their first watcher.</summary>
    public ReadOnlySpan<ulong> Watched => Borrow(Live->Watched, Live->WatchedCount);

    private NativeTick* Live => WhileLive((NativeTick*)native);

    // Gives a pointer into the tick back, unless that has been freed.
    internal T* WhileLive<T>(T* part) where T : unmanaged
    {
        // A throw here would keep this from being inlined.
        if (native == IntPtr.Zero) ThrowDisposed();
        return part;
    }

    public Change this[int index] =>
        (uint)index < (uint)Count ? new(this, Live->Changes + index) : throw new ArgumentOutOfRangeException(nameof(index));

    /// <summary>The change of one watcher, if it has any. The first call indexes the watchers.</summary>
    public Change? ChangeFor(ulong watcher)
    {
        var found = ninegrid_tick_change_for(Live, watcher);
        return found == null ? null : new Change(this, found);
    }

    /// <summary>
    /// Each entity that any watcher has in Entered, Moved, Jumped or Touched, once, so that a game can encode
    /// each once. The first call takes a pass over the events.
    /// </summary>
    public ReadOnlySpan<Target> Targets()
    {
        Check(ninegrid_tick_targets(Live, out var all, out var error), error);
        return Borrow(all.Targets, all.TargetCount);
    }

    /// <summary>The same changes, with the watchers that share one together.</summary>
    public Broadcasts Broadcasts()
    {
        Check(ninegrid_tick_broadcasts(Live, out var all, out var error), error);
        return new(this, all);
    }

    public void Dispose() => ninegrid_tick_free(Interlocked.Exchange(ref native, IntPtr.Zero));

    public Enumerator GetEnumerator() => new(this);

    IEnumerator<Change> IEnumerable<Change>.GetEnumerator() => GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    private static void ThrowDisposed() => throw new ObjectDisposedException(nameof(Tick));

    /// <summary>Lets foreach allocate nothing.</summary>
    public struct Enumerator(Tick tick) : IEnumerator<Change>
    {
        private int index = -1;

        public readonly Change Current => tick[index];

        readonly object IEnumerator.Current => Current;

        public bool MoveNext() => ++index < tick.Count;

        public void Reset() => index = -1;

        public readonly void Dispose() { }
    }
}
