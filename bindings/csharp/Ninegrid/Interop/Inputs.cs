// The structs of ninegrid.h that the caller fills, member for member.

namespace Ninegrid.Interop;

internal enum Op : uint
{
    Add = 1, Move, Set, Remove, Refresh, Follow, Unfollow, Join, Part, Hide, Unhide, Attach, Detach,
}

[Flags]
internal enum CommandFlags : uint { Z = 1, Jump = 2 }

[Flags]
internal enum Has : uint
{
    View = 1 << 0, Space = 1 << 1, Layers = 1 << 2, Sees = 1 << 3, Beacon = 1 << 4, Limit = 1 << 5,
    Wakes = 1 << 6, Moves = 1 << 7, Silent = 1 << 8, Beacons = 1 << 9, Priority = 1 << 10,
    Range = 1 << 11, Height = 1 << 12, Margin = 1 << 13, Audience = 1 << 14, EnterBudget = 1 << 15,
    MoveBudget = 1 << 16,
}

internal enum PlaceKind : uint { Position = 1, Cell }

internal enum QueryKind : uint { Cell = 1, NineGrid, Circle, Rect, Nearest, VisibleTo, WatchersOf, Cone, Capsule }

[Flags]
internal enum Find : uint { Except = 1, MinZ = 2, MaxZ = 4, Within = 8, Hits = 16 }

internal record struct NativePlace(PlaceKind Kind, float X, float Y, uint Gid);

internal record struct NativeMove(ulong Id, float X, float Y);

internal record struct NativeProperties(
    Has Has, View View, uint Space, uint Layers, uint Sees, Beacon Beacon, uint Limit, uint Wakes);

internal record struct NativeMoreProperties(
    Has Has, Has None, ulong Audience, float Range, float Height, float Margin, uint EnterBudget,
    uint MoveBudget, byte Moves, byte Silent, byte Beacons, byte Priority);

internal record struct NativeCommand(
    ulong Id, ulong Target, Op Op, NativePlace Place, NativeProperties Properties, CommandFlags Flags,
    float Z, NativeMoreProperties More);

internal record struct NativeQuery(
    ulong Id, QueryKind Kind, Has Has, NativePlace Place, Position Centre, Position Min, Position Max,
    float Radius, uint Count, uint Space, uint Layers, ulong ExceptId, Find Flags, float Z, float MinZ,
    float MaxZ, float Facing, float HalfAngle, Position To);
