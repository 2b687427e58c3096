// What the C tests share. They need assert(), so NDEBUG must not be set.

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ninegrid.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define AT(px, py) {.kind = NINEGRID_PLACE_POSITION, .x = (px), .y = (py)}
#define CELL(number) {.kind = NINEGRID_PLACE_CELL, .gid = (number)}
#define ADD(number, ...) {.op = NINEGRID_OP_ADD, .id = (number), .place = __VA_ARGS__}
#define WORLD "world = { min_x = 0, max_x = 500, cells_x = 5, min_y = 0, max_y = 500, cells_y = 5 }\n"

// The call gives this status, and a message that holds this text.
#define FAILS(call, status, text) expect((error.message[0] = 0, call), status, text, __FILE__, __LINE__)
#define OK(call) FAILS(call, NINEGRID_OK, "")
// Appends the commands that follow `batch`.
#define PUSH(batch, ...)                                                                     \
    ninegrid_batch_push(batch, (NinegridCommand[]){__VA_ARGS__},                             \
                        COUNT(((NinegridCommand[]){__VA_ARGS__})), sizeof(NinegridCommand), &error)

static NinegridError error;

static inline void expect(NinegridStatus got, NinegridStatus status, const char *text,
                          const char *file, int line) {
    if (got == status && strstr(error.message, text)) return;
    fprintf(stderr, "%s:%d: got %d \"%s\", not %d \"%s\"\n", file, line, got, error.message, status, text);
    exit(EXIT_FAILURE);
}

typedef struct {
    NinegridConfig *config;
    NinegridEngine *engine;
    NinegridBatch *batch;
    // The last one.
    NinegridTick *tick;
} World;

static inline World open_world(const char *toml) {
    World world = {0};
    OK(ninegrid_config_parse(toml, &world.config, &error));
    OK(ninegrid_start(world.config, &world.engine, &error));
    OK(ninegrid_batch_new(&world.batch, &error));
    return world;
}

static inline const NinegridTick *tick(World *world) {
    ninegrid_tick_free(world->tick);
    OK(ninegrid_tick(world->engine, world->batch, &world->tick, &error));
    return world->tick;
}

static inline void close_world(World *world) {
    ninegrid_engine_free(world->engine);
    ninegrid_tick_free(world->tick);
    ninegrid_batch_free(world->batch);
    ninegrid_config_free(world->config);
}
