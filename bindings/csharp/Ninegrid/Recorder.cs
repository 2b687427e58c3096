using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>
/// A recording that is being written. Keep it: the garbage collector ends the recording of one that is
/// dropped.
/// </summary>
public sealed class Recorder : IDisposable
{
    private readonly RecorderHandle handle;

    internal Recorder(RecorderHandle handle) => this.handle = handle;

    /// <summary>Gives how many bytes have been written, or throws if the recording has stopped by itself.</summary>
    public ulong Check()
    {
        lock (handle)
        {
            Native.Check(ninegrid_recorder_check(handle, out var writtenBytes, out var error), error);
            return writtenBytes;
        }
    }

    /// <summary>Ends the recording, and waits until all is written. Throws if it stopped early.</summary>
    public void Finish()
    {
        Dispose();
        if (handle.Failure is { } failure) throw failure;
    }

    /// <summary><see cref="Finish"/>, but it never throws.</summary>
    public void Dispose()
    {
        // A check on another thread would put the wait off.
        lock (handle) handle.Dispose();
    }
}
