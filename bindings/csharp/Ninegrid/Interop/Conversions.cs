using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Ninegrid.Interop;

// Statuses, text and arrays on their way across.
internal static unsafe partial class Native
{
    public const ErrorCode Ok = 0, TimedOut = (ErrorCode)14;

    public static void Check(ErrorCode status, in NativeError error)
    {
        if (Failure(status, error) is { } failure) throw failure;
    }

    // Comes before each call that makes something from nothing, as it does in ninegrid.h.
    public static void CheckHeader() => Check(ninegrid_check_header(NINEGRID_FINGERPRINT, out var error), error);

    public static NinegridException? Failure(ErrorCode status, in NativeError error)
    {
        fixed (byte* message = error.Message) return status == Ok ? null : new(status, Text(message));
    }

    public static string Text(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

    public static byte[] Utf8(string text, string name)
    {
        if (text is null) throw new ArgumentNullException(name);
        if (text.Contains('\0')) throw new ArgumentException("The text holds a zero character.", name);
        return Encoding.UTF8.GetBytes(text + '\0');
    }

    // A null array is empty, whatever its count.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ReadOnlySpan<T> Borrow<T>(T* start, nuint count) where T : unmanaged =>
        start == null ? default : new(start, checked((int)count));

    public static TTo[] Copy<T, TTo>(T* start, nuint count, Func<T, TTo> convert) where T : unmanaged
    {
        var copies = count == 0 ? [] : new TTo[count];
        for (var i = 0; i < copies.Length; i++) copies[i] = convert(start[i]);
        return copies;
    }

    public static T? Optional<T>(T* value) where T : unmanaged => value == null ? null : *value;
}
