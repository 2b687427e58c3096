package ninegrid

// #include <ninegrid.h>
import "C"

// A Place is a position or a cell, perhaps with a height. The zero Place is none.
type Place struct {
	c     C.NinegridPlace
	flags C.uint32_t
	z     C.float
}

// At is a position.
func At(x, y float32) Place {
	return Place{c: C.NinegridPlace{kind: C.NINEGRID_PLACE_POSITION, x: C.float(x), y: C.float(y)}}
}

// InCell is a cell. An entity put there stands at its centre.
func InCell(gid uint32) Place {
	return Place{c: C.NinegridPlace{kind: C.NINEGRID_PLACE_CELL, gid: C.uint32_t(gid)}}
}

// WithZ is the same place at a height. An entity that is given a place without one keeps its own.
func (p Place) WithZ(z float32) Place {
	p.flags, p.z = C.NINEGRID_COMMAND_Z, C.float(z)
	return p
}

// Roles says what a member does in a group, as bits.
type Roles uint32

const (
	// It sees the members that are seen, and what the scouts see.
	Sees Roles = C.NINEGRID_ROLE_SEES
	// The members that see do so wherever it is.
	Seen Roles = C.NINEGRID_ROLE_SEEN
	// It lends what it sees to the members that see.
	Scouts Roles = C.NINEGRID_ROLE_SCOUTS
)

// A Batch holds commands that apply in order, with nothing between them. The zero Batch is empty.
//
// Filling it calls no C. An engine that takes it empties it, and it keeps its memory for the next
// tick. It is for one goroutine at a time, and must not be copied once used.
type Batch struct {
	moves       []C.NinegridMove
	others      []C.NinegridCommand
	movesBefore []C.uint32_t
	label       uint64
	native      *handle[*C.NinegridBatch]
}

// Len is the number of commands.
func (b *Batch) Len() int { return len(b.moves) + len(b.others) }

// Reset drops the commands and the label.
func (b *Batch) Reset() {
	b.moves, b.others, b.movesBefore = b.moves[:0], b.others[:0], b.movesBefore[:0]
	b.label = 0
}

// Label gives the batch a number that each of its [Rejected] commands carries. That tells apart the
// rejections of batches that were submitted. It is 0 again once an engine has taken the batch.
func (b *Batch) Label(label uint64) { b.label = label }

// Add puts a new entity in the world.
func (b *Batch) Add(id uint64, place Place, properties Properties) {
	b.pushPlaced(C.NINEGRID_OP_ADD, id, place, properties)
}

// Move moves an entity, by any distance. It is cheapest when each tick's moves come in the same order.
func (b *Batch) Move(id uint64, x, y float32) {
	b.moves = append(b.moves, C.NinegridMove{id: C.uint64_t(id), x: C.float(x), y: C.float(y)})
}

// MoveTo moves an entity to a cell, or to a place with a height.
func (b *Batch) MoveTo(id uint64, place Place) {
	b.pushPlaced(C.NINEGRID_OP_MOVE, id, place, Properties{})
}

// Set changes some of an entity's properties. All of it applies, or none.
func (b *Batch) Set(id uint64, properties Properties) { b.SetAt(id, Place{}, properties) }

// SetAt is [Batch.Set] and a move in one. Place{}.WithZ(z) changes the height alone.
func (b *Batch) SetAt(id uint64, place Place, properties Properties) {
	b.pushPlaced(C.NINEGRID_OP_SET, id, place, properties)
}

// Jump is [Batch.SetAt] as a teleport, which watchers find in [Change.Jumped].
func (b *Batch) Jump(id uint64, place Place, properties Properties) {
	place.flags |= C.NINEGRID_COMMAND_JUMP
	b.SetAt(id, place, properties)
}

// Remove takes an entity out of the world, and ends its follows, memberships, hides and attachments.
func (b *Batch) Remove(id uint64) { b.RemoveAt(id, Place{}) }

// RemoveAt removes an entity only if place is where its cell is.
func (b *Batch) RemoveAt(id uint64, place Place) { b.push(C.NINEGRID_OP_REMOVE, id, 0).place = place.c }

// Refresh makes a watcher's next change leave all it saw and enter all it sees.
func (b *Batch) Refresh(id uint64) { b.push(C.NINEGRID_OP_REFRESH, id, 0) }

// Follow makes a watcher see a target wherever it is, until either is removed.
func (b *Batch) Follow(id, target uint64) { b.push(C.NINEGRID_OP_FOLLOW, id, target) }

// Unfollow ends a follow, if there is one.
func (b *Batch) Unfollow(id, target uint64) { b.push(C.NINEGRID_OP_UNFOLLOW, id, target) }

// Join makes an entity a member of a group, or changes its roles there. A party's are Sees|Seen.
func (b *Batch) Join(id, group uint64, roles Roles) {
	b.push(C.NINEGRID_OP_JOIN, id, group).flags = C.uint32_t(roles)
}

// Part takes an entity out of a group, if it is in it.
func (b *Batch) Part(id, group uint64) { b.push(C.NINEGRID_OP_PART, id, group) }

// Hide keeps a target, and all that is attached under it, from a watcher whatever the other rules say.
func (b *Batch) Hide(id, target uint64) { b.push(C.NINEGRID_OP_HIDE, id, target) }

// Unhide ends a hide, if there is one.
func (b *Batch) Unhide(id, target uint64) { b.push(C.NINEGRID_OP_UNHIDE, id, target) }

// Attach makes an entity come and go with a parent, in place of any that it had. It moves nothing.
func (b *Batch) Attach(id, parent uint64) { b.push(C.NINEGRID_OP_ATTACH, id, parent) }

// AttachCarried is [Batch.Attach], and from now on the child goes where its parent goes.
func (b *Batch) AttachCarried(id, parent uint64) {
	b.push(C.NINEGRID_OP_ATTACH, id, parent).flags = C.NINEGRID_COMMAND_CARRIED
}

// Detach takes an entity from its parent, if it has one.
func (b *Batch) Detach(id uint64) { b.push(C.NINEGRID_OP_DETACH, id, 0) }

// Touch says that some of an entity's state has changed, which watchers find in [Change.Touched].
// The fields are bits whose meaning is the game's.
func (b *Batch) Touch(id uint64, fields uint32) {
	b.push(C.NINEGRID_OP_TOUCH, id, 0).fields = C.uint32_t(fields)
}

// Resend owes a watcher a target's move and some of its fields again, as after a lost packet.
func (b *Batch) Resend(id, target uint64, fields uint32) {
	b.push(C.NINEGRID_OP_RESEND, id, target).fields = C.uint32_t(fields)
}

// Signal sends a tag to the watchers that are told of an entity, who find it in [Change.Signals].
func (b *Batch) Signal(tag, id uint64) { b.pushSignal(C.NINEGRID_OP_SIGNAL, tag, id, 0) }

// SignalWithin is [Batch.Signal] for only the watchers in the entity's space and within a radius of it.
func (b *Batch) SignalWithin(tag, id uint64, radius float32) {
	b.pushSignal(C.NINEGRID_OP_SIGNAL, tag, id, radius).flags = C.NINEGRID_COMMAND_RADIUS
}

// SignalAt sends a tag to every watcher in a space that is within a radius of a position, which may
// have a height and may lie outside the world.
func (b *Batch) SignalAt(tag uint64, space uint32, position Place, radius float32) {
	command := b.pushSignal(C.NINEGRID_OP_SIGNAL_AT, tag, 0, radius)
	command.place, command.flags, command.z = position.c, position.flags, position.z
	command.space = C.uint32_t(space)
}

// LinkRooms lets two rooms of a space see each other.
func (b *Batch) LinkRooms(space, room, other uint32) {
	b.pushRooms(C.NINEGRID_OP_LINK_ROOMS, space, room, other)
}

// UnlinkRooms ends a link between two rooms of a space, if there is one.
func (b *Batch) UnlinkRooms(space, room, other uint32) {
	b.pushRooms(C.NINEGRID_OP_UNLINK_ROOMS, space, room, other)
}

func (b *Batch) pushSignal(op C.uint32_t, tag, id uint64, radius float32) *C.NinegridCommand {
	command := b.push(op, id, 0)
	command.tag, command.radius = C.uint64_t(tag), C.float(radius)
	return command
}

func (b *Batch) pushRooms(op C.uint32_t, space, room, other uint32) {
	command := b.push(op, 0, 0)
	command.space, command.rooms = C.uint32_t(space), [2]C.uint32_t{C.uint32_t(room), C.uint32_t(other)}
}

func (b *Batch) push(op C.uint32_t, id, target uint64) *C.NinegridCommand {
	b.movesBefore = append(b.movesBefore, C.uint32_t(len(b.moves)))
	b.others = append(b.others, C.NinegridCommand{op: op, id: C.uint64_t(id), target: C.uint64_t(target)})
	return &b.others[len(b.others)-1]
}

func (b *Batch) pushPlaced(op C.uint32_t, id uint64, place Place, properties Properties) {
	command := b.push(op, id, 0)
	command.place, command.flags, command.z = place.c, place.flags, place.z
	command.properties = properties.c
}

// handOver copies the commands to C in one call, and drops them if take has taken them.
func (b *Batch) handOver(take func(*C.NinegridBatch) error) error {
	if b == nil {
		b = new(Batch)
	}
	if b.native == nil {
		var out *C.NinegridBatch
		err := call(func(e *C.NinegridError) C.NinegridStatus { return C.ninegrid_batch_new(&out, e) })
		if err != nil {
			return err
		}
		b.native = newHandle(out, func(it *C.NinegridBatch) { C.ninegrid_batch_free(it) })
	}
	return b.native.use(func(batch *C.NinegridBatch) error {
		err := call(func(e *C.NinegridError) C.NinegridStatus {
			return C.ninegrid_batch_push_mixed(batch, lend[C.NinegridMove](b.moves), C.size_t(len(b.moves)),
				lend[C.NinegridCommand](b.others), lend[C.uint32_t](b.movesBefore), C.size_t(len(b.others)),
				C.sizeof_NinegridCommand, e)
		})
		if err != nil {
			return err
		}
		C.ninegrid_batch_label(batch, C.uint64_t(b.label))
		if err = take(batch); err == nil || C.ninegrid_batch_count(batch) == 0 {
			b.Reset()
		} else {
			C.ninegrid_batch_clear(batch)
		}
		return err
	})
}
