package ninegrid

// #include <ninegrid.h>
import "C"

import "slices"

// A Listing is what a snapshot holds, after every command that came before it, in no particular order.
type Listing struct {
	Entities []Entity
	// Each watcher, with a target that it follows, or that is hidden from it.
	Follows, Hides []Pair
	// Each entity that is attached, with its parent.
	Parents []Pair
	// As of the last tick: each watcher, with a target that its enter budget or bandwidth held back.
	WaitingEnters []Pair
	Members       []Member
	// Each entity that its parent carries.
	Carried   []uint64
	RoomLinks []RoomLink
}

// A Pair is an entity, and another that it is tied to.
type Pair struct{ ID, Target uint64 }

// A Member is an entity, and a group in which it has any role.
type Member struct {
	ID, Group uint64
	Roles     Roles
}

// A RoomLink is two rooms of one space that see each other.
type RoomLink struct{ Space, LowerRoom, HigherRoom uint32 }

// List gives the snapshot's entities, follows, groups, families and links of rooms.
func (s *Snapshot) List() (Listing, error) {
	var out *C.NinegridListing
	err := s.native.call(func(snapshot *C.NinegridSnapshot, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_snapshot_list(snapshot, C.sizeof_NinegridEntity, &out, e)
	})
	if err != nil {
		return Listing{}, err
	}
	defer C.ninegrid_listing_free(out)
	listing := Listing{
		Follows:       slices.Clone(borrow[Pair](out.follows, out.follow_count)),
		Hides:         slices.Clone(borrow[Pair](out.hides, out.hide_count)),
		Parents:       slices.Clone(borrow[Pair](out.parents, out.parent_count)),
		WaitingEnters: slices.Clone(borrow[Pair](out.waiting_enters, out.waiting_enter_count)),
		Members:       slices.Clone(borrow[Member](out.members, out.member_count)),
		Carried:       slices.Clone(borrow[uint64](out.carried, out.carried_count)),
		RoomLinks:     slices.Clone(borrow[RoomLink](out.room_links, out.room_link_count)),
	}
	for _, it := range borrow[C.NinegridEntity](out.entities, out.entity_count) {
		listing.Entities = append(listing.Entities, entityOf(&it))
	}
	return listing, nil
}
