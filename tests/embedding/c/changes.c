// The arrays that the library makes for a tick, rather than lends from the engine: spaces, extras, targets
// and broadcasts.

#include "check.h"

enum { CROWD = 40 };

static uint32_t space_of(uint64_t id) { return id % 10 == 0 ? 7 : id % 10 == 1 ? 8 : 0; }

static void check_spaces(const uint64_t *ids, const uint32_t *spaces, size_t count) {
    assert(count > 0 || !spaces);
    for (size_t i = 0; i < count; i++) assert(spaces[i] == space_of(ids[i]));
}

// The lists grow from one watcher to the next, and those of the followers have targets of three spaces.
static void each_target_has_its_own_space(void) {
    World w = open_world(WORLD "view = { report_moves = true }");
    for (uint64_t id = 1; id <= CROWD; id++) {
        const NinegridProperties properties = {.has = NINEGRID_HAS_VIEW | NINEGRID_HAS_SPACE,
                                               .view = {.kind = NINEGRID_VIEW_RADIUS, .radius = (float)id},
                                               .space = space_of(id)};
        OK(PUSH(w.batch, ADD(id, AT((float)id, 1), .properties = properties)));
    }
    for (uint64_t id = 5; id <= CROWD; id += 5) {
        OK(PUSH(w.batch, {.op = NINEGRID_OP_FOLLOW, .id = id, .target = 11},
                {.op = NINEGRID_OP_FOLLOW, .id = id, .target = id == 10 ? 20 : 10}));
    }
    for (int round = 0; round < 2; round++) {
        assert(tick(&w)->change_count > CROWD / 2 && (round ? w.tick->jumps : w.tick->enters) > CROWD);
        for (size_t i = 0; i < w.tick->change_count; i++) {
            const NinegridChange *change = &w.tick->changes[i];
            check_spaces(change->entered, change->entered_spaces, change->entered_count);
            check_spaces(change->moved, change->moved_spaces, change->moved_count);
            check_spaces(change->extras->jumped, change->extras->jumped_spaces, change->extras->jumped_count);
        }
        for (uint64_t id = 1; id <= CROWD; id++) {
            OK(PUSH(w.batch, {.op = NINEGRID_OP_MOVE, .id = id, .place = AT((float)id, 2), .flags = NINEGRID_COMMAND_JUMP}));
        }
    }
    close_world(&w);
}

static void each_change_has_its_own_extras(void) {
    World w = open_world(WORLD);
    for (uint32_t gid = 0; gid < 25; gid++) {
        OK(PUSH(w.batch, ADD(gid, CELL(gid), .properties.has = gid % 3 ? 0 : NINEGRID_HAS_TERRAIN)));
    }
    assert(tick(&w)->change_count == 25 && w.tick->cells_entered == 9);
    for (size_t i = 0; i < w.tick->change_count; i++) {
        const NinegridChange *change = &w.tick->changes[i];
        const uint32_t *cells = change->extras->cells_entered;
        assert(!change->entered_spaces && (change->watcher % 3 ? !cells : cells[0] == change->watcher));
    }
    close_world(&w);
}

static void targets_and_broadcasts_last_as_long_as_their_tick(void) {
    World w = open_world(WORLD "view = { report_moves = true }");
    const NinegridProperties upstairs = {.has = NINEGRID_HAS_SPACE, .space = 7};
    OK(PUSH(w.batch, ADD(1, AT(1, 1), .properties = upstairs), ADD(2, AT(2, 2), .properties = upstairs)));
    tick(&w);
    OK(ninegrid_batch_push_moves(w.batch, (NinegridMove[]){{1, 10, 0}, {2, 20, 0}}, 2, &error));
    NinegridTick *second;
    OK(ninegrid_tick(w.engine, w.batch, &second, &error));
    close_world(&w);

    NinegridTargets targets, again;
    NinegridBroadcasts all;
    OK(ninegrid_tick_targets(second, &targets, &error));
    OK(ninegrid_tick_targets(second, &again, &error));
    OK(ninegrid_tick_broadcasts(second, &all, &error));
    assert(targets.target_count == 2 && again.targets == targets.targets);
    assert(all.broadcast_count == 1 && all.broadcasts->watcher_count == 2 && all.broadcasts->shared->moved_count == 2);
    for (size_t i = 0; i < 2; i++) {
        const NinegridTarget *target = &targets.targets[i];
        const NinegridChange *other = ninegrid_tick_change_for(second, 3 - target->id);
        assert(target->events == NINEGRID_TARGET_MOVED && target->position.x == 10 * (float)target->id);
        assert(target->key < second->key_count && other->moved_keys[0] == target->key);
        assert(target->space == 7 && all.broadcasts->shared->moved_spaces[i] == 7);
    }
    FAILS(ninegrid_tick_targets(NULL, &targets, &error), NINEGRID_NULL_POINTER, "`tick`");
    FAILS(ninegrid_tick_broadcasts(second, NULL, &error), NINEGRID_NULL_POINTER, "`out`");
    ninegrid_tick_free(second);
}

int main(void) {
    each_target_has_its_own_space();
    each_change_has_its_own_extras();
    targets_and_broadcasts_last_as_long_as_their_tick();
}
