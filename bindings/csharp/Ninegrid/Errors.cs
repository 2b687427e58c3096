using Ninegrid.Interop;

namespace Ninegrid;

/// <summary>Why a call failed, or the world refused a command or a query.</summary>
public enum ErrorCode
{
    /// <summary>An argument is malformed, such as an add with no place.</summary>
    InvalidArgument = 2,
    /// <summary>The config can't be read, or is impossible.</summary>
    Config = 3,
    /// <summary>A snapshot could not be written, read or restored.</summary>
    Snapshot = 4,
    /// <summary>The address can't be bound, or the process serves metrics already.</summary>
    Metrics = 5,
    /// <summary>The engine's queue has no room. The batch is untouched.</summary>
    Full = 6,
    /// <summary>There are too many commands or queries for one batch.</summary>
    BatchTooLarge = 7,
    /// <summary>The tick would pass max_events_per_tick. Its batch has applied, and the changes stay pending.</summary>
    TooManyEvents = 8,
    /// <summary>The answers would hold more ids than max_events_per_tick.</summary>
    AnswerTooLarge = 9,
    /// <summary>The engine was shut down.</summary>
    Stopped = 10,
    /// <summary>The engine could not start, or has ended on a fault that it could not mend.</summary>
    Failed = 11,
    /// <summary>The call met a bug in the library.</summary>
    Panicked = 12,
    /// <summary>An inline engine takes no submit and no subscriber.</summary>
    Unsupported = 13,
    /// <summary>See <see cref="LaggedException"/>.</summary>
    Lagged = 15,
    /// <summary>A recording could not be written.</summary>
    Recording = 16,
    /// <summary>The tick would pass max_pairs. Its batch has applied, and the changes stay pending.</summary>
    TooManyPairs = 17,

    OutOfBounds = 100,
    NotFinite,
    UnknownCell,
    WrongCell,
    UnknownEntity,
    DuplicateEntity,
    InvalidValue,
    TooManyEntities,
}

/// <summary>A failure, with a message that names the value at fault.</summary>
public class NinegridException(ErrorCode code, string message) : Exception(message)
{
    public ErrorCode Code { get; } = code;
}

/// <summary>
/// A subscriber fell behind, and the oldest ticks were dropped. Later ticks still come, and
/// <see cref="Engine.Picture"/> makes up for the gap.
/// </summary>
public sealed class LaggedException(ulong missed)
    : NinegridException(ErrorCode.Lagged, $"the subscriber fell behind and missed {missed} ticks")
{
    public ulong Missed { get; } = missed;
}

/// <summary>
/// A command that the world refused, with its place in its batch. It changed nothing, and the rest of
/// the batch applied.
/// </summary>
public readonly record struct Rejected(int Index, ulong Id, ErrorCode Code, string Message)
{
    /// <summary>The <see cref="Batch.Label"/> of its batch.</summary>
    public ulong Label { get; init; }

    internal static unsafe Rejected[] Copy(NativeRejected* first, nuint count) => Native.Copy(
        first, count, it => new Rejected((int)it.Index, it.Id, it.Status, Native.Text(it.Message)) { Label = it.Label });
}
