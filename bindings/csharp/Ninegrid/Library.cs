using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

public enum LogLevel : uint { Error = 1, Warn, Info, Debug, Trace }

/// <summary>What belongs to the whole process.</summary>
public static unsafe class Library
{
    // The library may call it at any time, so it is never collected.
    private static readonly LogCallback relay = Relay;
    private static volatile Action<LogLevel, string>? sink;

    /// <summary>That of the C library.</summary>
    public static string Version => Text(ninegrid_version());

    /// <summary>
    /// Serves every engine's metrics at http://ADDRESS/metrics until the process ends. The address is an
    /// IP address and a port. Call it once, before starting an engine.
    /// </summary>
    public static void ServeMetrics(string address) =>
        Check(ninegrid_serve_metrics(Utf8(address, nameof(address)), out var error), error);

    /// <summary>
    /// Hands every engine's log, up to a level, to a callback, or to nobody if that is null. Any thread may
    /// call it, and several at once. It must not call this package, and what it throws is dropped.
    /// </summary>
    public static void SetLog(Action<LogLevel, string>? log, LogLevel level = LogLevel.Info)
    {
        lock (relay)
        {
            Check(ninegrid_set_log(level, log is null ? null : relay, IntPtr.Zero, out var error), error);
            sink = log;
        }
    }

    private static void Relay(IntPtr context, LogLevel level, byte* message)
    {
        try { sink?.Invoke(level, Text(message)); }
        catch (Exception) { /* Unwinding into native code would end the process. */ }
    }
}
