using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>What a snapshot holds, after every command that came before it, in no particular order.</summary>
/// <param name="Entities">Each entity, with its place and properties.</param>
/// <param name="Follows">Each follower, with a target that it follows.</param>
/// <param name="Hides">Each watcher, with a target that is hidden from it.</param>
/// <param name="Parents">Each entity that is attached, with its parent.</param>
/// <param name="WaitingEnters">As of the last tick: each watcher, with a target that its enter budget or bandwidth held back.</param>
/// <param name="Members">Each entity, with a group in which it has any role.</param>
/// <param name="Carried">Each entity that its parent carries.</param>
/// <param name="RoomLinks">Each link between two rooms.</param>
public sealed record Listing(
    Entity[] Entities, Pair[] Follows, Pair[] Hides, Pair[] Parents, Pair[] WaitingEnters, Member[] Members,
    ulong[] Carried, RoomLink[] RoomLinks)
{
    internal static unsafe Listing Take(NativeListing* it)
    {
        try
        {
            return new(
                Copy<NativeEntity, Entity>(it->Entities, it->EntityCount, Entity.From),
                Borrow(it->Follows, it->FollowCount).ToArray(),
                Borrow(it->Hides, it->HideCount).ToArray(),
                Borrow(it->Parents, it->ParentCount).ToArray(),
                Borrow(it->WaitingEnters, it->WaitingEnterCount).ToArray(),
                Borrow(it->Members, it->MemberCount).ToArray(),
                Borrow(it->Carried, it->CarriedCount).ToArray(),
                Borrow(it->RoomLinks, it->RoomLinkCount).ToArray());
        }
        finally { ninegrid_listing_free(it); }
    }
}

/// <summary>An entity, and another that it is tied to.</summary>
public readonly record struct Pair(ulong Id, ulong Target);

public readonly record struct Member(ulong Id, ulong Group, Roles Roles);

/// <summary>Two rooms of one space that see each other.</summary>
public readonly record struct RoomLink(uint Space, uint LowerRoom, uint HigherRoom);
