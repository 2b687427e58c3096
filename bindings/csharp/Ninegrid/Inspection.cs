using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>How an engine is doing. Restarts and busy times are totals since it started.</summary>
public sealed record Stats(ulong Tick, long Entities, ulong BandRestarts, TimeSpan CoordinatorBusy, BandStats[] Bands)
{
    internal static unsafe Stats Take(NativeStats* it)
    {
        static TimeSpan Time(ulong ns) => TimeSpan.FromTicks((long)(ns / 100));
        try
        {
            var bands = Copy(it->Bands, it->BandCount, band => new BandStats(
                band.FirstRow, band.EndRow, (long)band.Entities, Time(band.BusyNs), band.Host == null ? null : Text(band.Host)));
            return new(it->Tick, (long)it->Entities, it->BandRestarts, Time(it->CoordinatorBusyNs), bands);
        }
        finally { ninegrid_stats_free(it); }
    }
}

/// <summary>How one band is doing. Its rows stop short of EndRow, and Host is null if it runs in this process.</summary>
public readonly record struct BandStats(uint FirstRow, uint EndRow, long Entities, TimeSpan Busy, string? Host);

/// <summary>Cells, by space and then by gid, and the same as text with a line for each.</summary>
public sealed record Dump(CellDump[] Cells, string Text)
{
    public override string ToString() => Text;

    internal static unsafe Dump Take(NativeDump* it)
    {
        static CellDump Cell(NativeCell cell) =>
            new(cell.Gid, cell.Space, cell.Bounds, Borrow(cell.Members, cell.MemberCount).ToArray());
        try { return new(Copy<NativeCell, CellDump>(it->Cells, it->CellCount, Cell), Native.Text(it->Text)); }
        finally { ninegrid_dump_free(it); }
    }
}

/// <summary>One cell of one space, with its members in rising order.</summary>
public readonly record struct CellDump(uint Gid, uint Space, Bounds Bounds, ulong[] Members);

/// <summary>The rule that decided whether a watcher saw a target, and the figures behind it.</summary>
/// <param name="Tick">The number of the tick that it explains.</param>
/// <param name="Sees">Whether the watcher saw the target.</param>
/// <param name="Because">The rule's name, as in scripts: "view", "limit", "hidden" and so on.</param>
/// <param name="Message">All of it, in a sentence.</param>
/// <param name="Distance">How far apart the two were.</param>
/// <param name="Bound">The length that the rule allows.</param>
/// <param name="Entity">The entity through which the rule applies.</param>
/// <param name="Group">The group through which the rule applies.</param>
public sealed record Why(
    ulong Tick, bool Sees, string Because, string Message, float Distance, float? Bound, ulong? Entity, ulong? Group)
{
    public override string ToString() => Message;

    internal static unsafe Why Take(NativeWhy* it)
    {
        try
        {
            return new(it->Tick, it->Sees != 0, Text(it->Because), Text(it->Message), it->Distance,
                Optional(it->Bound), Optional(it->Entity), Optional(it->Group));
        }
        finally { ninegrid_why_free(it); }
    }
}
