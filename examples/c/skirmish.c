// ninegrid from C: a player runs past a monster, a blast is aimed, and the world is carried over to a
// second engine. docs/c-api.md says how to build it.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "ninegrid.h"

enum { RUNNER = 1, SENTRY = 2, MONSTER = 100 };
enum { PLAYERS = 1 << 0, MONSTERS = 1 << 1 };

static const char WORLD[] =
    "world = { min_x = 0, max_x = 1000, cells_x = 10, min_y = 0, max_y = 1000, cells_y = 10 }\n"
    "view = { report_moves = true, report_watched = true }\n";

static NinegridError error;

static void check(NinegridStatus status) {
    if (status != NINEGRID_OK) {
        fprintf(stderr, "ninegrid: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void print_targets(uint64_t tick, uint64_t watcher, const char *verb, const uint64_t *ids,
                          const NinegridPosition *positions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("tick %" PRIu64 ": %" PRIu64 " %s %" PRIu64, tick, watcher, verb, ids[i]);
        if (positions) printf(" at %g, %g", positions[i].x, positions[i].y);
        printf("\n");
    }
}

static void run_tick(const NinegridEngine *engine, NinegridBatch *batch) {
    NinegridTick *tick;
    check(ninegrid_tick(engine, batch, &tick, &error));
    uint64_t number = tick->number;
    for (size_t i = 0; i < tick->change_count; i++) {
        const NinegridChange *c = &tick->changes[i];
        print_targets(number, c->watcher, "loses", c->left, NULL, c->left_count);
        print_targets(number, c->watcher, "sees", c->entered, c->entered_positions, c->entered_count);
        print_targets(number, c->watcher, "tracks", c->moved, c->moved_positions, c->moved_count);
    }
    for (size_t i = 0; i < tick->unwatched_count; i++)
        printf("tick %" PRIu64 ": %" PRIu64 " is unwatched\n", number, tick->unwatched[i]);
    for (size_t i = 0; i < tick->watched_count; i++)
        printf("tick %" PRIu64 ": %" PRIu64 " is watched\n", number, tick->watched[i]);
    for (size_t i = 0; i < tick->rejected_count; i++)
        printf("tick %" PRIu64 ": rejected: %s\n", number, tick->rejected[i].message);
    ninegrid_tick_free(tick);
}

static void populate(NinegridBatch *batch) {
    const NinegridCommand commands[] = {
        {.op = NINEGRID_OP_ADD,
         .id = RUNNER,
         .place = {.kind = NINEGRID_PLACE_POSITION, .x = 50, .y = 50},
         .properties = {.has = NINEGRID_HAS_VIEW,
                        .view = {.kind = NINEGRID_VIEW_RADIUS, .radius = 80}}},
        // The default view is the nine-grid.
        {.op = NINEGRID_OP_ADD,
         .id = SENTRY,
         .place = {.kind = NINEGRID_PLACE_CELL, .gid = 13},
         .properties = {.has = NINEGRID_HAS_SEES, .sees = PLAYERS}},
        {.op = NINEGRID_OP_ADD,
         .id = MONSTER,
         .place = {.kind = NINEGRID_PLACE_POSITION, .x = 200, .y = 60},
         .properties = {.has = NINEGRID_HAS_VIEW | NINEGRID_HAS_LAYERS,
                        .view = {.kind = NINEGRID_VIEW_NONE},
                        .layers = MONSTERS}},
    };
    size_t count = sizeof commands / sizeof *commands;
    check(ninegrid_batch_push(batch, commands, count, sizeof *commands, &error));
}

static void run_to(const NinegridEngine *engine, NinegridBatch *batch, float x) {
    const NinegridMove move = {.id = RUNNER, .x = x, .y = 50};
    check(ninegrid_batch_push_moves(batch, &move, 1, &error));
    run_tick(engine, batch);
}

static void aim_blast(const NinegridEngine *engine) {
    const NinegridQuery blast = {.kind = NINEGRID_QUERY_CIRCLE,
                                 .centre = {220, 50},
                                 .radius = 50,
                                 .has = NINEGRID_HAS_LAYERS,
                                 .layers = MONSTERS};
    NinegridAnswers *answers;
    check(ninegrid_query(engine, &blast, 1, sizeof blast, &answers, &error));
    const NinegridAnswer *hit = &answers->answers[0];
    if (hit->status != NINEGRID_OK) printf("the blast fails: %s\n", hit->message);
    for (size_t i = 0; i < hit->id_count; i++) printf("the blast hits %" PRIu64 "\n", hit->ids[i]);
    ninegrid_answers_free(answers);
}

int main(void) {
    NinegridConfig *config;
    NinegridEngine *engine;
    NinegridBatch *batch;
    check(ninegrid_config_parse(WORLD, &config, &error));
    check(ninegrid_start(config, &engine, &error));
    check(ninegrid_batch_new(&batch, &error));

    populate(batch);
    run_to(engine, batch, 150);
    run_to(engine, batch, 220);
    aim_blast(engine);

    NinegridSnapshot *snapshot;
    check(ninegrid_snapshot(engine, &snapshot, &error));
    ninegrid_engine_free(engine);
    check(ninegrid_restore(config, snapshot, &engine, &error));
    ninegrid_snapshot_free(snapshot);

    run_to(engine, batch, 450);
    run_to(engine, batch, 1200);
    run_to(engine, batch, 600);

    check(ninegrid_shutdown(engine, &error));
    ninegrid_engine_free(engine);
    ninegrid_batch_free(batch);
    ninegrid_config_free(config);
    return EXIT_SUCCESS;
}
