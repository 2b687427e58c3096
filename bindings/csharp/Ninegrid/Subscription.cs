using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>Every tick since <see cref="Engine.Subscribe"/>, in order. It is thread-safe, and may outlive its engine.</summary>
public sealed unsafe class Subscription : IDisposable
{
    // Nothing interrupts a native call, so a wait is made of short ones.
    private const uint WaitMs = 20;

    private readonly SubscriptionHandle handle;

    internal Subscription(SubscriptionHandle handle) => this.handle = handle;

    /// <summary>Waits for the next tick, or gives null after the last. Dispose the result.</summary>
    /// <exception cref="LaggedException">Ticks were dropped.</exception>
    /// <exception cref="OperationCanceledException">Within about 20 ms of the cancellation.</exception>
    public Tick? Next(CancellationToken cancellation = default)
    {
        while (true)
        {
            cancellation.ThrowIfCancellationRequested();
            if (Receive(WaitMs, out var tick) != TimedOut) return tick;
        }
    }

    /// <summary>The next tick if there is one already, and otherwise null.</summary>
    /// <exception cref="LaggedException">Ticks were dropped.</exception>
    public Tick? Poll()
    {
        Receive(0, out var tick);
        return tick;
    }

    /// <summary>Ends the subscription. A wait in <see cref="Next"/> throws.</summary>
    public void Dispose() => handle.Dispose();

    private ErrorCode Receive(uint timeoutMs, out Tick? tick)
    {
        lock (handle)
        {
            var status = ninegrid_subscription_next(handle, timeoutMs, out var next, out var missed, out var error);
            if (status == ErrorCode.Lagged) throw new LaggedException(missed);
            if (status is not (TimedOut or ErrorCode.Stopped)) Check(status, error);
            tick = next == null ? null : new(next);
            return status;
        }
    }
}
