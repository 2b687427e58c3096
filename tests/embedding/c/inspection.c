// The calls that look at an engine from outside. VERSION is the version that pkg-config tells.
// Run it in a folder that it may write to.

#include "check.h"

#define IS_NULL(call, name) FAILS(call, NINEGRID_NULL_POINTER, "`" name "`")

// After one tick, in which 1 sees only so far, and 2 sees 1.
static World open_pair(void) {
    World w = open_world(WORLD "engine = { bands = 2 }");
    const NinegridProperties near = {.has = NINEGRID_HAS_VIEW, .view = {NINEGRID_VIEW_RADIUS, 0, 4}};
    OK(PUSH(w.batch, {.op = NINEGRID_OP_ADD, .id = 1, .place = AT(10, 10), .properties = near},
            {.op = NINEGRID_OP_ADD, .id = 2, .place = AT(13, 14)}));
    tick(&w);
    return w;
}

static void geometry_figures_and_reasons(void) {
    World w = open_pair();
    NinegridGrid grid;
    NinegridBounds bounds;
    NinegridNeighbours around;
    uint32_t gid;
    OK(ninegrid_config_grid(w.config, &grid, &error));
    OK(ninegrid_gid_at(w.config, 499, 0, &gid, &error));
    OK(ninegrid_cell_bounds(w.config, gid, &bounds, &error));
    OK(ninegrid_neighbours(w.config, gid, &around, &error));
    assert(grid.cell_width == 100 && gid == 4 && bounds.min.x == 400 && around.gid_count == 4 && around.gids[3] == 9);
    FAILS(ninegrid_gid_at(w.config, 500, 0, &gid, &error), NINEGRID_OUT_OF_BOUNDS, "500");
    FAILS(ninegrid_neighbours(w.config, 25, &around, &error), NINEGRID_UNKNOWN_CELL, "25");
    IS_NULL(ninegrid_config_grid(w.config, NULL, &error), "out");

    NinegridStats *stats;
    NinegridDump *dump, *cell;
    NinegridWhy *why;
    FAILS(ninegrid_why(w.engine, 1, 9, &why, &error), NINEGRID_UNKNOWN_ENTITY, "9");
    IS_NULL(ninegrid_dump_cell(w.engine, NULL, 0, &cell, &error), "place");
    OK(ninegrid_stats(w.engine, &stats, &error));
    OK(ninegrid_dump(w.engine, &dump, &error));
    OK(ninegrid_dump_cell(w.engine, &(NinegridPlace)CELL(1), 3, &cell, &error));
    OK(ninegrid_why(w.engine, 1, 2, &why, &error));
    close_world(&w);
    assert(stats->entities == 2 && stats->band_count == 2 && stats->bands[1].end_row == 5 && !stats->bands[1].host);
    assert(dump->cell_count == 1 && dump->cells->members[1] == 2 && strstr(dump->text, "[1, 2]"));
    assert(cell->cells->gid == 1 && cell->cells->space == 3 && !cell->cells->members);
    assert(!why->sees && !strcmp(why->because, "distance") && why->distance == 5 && *why->bound == 4 && !why->group);
    ninegrid_stats_free(stats);
    ninegrid_dump_free(dump);
    ninegrid_dump_free(cell);
    ninegrid_why_free(why);
}

static void subscriptions(void) {
    World w = open_pair();
    NinegridSubscription *ticks;
    NinegridTick *next, *picture;
    uint64_t missed;
    OK(ninegrid_subscribe(w.engine, 1, &ticks, &error));
    FAILS(ninegrid_subscription_next(ticks, 1, &next, NULL, &error), NINEGRID_TIMED_OUT, "1 ms");
    for (int i = 0; i < 3; i++) tick(&w);
    OK(ninegrid_picture(w.engine, &picture, &error));
    close_world(&w);
    FAILS(ninegrid_subscription_next(ticks, 0, &next, &missed, &error), NINEGRID_LAGGED, "2");
    OK(ninegrid_subscription_next(ticks, NINEGRID_FOREVER, &next, NULL, &error));
    assert(missed == 2 && next->number == 4 && picture->number == 4 && picture->changes->entered[0] == 1);
    ninegrid_tick_free(next);
    ninegrid_tick_free(picture);
    FAILS(ninegrid_subscription_next(ticks, NINEGRID_FOREVER, &next, NULL, &error), NINEGRID_STOPPED, "");
    ninegrid_subscription_free(ticks);
}

static void recordings(void) {
    World w = open_pair();
    NinegridRecorder *whole, *cut;
    uint64_t written;
    FAILS(ninegrid_record(w.engine, "absent/file", 1, &cut, &error), NINEGRID_RECORDING_ERROR, "absent/file");
    OK(ninegrid_record(w.engine, "whole", 1 << 20, &whole, &error));
    OK(ninegrid_record(w.engine, "cut", 10, &cut, &error));
    OK(PUSH(w.batch, {.op = NINEGRID_OP_REMOVE, .id = 1}));
    tick(&w);
    OK(ninegrid_recorder_check(whole, &written, &error));
    OK(ninegrid_recorder_finish(whole, &error));
    FAILS(ninegrid_recorder_finish(cut, &error), NINEGRID_RECORDING_ERROR, "10");
    // No refused call harms a recording, or leaves a file.
    FAILS(ninegrid_record(w.engine, "whole", 1 << 20, &cut, &error), NINEGRID_RECORDING_ERROR, "exists");
    OK(ninegrid_shutdown(w.engine, &error));
    FAILS(ninegrid_record(w.engine, "whole", 1 << 20, &cut, &error), NINEGRID_RECORDING_ERROR, "exists");
    FAILS(ninegrid_record(w.engine, "late", 1 << 20, &cut, &error), NINEGRID_STOPPED, "shut down");
    assert(!fopen("late", "rb"));
    close_world(&w);

    NinegridRecording *recording;
    NinegridSnapshot *start;
    uint32_t kind;
    w = (World){0};
    FAILS(ninegrid_recording_open("cut", &recording, &error), NINEGRID_RECORDING_ERROR, "cut: ");
    OK(ninegrid_recording_open("whole", &recording, &error));
    OK(ninegrid_recording_config(recording, &w.config, &error));
    OK(ninegrid_recording_snapshot(recording, &start, &error));
    OK(ninegrid_restore_inline(w.config, start, &w.engine, &error));
    OK(ninegrid_batch_new(&w.batch, &error));
    OK(ninegrid_recording_next(recording, w.batch, &kind, &error));
    assert(kind == NINEGRID_RECORDED_BATCH && tick(&w)->number == 2 && w.tick->leaves == 1);
    OK(ninegrid_recording_next(recording, w.batch, &kind, &error));
    assert(kind == NINEGRID_RECORDED_TICK);
    OK(ninegrid_recording_next(recording, w.batch, &kind, &error));
    assert(kind == NINEGRID_RECORDED_END);
    ninegrid_snapshot_free(start);
    ninegrid_recording_free(recording);
    close_world(&w);
}

static void listings(void) {
    World w = open_pair();
    OK(PUSH(w.batch, {.op = NINEGRID_OP_FOLLOW, .id = 1, .target = 2}, {.op = NINEGRID_OP_ATTACH, .id = 2, .target = 1},
            {.op = NINEGRID_OP_JOIN, .id = 2, .target = 70, .flags = NINEGRID_ROLE_SCOUTS}));
    tick(&w);
    NinegridSnapshot *taken;
    NinegridListing *all;
    OK(ninegrid_snapshot(w.engine, &taken, &error));
    close_world(&w);
    FAILS(ninegrid_snapshot_list(taken, 0, &all, &error), NINEGRID_INVALID_ARGUMENT, "`size`");
    OK(ninegrid_snapshot_list(taken, sizeof(NinegridEntity), &all, &error));
    ninegrid_snapshot_free(taken);
    assert(all->entity_count == 2 && all->entities[0].id * all->entities[1].id == 2);
    assert(all->follow_count == 1 && all->follows->target == 2 && all->parents->target == 1 && !all->hides);
    assert(all->member_count == 1 && all->members->group == 70 && all->members->roles == NINEGRID_ROLE_SCOUTS);
    ninegrid_listing_free(all);
}

static void count_warning(void *count, uint32_t level, const char *message) {
    *(int *)count += level == NINEGRID_LOG_WARN && strstr(message, "1048576");
}

static void the_log(void) {
    World w = open_pair();
    int count = 0;
    FAILS(ninegrid_set_log(6, count_warning, &count, &error), NINEGRID_INVALID_ARGUMENT, "`level` is 6");
    for (uint32_t level = NINEGRID_LOG_ERROR; level <= NINEGRID_LOG_INFO; level++) {
        NinegridSubscription *oversized;
        OK(ninegrid_set_log(level, count_warning, &count, &error));
        OK(ninegrid_subscribe(w.engine, 1 << 20, &oversized, &error));
        ninegrid_subscription_free(oversized);
    }
    OK(ninegrid_set_log(0, NULL, NULL, &error));
    assert(count == 2);
    close_world(&w);
}

int main(void) {
    assert(!strcmp(ninegrid_version(), VERSION));
    geometry_figures_and_reasons();
    subscriptions();
    recordings();
    listings();
    the_log();
}
