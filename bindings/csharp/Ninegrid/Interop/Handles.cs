using System.Runtime.InteropServices;

namespace Ninegrid.Interop;

// The runtime keeps a SafeHandle from being freed during a call, and refuses one that is disposed.
internal abstract class Handle() : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    public override bool IsInvalid => handle == IntPtr.Zero;

    protected abstract void Free();

    protected override bool ReleaseHandle()
    {
        Free();
        return true;
    }
}

internal sealed class BatchHandle : Handle
{
    protected override void Free() => Native.ninegrid_batch_free(handle);
}

internal sealed class ConfigHandle : Handle
{
    protected override void Free() => Native.ninegrid_config_free(handle);
}

internal sealed class EngineHandle : Handle
{
    protected override void Free() => Native.ninegrid_engine_free(handle);
}

internal sealed class SnapshotHandle : Handle
{
    protected override void Free() => Native.ninegrid_snapshot_free(handle);
}

internal sealed class SubscriptionHandle : Handle
{
    protected override void Free() => Native.ninegrid_subscription_free(handle);
}

internal sealed class RecorderHandle : Handle
{
    // Why the recording stopped early, once it is freed.
    public NinegridException? Failure { get; private set; }

    protected override void Free() =>
        Failure = Native.Failure(Native.ninegrid_recorder_finish(handle, out var error), error);
}
