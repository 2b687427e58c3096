using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>A world at one moment, with the changes that wait for its next tick. It is thread-safe.</summary>
public sealed unsafe class Snapshot : IDisposable
{
    internal Snapshot(SnapshotHandle handle)
    {
        Check(ninegrid_snapshot_tick(handle, out var tick, out var error), error);
        (Handle, Tick) = (handle, tick);
    }

    internal SnapshotHandle Handle { get; }

    /// <summary>The number of the last tick before it was taken.</summary>
    public ulong Tick { get; }

    public static Snapshot Load(string path)
    {
        CheckHeader();
        Check(ninegrid_snapshot_load(Utf8(path, nameof(path)), out var snapshot, out var error), error);
        return new(snapshot);
    }

    public static Snapshot FromBytes(ReadOnlySpan<byte> bytes)
    {
        CheckHeader();
        fixed (byte* first = bytes)
        {
            Check(ninegrid_snapshot_from_bytes(first, (nuint)bytes.Length, out var snapshot, out var error), error);
            return new(snapshot);
        }
    }

    /// <summary>Writes a file atomically: the path holds the old one or the whole new one, even after a crash.</summary>
    public void Save(string path) => Check(ninegrid_snapshot_save(Handle, Utf8(path, nameof(path)), out var error), error);

    /// <summary>The bytes of its file.</summary>
    public byte[] ToBytes()
    {
        Check(ninegrid_snapshot_to_bytes(Handle, out var it, out var error), error);
        try { return Borrow(it->Bytes, it->ByteCount).ToArray(); }
        finally { ninegrid_bytes_free(it); }
    }

    /// <summary>The [world] and [view] that it was taken with, and the defaults for the rest.</summary>
    public Config GetConfig()
    {
        Check(ninegrid_snapshot_config(Handle, out var config, out var error), error);
        return new(config);
    }

    /// <summary>Its entities, follows, groups, families and links of rooms.</summary>
    public Listing List()
    {
        Check(ninegrid_snapshot_list(Handle, (nuint)sizeof(NativeEntity), out var listing, out var error), error);
        return Listing.Take(listing);
    }

    /// <summary>Frees it. A restored engine doesn't need it.</summary>
    public void Dispose() => Handle.Dispose();
}
