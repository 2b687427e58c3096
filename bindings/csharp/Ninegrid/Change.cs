using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>
/// What changed for one watcher. Handle <see cref="Left"/>, then <see cref="Entered"/>, then the other
/// lists. A list such as <see cref="EnteredZ"/> is in step with the one that it is named after, or else
/// empty. A change is valid until its tick is disposed.
/// </summary>
public readonly unsafe partial struct Change
{
    private readonly Tick tick;
    private readonly NativeChange* native;

    internal Change(Tick tick, NativeChange* native)
    {
        this.tick = tick;
        this.native = native;
    }

    private NativeChange* It => tick.WhileLive(native);

    public ulong Watcher => It->Watcher;

    /// <summary>
    /// The watcher was removed or refreshed since the last tick. Its leaves are then for the game's
    /// bookkeeping alone, as the client that they concern is gone.
    /// </summary>
    public bool IsReset => (It->Flags & NINEGRID_CHANGE_RESET) != 0;
}
