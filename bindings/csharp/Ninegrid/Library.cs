using System.Runtime.InteropServices;
using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

public enum LogLevel : uint { Error = 1, Warn, Info, Debug, Trace }

/// <summary>What belongs to the whole process.</summary>
public static unsafe class Library
{
    private static readonly LogCallback relay = Relay;
    private static volatile Action<LogLevel, string>? sink;
    // Held while the library may call the relay, so that an unloading load context can't free its code.
    private static GCHandle relayInUse;

    // Unity's editor unloads the domain at every Play, while the C library stays loaded.
    static Library() => AppDomain.CurrentDomain.DomainUnload += (_, _) =>
    {
        if (sink is not null) SetLog(null);
    };

    /// <summary>That of the C library.</summary>
    public static string Version => Text(ninegrid_version());

    /// <summary>
    /// Serves every engine's metrics at http://ADDRESS/metrics until the process ends. The address is an
    /// IP address and a port. Call it once, at any time.
    /// </summary>
    public static void ServeMetrics(string address) =>
        Check(ninegrid_serve_metrics(Utf8(address, nameof(address)), out var error), error);

    /// <summary>
    /// Hands every engine's log, up to a level, to a callback, or to nobody if that is null. Any thread may
    /// call it, and several at once. It must not call this package, and what it throws is dropped. It
    /// is removed when its application domain is unloaded.
    /// </summary>
    public static void SetLog(Action<LogLevel, string>? log, LogLevel level = LogLevel.Info)
    {
        lock (relay)
        {
            Check(ninegrid_set_log(level, log is null ? null : relay, IntPtr.Zero, out var error), error);
            sink = log;
            if (relayInUse.IsAllocated) relayInUse.Free();
            if (log is not null) relayInUse = GCHandle.Alloc(relay);
        }
    }

    [MonoPInvokeCallback(typeof(LogCallback))]
    private static void Relay(IntPtr context, LogLevel level, byte* message)
    {
        try { sink?.Invoke(level, Text(message)); }
        catch (Exception) { /* Unwinding into native code would end the process. */ }
    }
}
