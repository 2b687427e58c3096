// A bad call gets a status and a message that names the cause, and changes nothing.

#include "check.h"

#define IS_NULL(call, name) FAILS(call, NINEGRID_NULL_POINTER, "`" name "`")
#define MALFORMED(call, text) FAILS(call, NINEGRID_INVALID_ARGUMENT, text)

static const NinegridCommand ADD = {.op = NINEGRID_OP_ADD, .id = 1, .place = CELL(0)};
static const NinegridQuery ASK = {.kind = NINEGRID_QUERY_CELL, .place = CELL(0)};

static void null_pointers(void) {
    World w = open_world(WORLD);
    NinegridSnapshot *taken, *snapshot;
    OK(ninegrid_snapshot(w.engine, &taken, &error));
    NinegridConfig *config = w.config;
    NinegridEngine *engine;
    NinegridRejections *rejections;
    NinegridAnswers *answers;
    NinegridBytes *bytes;
    NinegridEntity entity;
    const NinegridMove move = {1, 0, 0};

    IS_NULL(ninegrid_config_parse(NULL, &config, &error), "toml");
    assert(config == NULL);
    IS_NULL(ninegrid_config_parse(WORLD, NULL, &error), "out");
    IS_NULL(ninegrid_config_load(NULL, &config, &error), "path");
    IS_NULL(ninegrid_config_load("absent", NULL, &error), "out");
    IS_NULL(ninegrid_start(NULL, &engine, &error), "config");
    IS_NULL(ninegrid_start(w.config, NULL, &error), "out");
    IS_NULL(ninegrid_restore(NULL, taken, &engine, &error), "config");
    IS_NULL(ninegrid_restore(w.config, NULL, &engine, &error), "snapshot");
    IS_NULL(ninegrid_restore(w.config, taken, NULL, &error), "out");
    IS_NULL(ninegrid_shutdown(NULL, &error), "engine");
    IS_NULL(ninegrid_batch_new(NULL, &error), "out");
    IS_NULL(ninegrid_batch_push(NULL, &ADD, 1, sizeof ADD, &error), "batch");
    IS_NULL(ninegrid_batch_push(w.batch, NULL, 1, sizeof ADD, &error), "commands");
    IS_NULL(ninegrid_batch_push_moves(NULL, &move, 1, &error), "batch");
    IS_NULL(ninegrid_batch_push_moves(w.batch, NULL, 1, &error), "moves");
    IS_NULL(ninegrid_tick(NULL, w.batch, &w.tick, &error), "engine");
    IS_NULL(ninegrid_tick(w.engine, NULL, &w.tick, &error), "batch");
    IS_NULL(ninegrid_tick(w.engine, w.batch, NULL, &error), "out");
    IS_NULL(ninegrid_apply(NULL, w.batch, &rejections, &error), "engine");
    IS_NULL(ninegrid_apply(w.engine, NULL, &rejections, &error), "batch");
    IS_NULL(ninegrid_apply(w.engine, w.batch, NULL, &error), "out");
    IS_NULL(ninegrid_submit(NULL, w.batch, &error), "engine");
    IS_NULL(ninegrid_submit(w.engine, NULL, &error), "batch");
    IS_NULL(ninegrid_try_submit(NULL, w.batch, &error), "engine");
    IS_NULL(ninegrid_try_submit(w.engine, NULL, &error), "batch");
    IS_NULL(ninegrid_query(NULL, &ASK, 1, sizeof ASK, &answers, &error), "engine");
    IS_NULL(ninegrid_query(w.engine, NULL, 1, sizeof ASK, &answers, &error), "queries");
    IS_NULL(ninegrid_query(w.engine, &ASK, 1, sizeof ASK, NULL, &error), "out");
    IS_NULL(ninegrid_get(NULL, 1, &entity, sizeof entity, &error), "engine");
    IS_NULL(ninegrid_get(w.engine, 1, NULL, sizeof entity, &error), "out");
    IS_NULL(ninegrid_snapshot(NULL, &snapshot, &error), "engine");
    IS_NULL(ninegrid_snapshot(w.engine, NULL, &error), "out");
    IS_NULL(ninegrid_snapshot_save(NULL, "absent/file", &error), "snapshot");
    IS_NULL(ninegrid_snapshot_save(taken, NULL, &error), "path");
    IS_NULL(ninegrid_snapshot_load(NULL, &snapshot, &error), "path");
    IS_NULL(ninegrid_snapshot_load("absent", NULL, &error), "out");
    IS_NULL(ninegrid_snapshot_to_bytes(NULL, &bytes, &error), "snapshot");
    IS_NULL(ninegrid_snapshot_to_bytes(taken, NULL, &error), "out");
    IS_NULL(ninegrid_snapshot_from_bytes(NULL, 1, &snapshot, &error), "bytes");
    IS_NULL(ninegrid_snapshot_from_bytes(NULL, 0, NULL, &error), "out");
    IS_NULL(ninegrid_serve_metrics(NULL, &error), "address");
    assert(tick(&w)->number == 1);

    // The pointers that may be null.
    assert(ninegrid_shutdown(NULL, NULL) == NINEGRID_NULL_POINTER);
    OK(ninegrid_batch_push(w.batch, NULL, 0, sizeof ADD, &error));
    OK(ninegrid_batch_push_moves(w.batch, NULL, 0, &error));
    OK(ninegrid_query(w.engine, NULL, 0, sizeof ASK, &answers, &error));
    assert(answers->answer_count == 0);
    ninegrid_answers_free(answers);
    ninegrid_answers_free(NULL);
    ninegrid_bytes_free(NULL);
    ninegrid_rejections_free(NULL);
    ninegrid_snapshot_free(NULL);
    close_world(&(World){0});

    ninegrid_snapshot_free(taken);
    close_world(&w);
}

#define BAD_COMMAND(text, ...) MALFORMED(PUSH(w.batch, ADD, {__VA_ARGS__}), text)
#define BAD_PROPERTIES(text, ...) BAD_COMMAND(text, .op = NINEGRID_OP_SET, .properties = {__VA_ARGS__})
#define BAD_QUERY(text, ...)                                                                      \
    MALFORMED(ninegrid_query(w.engine, &(NinegridQuery){__VA_ARGS__}, 1, sizeof ASK, &answers, &error), text)

static void malformed_arguments(void) {
    World w = open_world(WORLD);
    NinegridAnswers *answers;
    NinegridEntity entity;
    BAD_COMMAND("commands[1]: `op` is 0", .id = 2);
    BAD_COMMAND("`op` is 99", .op = 99);
    BAD_COMMAND("needs a `place`", .op = NINEGRID_OP_ADD);
    BAD_COMMAND("`place.kind` is 3", .op = NINEGRID_OP_MOVE, .place.kind = 3);
    BAD_COMMAND("no `kind`", .op = NINEGRID_OP_SET, .place.x = 3);
    BAD_COMMAND("`target`", .op = NINEGRID_OP_REMOVE, .target = 1);
    BAD_COMMAND("`place`", .op = NINEGRID_OP_REFRESH, .place = CELL(0));
    BAD_COMMAND("`properties`", .op = NINEGRID_OP_MOVE, .place = CELL(0), .properties.space = 1);
    BAD_PROPERTIES("`properties.has` is 2147483648", .has = 1u << 31);
    BAD_PROPERTIES("lacks NINEGRID_HAS_LAYERS", .layers = 2);
    BAD_PROPERTIES("view.kind` is 3", .has = NINEGRID_HAS_VIEW, .view.kind = 3);
    BAD_PROPERTIES("doesn't use", .has = NINEGRID_HAS_VIEW, .view.radius = 3);
    BAD_PROPERTIES("beacon.kind` is 3", .has = NINEGRID_HAS_BEACON, .beacon.kind = 3);
    BAD_PROPERTIES("doesn't use", .has = NINEGRID_HAS_BEACON, .beacon.distance = 3);
    BAD_QUERY("queries[0]: `kind` is 99", .kind = 99);
    BAD_QUERY("needs a `place`", .kind = NINEGRID_QUERY_CELL);
    BAD_QUERY("doesn't use `place`", .kind = NINEGRID_QUERY_CIRCLE, .place = AT(1, 1));
    BAD_QUERY("lacks NINEGRID_HAS_LAYERS", .kind = NINEGRID_QUERY_CIRCLE, .layers = 1);
    BAD_QUERY("`has` is 1", .kind = NINEGRID_QUERY_CIRCLE, .has = 1);
    for (size_t more = 0; more <= 16; more += 16) {
        MALFORMED(ninegrid_batch_push(w.batch, &ADD, 1, sizeof ADD - 8 + more, &error), "`size`");
        MALFORMED(ninegrid_query(w.engine, &ASK, 1, sizeof ASK - 8 + more, &answers, &error), "`size`");
        MALFORMED(ninegrid_get(w.engine, 1, &entity, sizeof entity - 8 + more, &error), "`size`");
    }
    MALFORMED(ninegrid_serve_metrics("9464", &error), "IP address and a port");

    FAILS(ninegrid_batch_push(w.batch, &ADD, SIZE_MAX, sizeof ADD, &error), NINEGRID_BATCH_TOO_LARGE, "at most");
    FAILS(ninegrid_batch_push_moves(w.batch, &(NinegridMove){0}, SIZE_MAX, &error), NINEGRID_BATCH_TOO_LARGE, "at most");
    FAILS(ninegrid_query(w.engine, &ASK, SIZE_MAX, sizeof ASK, &answers, &error), NINEGRID_BATCH_TOO_LARGE, "at most");

    // The add before each bad command was left out with it.
    assert(tick(&w)->rejected_count == 0);
    FAILS(ninegrid_get(w.engine, 1, &entity, sizeof entity, &error), NINEGRID_UNKNOWN_ENTITY, "1");
    close_world(&w);
}

static void bad_configs(void) {
    NinegridConfig *config;
    FAILS(ninegrid_config_parse(WORLD "engine = { bends = 2 }", &config, &error), NINEGRID_CONFIG_ERROR, "bends");
    FAILS(ninegrid_config_load("absent.toml", &config, &error), NINEGRID_CONFIG_ERROR, "absent.toml");
    MALFORMED(ninegrid_config_parse("\xff", &config, &error), "not UTF-8");
}

static void limits_and_shutdown(void) {
    World w = open_world(WORLD "engine = { max_events_per_tick = 50 }");
    NinegridQuery queries[10];
    for (uint64_t id = 0; id < COUNT(queries); id++) {
        OK(PUSH(w.batch, {.op = NINEGRID_OP_ADD, .id = id, .place = CELL(0)}));
        queries[id] = (NinegridQuery){.kind = NINEGRID_QUERY_NINE_GRID, .place = CELL(0)};
    }
    NinegridAnswers *answers;
    FAILS(ninegrid_tick(w.engine, w.batch, &w.tick, &error), NINEGRID_TOO_MANY_EVENTS, "50");
    FAILS(ninegrid_query(w.engine, queries, COUNT(queries), sizeof *queries, &answers, &error),
          NINEGRID_ANSWER_TOO_LARGE, "50");
    OK(ninegrid_shutdown(w.engine, &error));
    FAILS(ninegrid_tick(w.engine, w.batch, &w.tick, &error), NINEGRID_STOPPED, "shut down");
    close_world(&w);
}

int main(void) {
    null_pointers();
    malformed_arguments();
    bad_configs();
    limits_and_shutdown();
}
