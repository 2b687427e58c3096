// The examples of docs/c-api.md do what it says. guide.h holds them, and this compiles as C and as C++.

#include <assert.h>
#include <string.h>

#include "guide.h"

static size_t changes_sent;

void send_to_client(const NinegridChange *change) {
    assert(change->watcher == 42 && change->entered_count == 1 && change->entered[0] == 43);
    assert(change->extras->signals_count == 1 && change->extras->signals[0] == 5001);
    changes_sent++;
}

static uint64_t spawns[64], last_spawn_sent;

void encode_spawn(uint32_t key, uint64_t id) {
    assert(key < sizeof spawns / sizeof *spawns);
    spawns[key] = id;
}

void append_spawn(uint64_t watcher, uint32_t key) {
    assert(watcher == 42);
    last_spawn_sent = spawns[key];
}

int main(void) {
    NinegridConfig *config;
    NinegridEngine *engine;
    NinegridBatch *batch;
    NinegridError error;
    const char *world = "world = { min_x = 0, max_x = 500, cells_x = 5, min_y = 0, max_y = 500, cells_y = 5 }";
    assert(!ninegrid_config_parse(world, &config, &error) && !ninegrid_start(config, &engine, &error));
    assert(!ninegrid_batch_new(&batch, &error));

    const NinegridCommand adds[] = {
        {.id = 42, .op = NINEGRID_OP_ADD, .place = {.kind = NINEGRID_PLACE_CELL, .gid = 24}},
        {.id = 43,
         .op = NINEGRID_OP_ADD,
         .place = {.kind = NINEGRID_PLACE_CELL, .gid = 24},
         .properties = {.has = NINEGRID_HAS_VIEW | NINEGRID_HAS_SPACE, .space = 7}},
    };
    assert(!ninegrid_batch_push(batch, adds, 2, sizeof *adds, &error));
    assert(!ninegrid_batch_push(batch, &enter_dungeon, 1, sizeof enter_dungeon, &error));
    assert(!ninegrid_batch_push(batch, &pace_client, 1, sizeof pace_client, &error));
    assert(!ninegrid_batch_push(batch, &explosion, 1, sizeof explosion, &error));
    const NinegridMove move = {43, 20, 20};
    assert(run_tick(engine, batch, &move, 1, &error) == NINEGRID_OK && changes_sent == 1);

    NinegridTick *picture;
    assert(!ninegrid_picture(engine, &picture, &error) && !send_spawns(picture, &error) && last_spawn_sent == 43);
    ninegrid_tick_free(picture);

    NinegridEntity entity;
    assert(!ninegrid_get(engine, 42, &entity, sizeof entity, &error) && entity.properties.enter_budget == 20);

    FILE *log = tmpfile();
    NinegridSubscription *oversized;
    assert(log && log_warnings_to(log, &error) == NINEGRID_OK);
    assert(!ninegrid_subscribe(engine, 1 << 20, &oversized, &error) && !ninegrid_set_log(0, NULL, NULL, &error));
    char line[200];
    rewind(log);
    assert(fgets(line, sizeof line, log) && strstr(line, "1048576"));

    ninegrid_subscription_free(oversized);
    ninegrid_batch_free(batch);
    ninegrid_engine_free(engine);
    ninegrid_config_free(config);
}
