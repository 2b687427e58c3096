using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>
/// What changed for one watcher. Handle <see cref="Left"/>, then <see cref="Entered"/>, then
/// <see cref="Moved"/> and <see cref="Jumped"/>. It is valid until its tick is disposed.
/// </summary>
public readonly unsafe struct Change
{
    private const uint ResetFlag = 1;

    private readonly Tick tick;
    private readonly int index;

    internal Change(Tick tick, int index) => (this.tick, this.index) = (tick, index);

    private NativeChange* It => tick.Live->Changes + index;

    private NativeChangeDetails Details => tick.Live->Details == null ? default : tick.Live->Details[index];

    public ulong Watcher => It->Watcher;

    /// <summary>
    /// The watcher was removed or refreshed since the last tick. Its leaves are then for the game's
    /// bookkeeping alone, as the client that they concern is gone.
    /// </summary>
    public bool IsReset => (It->Flags & ResetFlag) != 0;

    /// <summary>The targets it saw and no longer sees. A parent comes after its children.</summary>
    public ReadOnlySpan<ulong> Left => Borrow(It->Left, It->LeftCount);

    /// <summary>The targets it sees and didn't. A parent comes before its children.</summary>
    public ReadOnlySpan<ulong> Entered => Borrow(It->Entered, It->EnteredCount);

    /// <summary>With report_moves: the targets it saw and still sees that have moved.</summary>
    public ReadOnlySpan<ulong> Moved => Borrow(It->Moved, It->MovedCount);

    /// <summary>
    /// With report_jumps: the targets it saw and still sees that have changed their space, or were given a
    /// <see cref="Batch.Jump"/>.
    /// </summary>
    public ReadOnlySpan<ulong> Jumped => Borrow(Details.Jumped, Details.JumpedCount);

    /// <summary>In step with <see cref="Entered"/>, or empty without report_moves and report_jumps.</summary>
    public ReadOnlySpan<Position> EnteredPositions => Borrow(It->EnteredPositions, It->EnteredCount);

    /// <summary>In step with <see cref="Moved"/>.</summary>
    public ReadOnlySpan<Position> MovedPositions => Borrow(It->MovedPositions, It->MovedCount);

    /// <summary>In step with <see cref="Jumped"/>.</summary>
    public ReadOnlySpan<Position> JumpedPositions => Borrow(Details.JumpedPositions, Details.JumpedCount);

    /// <summary>The heights of <see cref="EnteredPositions"/>. It may be empty if all are 0.</summary>
    public ReadOnlySpan<float> EnteredZ => Borrow(Details.EnteredZ, It->EnteredCount);

    /// <summary>The heights of <see cref="MovedPositions"/>. It may be empty if all are 0.</summary>
    public ReadOnlySpan<float> MovedZ => Borrow(Details.MovedZ, It->MovedCount);

    /// <summary>The heights of <see cref="JumpedPositions"/>. It may be empty if all are 0.</summary>
    public ReadOnlySpan<float> JumpedZ => Borrow(Details.JumpedZ, Details.JumpedCount);

    /// <summary>In step with <see cref="Entered"/>, or empty without report_jumps.</summary>
    public ReadOnlySpan<uint> EnteredSpaces => Borrow(Details.EnteredSpaces, It->EnteredCount);

    /// <summary>In step with <see cref="Moved"/>, or empty without report_jumps.</summary>
    public ReadOnlySpan<uint> MovedSpaces => Borrow(Details.MovedSpaces, It->MovedCount);

    /// <summary>In step with <see cref="Jumped"/>.</summary>
    public ReadOnlySpan<uint> JumpedSpaces => Borrow(Details.JumpedSpaces, Details.JumpedCount);
}
