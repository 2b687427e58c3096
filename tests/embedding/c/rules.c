// Groups, families, height, jumps, budgets and the refined queries, on both kinds of engine. The Go and
// C# tests play every case through these calls: this is for memory, and for what only C can get wrong.

#include "check.h"

#define MALFORMED(call, text) FAILS(call, NINEGRID_INVALID_ARGUMENT, text)

static void events(World *w) {
    const NinegridProperties paced = {.has = NINEGRID_HAS_ENTER_BUDGET, .enter_budget = 1};
    OK(PUSH(w->batch, ADD(1, AT(10, 10), .properties = paced), ADD(2, AT(13, 14), .flags = NINEGRID_COMMAND_Z, .z = 5),
            ADD(3, CELL(24)), {.op = NINEGRID_OP_JOIN, .id = 1, .target = 9, .flags = NINEGRID_ROLE_SEES},
            {.op = NINEGRID_OP_JOIN, .id = 3, .target = 9, .flags = NINEGRID_ROLE_SEEN}));
    const NinegridChange *change = ninegrid_tick_change_for(tick(w), 1);
    assert(change->entered_count == 1 && change->entered[0] == 2 && change->entered_z[0] == 5);
    assert(w->tick->enter_waits.waiting == 1 && !ninegrid_tick_change_for(w->tick, 3));

    OK(PUSH(w->batch, {.op = NINEGRID_OP_MOVE, .id = 2, .place = AT(16, 18), .flags = NINEGRID_COMMAND_JUMP}));
    change = ninegrid_tick_change_for(tick(w), 1);
    assert(change->entered[0] == 3 && w->tick->enter_waits.late == 1 && w->tick->jumps == 1);
    const NinegridExtras *extras = change->extras;
    assert(extras->jumped[0] == 2 && extras->jumped_positions[0].y == 18 && extras->jumped_z[0] == 5);
}

static void look_ups(World *w) {
    const NinegridQuery queries[] = {
        {.kind = NINEGRID_QUERY_CAPSULE, .centre = {450, 0}, .to = {450, 500}, .radius = 1},
        {.kind = NINEGRID_QUERY_CONE, .centre = {10, 10}, .radius = 50, .facing = 1, .half_angle = 0.5f,
         .flags = NINEGRID_FIND_EXCEPT | NINEGRID_FIND_HITS, .except_id = 1}};
    NinegridAnswers *all;
    OK(ninegrid_query(w->engine, queries, 2, sizeof *queries, &all, &error));
    assert(all->answers[0].id_count == 1 && all->answers[0].ids[0] == 3 && !all->hits[0]);
    assert(all->answers[1].id_count == 1 && all->hits[1]->id == 2 && all->hits[1]->distance == 10);
    ninegrid_answers_free(all);

    NinegridEntity found[3];
    NinegridStatus statuses[3];
    OK(ninegrid_get_batch(w->engine, (uint64_t[]){1, 8, 2}, 3, found, sizeof *found, statuses, &error));
    assert(found[0].properties.enter_budget == 1 && statuses[1] == NINEGRID_UNKNOWN_ENTITY && found[2].z == 5);
    FAILS(ninegrid_get_batch(w->engine, (uint64_t[]){1}, 1, found, sizeof *found, NULL, &error),
          NINEGRID_NULL_POINTER, "`statuses`");
}

static void mixed_batches(World *w) {
    const NinegridMove moves[] = {{7, 1, 1}, {7, 2, 2}, {7, 3, 3}};
    const NinegridCommand commands[] = {ADD(7, CELL(0)), {.op = NINEGRID_OP_REMOVE, .id = 7}};
#define MIXED(...) ninegrid_batch_push_mixed(w->batch, moves, 3, commands, (uint32_t[]){__VA_ARGS__}, 2, sizeof *commands, &error)
    MALFORMED(MIXED(2, 1), "`moves_before`");
    MALFORMED(MIXED(1, 4), "`moves_before`");
    OK(MIXED(0, 0));
    assert(ninegrid_batch_count(w->batch) == 5);
    ninegrid_batch_clear(w->batch);
    OK(MIXED(1, 2));
    assert(tick(w)->rejected_count == 2 && w->tick->rejected[0].index == 0 && w->tick->rejected[1].index == 4);
}

static void malformed_members(World *w) {
#define BAD_SET(text, ...) MALFORMED(PUSH(w->batch, {.op = NINEGRID_OP_SET, __VA_ARGS__}), text)
    BAD_SET("lacks NINEGRID_COMMAND_Z", .z = 1);
    BAD_SET("`flags`", .flags = NINEGRID_ROLE_SEES);
    BAD_SET("NINEGRID_HAS_RANGE", .properties.range = 1);
    BAD_SET("`properties.none`", .properties = {.has = NINEGRID_HAS_RANGE, .none = NINEGRID_HAS_RANGE});
    BAD_SET("`properties.none`", .properties.none = NINEGRID_HAS_SILENT);
    MALFORMED(PUSH(w->batch, {.op = NINEGRID_OP_DETACH, .properties.priority = 1}), "`properties`");
    BAD_SET("`space`", .space = 1);
    BAD_SET("`fields`", .fields = 1);
    BAD_SET("`tag`", .tag = 1);
    BAD_SET("`radius`", .radius = 1);
    BAD_SET("`rooms`", .rooms = {0, 1});
    MALFORMED(PUSH(w->batch, {.op = NINEGRID_OP_SIGNAL, .radius = 1}), "lacks NINEGRID_COMMAND_RADIUS");
    MALFORMED(PUSH(w->batch, {.op = NINEGRID_OP_SIGNAL_AT, .place = CELL(0)}), "must be a position");
    MALFORMED(PUSH(w->batch, {.op = NINEGRID_OP_LINK_ROOMS, .id = 1}), "`id`");

    NinegridAnswers *all;
#define BAD_CIRCLE(text, ...)                                                                      \
    MALFORMED(ninegrid_query(w->engine, &(NinegridQuery){.kind = NINEGRID_QUERY_CIRCLE, __VA_ARGS__}, 1, \
                             sizeof(NinegridQuery), &all, &error), text)
    BAD_CIRCLE("`except_id`", .except_id = 1);
    BAD_CIRCLE("NINEGRID_FIND_WITHIN", .flags = NINEGRID_FIND_WITHIN);
    BAD_CIRCLE("`flags` is 64", .flags = 64);
    BAD_CIRCLE("`room`", .room = 1);
    assert(ninegrid_batch_count(w->batch) == 0);
}

int main(void) {
    for (int is_inline = 0; is_inline <= 1; is_inline++) {
        World w = open_world(WORLD "view = { report_jumps = true }");
        if (is_inline) {
            ninegrid_engine_free(w.engine);
            OK(ninegrid_start_inline(w.config, &w.engine, &error));
            FAILS(ninegrid_submit(w.engine, w.batch, &error), NINEGRID_UNSUPPORTED, "inline");
        }
        events(&w);
        look_ups(&w);
        mixed_batches(&w);
        malformed_members(&w);
        OK(ninegrid_shutdown(w.engine, &error));
        NinegridTick *none;
        FAILS(ninegrid_tick(w.engine, w.batch, &none, &error), NINEGRID_STOPPED, "shut down");
        close_world(&w);
    }
}
