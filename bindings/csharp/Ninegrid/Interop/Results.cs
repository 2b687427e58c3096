// The structs of ninegrid.h that the library fills, member for member.
#pragma warning disable CS0649 // Never assigned.

namespace Ninegrid.Interop;

internal unsafe struct NativeError
{
    public fixed byte Message[1024];
}

internal unsafe struct NativeNeighbours
{
    public fixed uint Gids[9];
    public uint Count;
}

internal struct NativeEntity
{
    public ulong Id;
    public Position Position;
    public uint Gid;
    public NativeProperties Properties;
    public float Z;
    public uint Reserved;
    public NativeMoreProperties More;
}

internal unsafe struct NativeChange
{
    public ulong Watcher;
    public uint Flags;
    public ulong* Left;
    public nuint LeftCount;
    public ulong* Entered;
    public Position* EnteredPositions;
    public nuint EnteredCount;
    public ulong* Moved;
    public Position* MovedPositions;
    public nuint MovedCount;
}

internal unsafe struct NativeChangeDetails
{
    public ulong* Jumped;
    public Position* JumpedPositions;
    public nuint JumpedCount;
    public float* EnteredZ, MovedZ, JumpedZ;
    public uint* EnteredSpaces, MovedSpaces, JumpedSpaces;
}

internal unsafe struct NativeRejected
{
    public ulong Id;
    public nuint Index;
    public byte* Message;
    public ErrorCode Status;
}

internal unsafe struct NativeRejections
{
    public NativeRejected* Rejected;
    public nuint Count;
}

internal unsafe struct NativeTick
{
    public ulong Number;
    public NativeChange* Changes;
    public nuint ChangeCount;
    public ulong* Unwatched;
    public nuint UnwatchedCount;
    public ulong* Watched;
    public nuint WatchedCount;
    public NativeRejections Rejections;
    public ulong UnlistedRejections;
    public NativeChangeDetails* Details;
    public ulong Leaves, Enters, Moves, Jumps;
    public Waits EnterWaits, MoveWaits;
}

internal unsafe struct NativeAnswer
{
    public ulong* Ids;
    public nuint Count;
    public byte* Message;
    public ErrorCode Status;
}

internal unsafe struct NativeAnswers
{
    public ulong Tick;
    public NativeAnswer* Answers;
    public nuint Count;
    public Hit** Hits;
}

internal unsafe struct NativeBandStats
{
    public uint FirstRow, EndRow;
    public ulong Entities, BusyNs;
    public byte* Host;
}

internal unsafe struct NativeStats
{
    public ulong Tick, Entities, BandRestarts, CoordinatorBusyNs;
    public NativeBandStats* Bands;
    public nuint BandCount;
}

internal unsafe struct NativeCell
{
    public uint Gid, Space;
    public Bounds Bounds;
    public ulong* Members;
    public nuint MemberCount;
}

internal unsafe struct NativeDump
{
    public byte* Text;
    public NativeCell* Cells;
    public nuint CellCount;
}

internal unsafe struct NativeWhy
{
    public ulong Tick;
    public uint Sees;
    public float Distance;
    public byte* Because, Message;
    public float* Bound;
    public ulong* Entity, Group;
}

internal unsafe struct NativeBytes
{
    public byte* Bytes;
    public nuint Count;
}

internal unsafe struct NativePairs
{
    public Pair* Pairs;
    public nuint Count;
}

internal unsafe struct NativeListing
{
    public NativeEntity* Entities;
    public nuint EntityCount;
    public NativePairs Follows, Hides, Parents, WaitingEnters;
    public Member* Members;
    public nuint MemberCount;
}
