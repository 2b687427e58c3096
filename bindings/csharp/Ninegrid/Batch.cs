using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>What a member does in a group.</summary>
[Flags]
public enum Roles : uint
{
    None = 0,
    /// <summary>It sees the members that are seen, and what the scouts see.</summary>
    Sees = NINEGRID_ROLE_SEES,
    /// <summary>The members that see do so wherever it is.</summary>
    Seen = NINEGRID_ROLE_SEEN,
    /// <summary>It lends what it sees to the members that see.</summary>
    Scouts = NINEGRID_ROLE_SCOUTS,
}

/// <summary>
/// Commands that apply in order, with nothing between them. Filling it calls no native code. An engine
/// that takes it empties it, and it keeps its memory for the next tick. It is for one thread at a time.
/// </summary>
public sealed unsafe class Batch : IDisposable
{
    private readonly BatchHandle handle;
    private NativeMove[] moves = [];
    private NativeCommand[] others = [];
    private uint[] movesBefore = [];
    private int moveCount, otherCount;

    public Batch()
    {
        CheckHeader();
        Check(ninegrid_batch_new(out handle, out var error), error);
    }

    public int Count => moveCount + otherCount;

    /// <summary>
    /// A number that each of its <see cref="Rejected"/> commands carries, which tells apart the rejections
    /// of batches that were submitted. It is 0 again once an engine has taken the batch.
    /// </summary>
    public ulong Label { get; set; }

    /// <summary>Drops the commands and the label.</summary>
    public void Clear() => (moveCount, otherCount, Label) = (0, 0, 0);

    public void Dispose() => handle.Dispose();

    /// <summary>Puts a new entity in the world.</summary>
    public Batch Add(ulong id, Place place, in Properties properties = default) => Push(NINEGRID_OP_ADD, id, place, properties);

    /// <summary>Moves an entity, by any distance. It is cheapest when each tick's moves come in the same order.</summary>
    public Batch Move(ulong id, float x, float y)
    {
        if (moveCount == moves.Length) Grow(ref moves);
        moves[moveCount++] = new() { Id = id, X = x, Y = y };
        return this;
    }

    /// <summary>Moves an entity to a cell, or to a place with a height.</summary>
    public Batch Move(ulong id, Place place) => Push(NINEGRID_OP_MOVE, id, place, default);

    /// <summary>Changes some of an entity's properties. All of it applies, or none.</summary>
    public Batch Set(ulong id, in Properties properties) => Push(NINEGRID_OP_SET, id, default, properties);

    /// <summary>A set and a move in one. <c>new Place { Z = z }</c> changes the height alone.</summary>
    public Batch Set(ulong id, Place place, in Properties properties = default) => Push(NINEGRID_OP_SET, id, place, properties);

    /// <summary>A set as a teleport, which watchers find in <see cref="Change.Jumped"/>.</summary>
    public Batch Jump(ulong id, Place place, in Properties properties = default) =>
        Push(NINEGRID_OP_SET, id, place, properties, NINEGRID_COMMAND_JUMP);

    /// <summary>
    /// Takes an entity out of the world, and ends its follows, memberships, hides and attachments. If a
    /// place is given, only if that is where its cell is.
    /// </summary>
    public Batch Remove(ulong id, Place place = default) => Push(new() { Op = NINEGRID_OP_REMOVE, Id = id, Place = place.Flat });

    /// <summary>Makes a watcher's next change leave all it saw and enter all it sees.</summary>
    public Batch Refresh(ulong id) => Push(NINEGRID_OP_REFRESH, id);

    /// <summary>Makes a watcher see a target wherever it is, until either is removed.</summary>
    public Batch Follow(ulong id, ulong target) => Push(NINEGRID_OP_FOLLOW, id, target);

    public Batch Unfollow(ulong id, ulong target) => Push(NINEGRID_OP_UNFOLLOW, id, target);

    /// <summary>Makes an entity a member of a group, or changes its roles there.</summary>
    public Batch Join(ulong id, ulong group, Roles roles = Roles.Sees | Roles.Seen) =>
        Push(new() { Op = NINEGRID_OP_JOIN, Id = id, Target = group, Flags = (uint)roles });

    public Batch Part(ulong id, ulong group) => Push(NINEGRID_OP_PART, id, group);

    /// <summary>Keeps a target, and all that is attached under it, from a watcher whatever the other rules say.</summary>
    public Batch Hide(ulong id, ulong target) => Push(NINEGRID_OP_HIDE, id, target);

    public Batch Unhide(ulong id, ulong target) => Push(NINEGRID_OP_UNHIDE, id, target);

    /// <summary>Makes an entity come and go with a parent, in place of any that it had. It moves nothing.</summary>
    public Batch Attach(ulong id, ulong parent) => Push(NINEGRID_OP_ATTACH, id, parent);

    /// <summary>An attach, and from now on the child goes where its parent goes.</summary>
    public Batch AttachCarried(ulong id, ulong parent) =>
        Push(new() { Op = NINEGRID_OP_ATTACH, Id = id, Target = parent, Flags = NINEGRID_COMMAND_CARRIED });

    public Batch Detach(ulong id) => Push(NINEGRID_OP_DETACH, id);

    /// <summary>
    /// Says that some of an entity's state has changed, which watchers find in <see cref="Change.Touched"/>.
    /// The fields are bits whose meaning is the game's.
    /// </summary>
    public Batch Touch(ulong id, uint fields) => Push(new() { Op = NINEGRID_OP_TOUCH, Id = id, Fields = fields });

    /// <summary>Owes a watcher a target's move and some of its fields again, as after a lost packet.</summary>
    public Batch Resend(ulong id, ulong target, uint fields = 0) =>
        Push(new() { Op = NINEGRID_OP_RESEND, Id = id, Target = target, Fields = fields });

    /// <summary>
    /// Sends a tag to the watchers that are told of an entity, who find it in <see cref="Change.Signals"/>.
    /// With a radius, only to those in its space and within that distance.
    /// </summary>
    public Batch Signal(ulong tag, ulong id, float? radius = null) => Push(new()
    {
        Op = NINEGRID_OP_SIGNAL, Tag = tag, Id = id, Radius = radius ?? 0, Flags = radius is null ? 0 : NINEGRID_COMMAND_RADIUS,
    });

    /// <summary>
    /// Sends a tag to every watcher in a space that is within a radius of a position, which may have a height
    /// and may lie outside the world.
    /// </summary>
    public Batch SignalAt(ulong tag, uint space, Place position, float radius) => Push(new()
    {
        Op = NINEGRID_OP_SIGNAL_AT, Tag = tag, Space = space, Radius = radius,
        Place = position.Flat, Z = position.Z ?? 0, Flags = NINEGRID_COMMAND_Z,
    });

    /// <summary>Lets two rooms of a space see each other.</summary>
    public Batch LinkRooms(uint space, uint room, uint other) => PushRooms(NINEGRID_OP_LINK_ROOMS, space, room, other);

    public Batch UnlinkRooms(uint space, uint room, uint other) => PushRooms(NINEGRID_OP_UNLINK_ROOMS, space, room, other);

    private Batch PushRooms(uint op, uint space, uint room, uint other)
    {
        var command = new NativeCommand { Op = op, Space = space };
        command.Rooms[0] = room;
        command.Rooms[1] = other;
        return Push(command);
    }

    private Batch Push(uint op, ulong id, ulong target = 0) => Push(new() { Op = op, Id = id, Target = target });

    private Batch Push(uint op, ulong id, Place place, in Properties properties, uint flags = 0)
    {
        if (place.Z.HasValue) flags |= NINEGRID_COMMAND_Z;
        return Push(new() { Op = op, Id = id, Place = place.Flat, Properties = properties.Raw, Flags = flags, Z = place.Z ?? 0 });
    }

    private Batch Push(in NativeCommand command)
    {
        if (otherCount == others.Length)
        {
            Grow(ref movesBefore);
            Grow(ref others);
        }
        movesBefore[otherCount] = (uint)moveCount;
        others[otherCount++] = command;
        return this;
    }

    private static void Grow<T>(ref T[] items) => Array.Resize(ref items, Math.Max(16, checked(2 * items.Length)));

    // Copies the commands to the library in one call. Settle must follow.
    internal BatchHandle HandOver()
    {
        ninegrid_batch_clear(handle);
        ninegrid_batch_label(handle, Label);
        fixed (NativeMove* firstMove = moves)
        fixed (NativeCommand* firstOther = others)
        fixed (uint* order = movesBefore)
        {
            Check(ninegrid_batch_push_mixed(handle, firstMove, (nuint)moveCount, firstOther, order, (nuint)otherCount,
                (nuint)sizeof(NativeCommand), out var error), error);
        }
        return handle;
    }

    // Drops the commands if the engine took them, which it may have although the call failed.
    internal void Settle(ErrorCode status, in NativeError error)
    {
        if (status == Ok || ninegrid_batch_count(handle) == 0) Clear();
        Check(status, error);
    }
}
