// Every command, property, query and snapshot call means in C what it means in Rust.
// Run it in a folder that it may write to.

#include <math.h>

#include "check.h"

// The ids, which are 1 to 9, as the digits of a number: in rising order, or else as they come.
static unsigned digits(const uint64_t *ids, size_t count, int is_ordered) {
    unsigned number = 0;
    assert((count == 0) == (ids == NULL));
    for (uint64_t id = 1; id <= (is_ordered ? 1 : 9); id++)
        for (size_t i = 0; i < count; i++)
            if (is_ordered || ids[i] == id) number = number * 10 + (unsigned)ids[i];
    return number;
}

static unsigned found(World *world, NinegridQuery query) {
    NinegridAnswers *all;
    OK(ninegrid_query(world->engine, &query, 1, sizeof query, &all, &error));
    const NinegridAnswer *one = all->answers;
    assert(all->answer_count == 1 && one->status == NINEGRID_OK && !one->message);
    unsigned number = digits(one->ids, one->id_count, query.kind == NINEGRID_QUERY_NEAREST);
    ninegrid_answers_free(all);
    return number;
}

#define FOUND(...) found(&world, (NinegridQuery){__VA_ARGS__})

static NinegridProperties properties_of(World *world, uint64_t id) {
    NinegridEntity entity;
    OK(ninegrid_get(world->engine, id, &entity, sizeof entity, &error));
    return entity.properties;
}

static void properties(void) {
    World world = open_world(WORLD);
    const uint32_t named = NINEGRID_HAS_VIEW | NINEGRID_HAS_SPACE | NINEGRID_HAS_LAYERS | NINEGRID_HAS_SEES |
                           NINEGRID_HAS_BEACON | NINEGRID_HAS_LIMIT | NINEGRID_HAS_WAKES | NINEGRID_HAS_RANGE;
    const NinegridProperties unusual = {
        .has = named, .view = {NINEGRID_VIEW_RADIUS, 0, 2.5f}, .space = 3, .layers = 4, .sees = 5,
        .beacon = {NINEGRID_BEACON_WITHIN, 6.5f}, .limit = 7, .range = 8};
    OK(PUSH(world.batch, ADD(1, CELL(7)), ADD(2, AT(1, 2), .properties = unusual)));
    tick(&world);
    NinegridEntity one;
    OK(ninegrid_get(world.engine, 1, &one, sizeof one, &error));
    assert(one.id == 1 && one.gid == 7 && one.position.x == 250 && one.position.y == 150);
    const NinegridProperties defaults = one.properties;
    assert(!(defaults.has & defaults.none) && defaults.none & NINEGRID_HAS_RANGE && defaults.view.cells == 1);
    assert(defaults.layers == 1 && defaults.sees == UINT32_MAX && defaults.limit == NINEGRID_NO_LIMIT);
    NinegridProperties two = properties_of(&world, 2);
    assert((two.has & named) == named && two.view.radius == 2.5f && two.space == 3 && two.layers == 4);
    assert(two.sees == 5 && two.beacon.distance == 6.5f && two.limit == 7 && !two.wakes && two.range == 8);

    // A set changes only what it names.
    const NinegridProperties some = {.has = NINEGRID_HAS_VIEW | NINEGRID_HAS_BEACON | NINEGRID_HAS_WAKES,
                                     .beacon.kind = NINEGRID_BEACON_WORLD,
                                     .wakes = 77};
    OK(PUSH(world.batch, {.op = NINEGRID_OP_SET, .id = 2, .properties = some}));
    tick(&world);
    two = properties_of(&world, 2);
    assert(two.view.kind == NINEGRID_VIEW_NONE && two.beacon.kind == NINEGRID_BEACON_WORLD && two.wakes == 1);
    assert(two.space == 3 && two.limit == 7 && two.range == 8);

    OK(PUSH(world.batch, {.op = NINEGRID_OP_SET, .id = 2, .place = CELL(7), .properties = defaults}));
    assert(tick(&world)->change_count == 2);
    two = properties_of(&world, 2);
    assert(two.has == defaults.has && two.none == defaults.none && two.limit == NINEGRID_NO_LIMIT && !two.range);
    close_world(&world);
}

static void commands(void) {
    World world = open_world(WORLD);
    OK(PUSH(world.batch, ADD(1, CELL(0)), ADD(2, CELL(24)),
            {.op = NINEGRID_OP_FOLLOW, .id = 1, .target = 2}));
    const NinegridChange *change = tick(&world)->changes;
    assert(world.tick->change_count == 1 && change->watcher == 1 && change->flags == 0);
    assert(digits(change->entered, change->entered_count, 0) == 2 && !change->entered_positions);

    OK(PUSH(world.batch, {.op = NINEGRID_OP_REFRESH, .id = 1}));
    change = tick(&world)->changes;
    assert(change->flags == NINEGRID_CHANGE_RESET && change->left_count == 1 && change->entered_count == 1);

    OK(PUSH(world.batch, {.op = NINEGRID_OP_UNFOLLOW, .id = 1, .target = 2}));
    change = tick(&world)->changes;
    assert(digits(change->left, change->left_count, 0) == 2 && change->entered_count == 0);

    OK(PUSH(world.batch, {.op = NINEGRID_OP_MOVE, .id = 2, .place = CELL(1)}));
    assert(tick(&world)->change_count == 2);

    OK(PUSH(world.batch, {.op = NINEGRID_OP_REMOVE, .id = 1},
            {.op = NINEGRID_OP_REMOVE, .id = 2, .place = CELL(1)}));
    assert(tick(&world)->number == 5 && world.tick->rejected_count == 0);
    assert(FOUND(.kind = NINEGRID_QUERY_NINE_GRID, .place = CELL(0)) == 0);
    close_world(&world);
}

static void rejections(void) {
    World world = open_world(WORLD "engine = { max_entities = 2 }");
    const NinegridProperties far = {.has = NINEGRID_HAS_VIEW, .view = {NINEGRID_VIEW_CELLS, 33, 0}};
    OK(PUSH(world.batch, ADD(1, CELL(0)), ADD(2, AT(500, 0)), ADD(2, AT(NAN, 0)), ADD(2, CELL(25)),
            {.op = NINEGRID_OP_REMOVE, .id = 1, .place = CELL(1)}, {.op = NINEGRID_OP_REFRESH, .id = 2},
            ADD(1, CELL(0)), ADD(2, CELL(0), .properties = far), ADD(2, CELL(0)), ADD(3, CELL(0))));
    const NinegridStatus statuses[] = {
        NINEGRID_OUT_OF_BOUNDS,  NINEGRID_NOT_FINITE,       NINEGRID_UNKNOWN_CELL,  NINEGRID_WRONG_CELL,
        NINEGRID_UNKNOWN_ENTITY, NINEGRID_DUPLICATE_ENTITY, NINEGRID_INVALID_VALUE, NINEGRID_TOO_MANY_ENTITIES};
    NinegridRejections *list;
    OK(ninegrid_apply(world.engine, world.batch, &list, &error));
    assert(list->rejected_count == COUNT(statuses));
    for (size_t i = 0; i < COUNT(statuses); i++) assert(list->rejected[i].status == statuses[i]);
    assert(list->rejected[2].index == 3 && list->rejected[2].id == 2);
    assert(strstr(list->rejected[2].message, "gid 25"));
    ninegrid_rejections_free(list);

    OK(ninegrid_batch_push_moves(world.batch, (NinegridMove[]){{1, 5, 5}, {8, 5, 5}}, 2, &error));
    OK(ninegrid_submit(world.engine, world.batch, &error));
    assert(tick(&world)->rejected_count == 1 && world.tick->rejected->index == 1);
    OK(PUSH(world.batch, {.op = NINEGRID_OP_REMOVE, .id = 9}));
    OK(ninegrid_try_submit(world.engine, world.batch, &error));
    assert(tick(&world)->rejected_count == 1 && world.tick->rejected->id == 9);
    close_world(&world);
}

static void queries(void) {
    World world = open_world(WORLD);
    OK(PUSH(world.batch, ADD(1, AT(10, 10)), ADD(2, AT(110, 120)), ADD(3, AT(400, 20)),
            ADD(4, AT(20, 10), .properties = {.has = NINEGRID_HAS_VIEW | NINEGRID_HAS_LAYERS, .layers = 2}),
            ADD(5, AT(10, 10), .properties = {.has = NINEGRID_HAS_SPACE, .space = 7})));
    tick(&world);
    assert(FOUND(.kind = NINEGRID_QUERY_CELL, .place = AT(99, 99)) == 14);
    assert(FOUND(.kind = NINEGRID_QUERY_CELL, .place = CELL(0), .space = 7) == 5);
    assert(FOUND(.kind = NINEGRID_QUERY_CELL, .place = CELL(0), .has = NINEGRID_HAS_LAYERS, .layers = 2) == 4);
    assert(FOUND(.kind = NINEGRID_QUERY_NINE_GRID, .place = CELL(0)) == 124);
    assert(FOUND(.kind = NINEGRID_QUERY_CIRCLE, .centre = {25, 10}, .radius = 5) == 4);
    assert(FOUND(.kind = NINEGRID_QUERY_RECT, .min = {15, 0}, .max = {450, 100}) == 34);
    assert(FOUND(.kind = NINEGRID_QUERY_NEAREST, .centre = {450, 0}, .count = 3) == 324);
    assert(FOUND(.kind = NINEGRID_QUERY_VISIBLE_TO, .id = 1) == 24);
    assert(FOUND(.kind = NINEGRID_QUERY_WATCHERS_OF, .id = 1) == 2);
    assert(FOUND(.kind = NINEGRID_QUERY_VISIBLE_TO, .id = 1, .has = NINEGRID_HAS_LAYERS, .layers = 2) == 4);

    // A rejected query spoils no other.
    const NinegridQuery three[] = {{.kind = NINEGRID_QUERY_CELL, .place = CELL(0)},
                                   {.kind = NINEGRID_QUERY_CIRCLE, .radius = -1},
                                   {.kind = NINEGRID_QUERY_CELL, .place = CELL(4)}};
    NinegridAnswers *all;
    OK(ninegrid_query(world.engine, three, 3, sizeof *three, &all, &error));
    close_world(&world);
    const NinegridAnswer *answers = all->answers;
    assert(all->tick == 1 && digits(answers[0].ids, answers[0].id_count, 0) == 14);
    assert(answers[1].status == NINEGRID_INVALID_VALUE && strstr(answers[1].message, "-1"));
    assert(answers[1].id_count == 0 && digits(answers[2].ids, answers[2].id_count, 0) == 3);
    ninegrid_answers_free(all);
}

static void snapshots(void) {
    World world = open_world(WORLD);
    OK(PUSH(world.batch, ADD(1, CELL(0)), ADD(2, CELL(0))));
    tick(&world);
    NinegridSnapshot *taken, *copies[2], *none;
    NinegridBytes *bytes;
    OK(ninegrid_snapshot(world.engine, &taken, &error));
    OK(ninegrid_snapshot_save(taken, "world.snapshot", &error));
    OK(ninegrid_snapshot_load("world.snapshot", &copies[0], &error));
    OK(ninegrid_snapshot_to_bytes(taken, &bytes, &error));
    OK(ninegrid_snapshot_from_bytes(bytes->bytes, bytes->byte_count, &copies[1], &error));
    for (size_t i = 0; i < COUNT(copies); i++) {
        ninegrid_engine_free(world.engine);
        OK(ninegrid_restore(world.config, copies[i], &world.engine, &error));
        ninegrid_snapshot_free(copies[i]);
        OK(PUSH(world.batch, {.op = NINEGRID_OP_REMOVE, .id = 2}));
        assert(tick(&world)->number == 2 && world.tick->change_count == 2);
    }

    FAILS(ninegrid_snapshot_from_bytes(bytes->bytes, bytes->byte_count - 1, &none, &error),
          NINEGRID_SNAPSHOT_ERROR, "truncated");
    FAILS(ninegrid_snapshot_load("absent", &none, &error), NINEGRID_SNAPSHOT_ERROR, "absent");
    FAILS(ninegrid_snapshot_save(taken, "absent/file", &error), NINEGRID_SNAPSHOT_ERROR, "absent/file");

    FILE *file = fopen("other.toml", "w");
    assert(file && fputs(WORLD "engine = { max_entities = 1 }", file) >= 0 && fclose(file) == 0);
    NinegridConfig *other;
    NinegridEngine *engine;
    OK(ninegrid_config_load("other.toml", &other, &error));
    FAILS(ninegrid_restore(other, taken, &engine, &error), NINEGRID_SNAPSHOT_ERROR, "max_entities");
    ninegrid_config_free(other);
    ninegrid_bytes_free(bytes);
    ninegrid_snapshot_free(taken);
    close_world(&world);
}

int main(void) {
    properties();
    commands();
    rejections();
    queries();
    snapshots();
}
