// The declarations of the first released header. Programs built with it must keep working: don't edit.
#ifndef NINEGRID_H
#define NINEGRID_H
#include <stddef.h>
#include <stdint.h>
#define NINEGRID_OP_ADD 1
#define NINEGRID_OP_MOVE 2
#define NINEGRID_OP_SET 3
#define NINEGRID_OP_REMOVE 4
#define NINEGRID_OP_REFRESH 5
#define NINEGRID_OP_FOLLOW 6
#define NINEGRID_OP_UNFOLLOW 7
#define NINEGRID_PLACE_NONE 0
#define NINEGRID_PLACE_POSITION 1
#define NINEGRID_PLACE_CELL 2
#define NINEGRID_VIEW_NONE 0
#define NINEGRID_VIEW_CELLS 1
#define NINEGRID_VIEW_RADIUS 2
#define NINEGRID_BEACON_NONE 0
#define NINEGRID_BEACON_WITHIN 1
#define NINEGRID_BEACON_WORLD 2
#define NINEGRID_HAS_VIEW (1 << 0)
#define NINEGRID_HAS_SPACE (1 << 1)
#define NINEGRID_HAS_LAYERS (1 << 2)
#define NINEGRID_HAS_SEES (1 << 3)
#define NINEGRID_HAS_BEACON (1 << 4)
#define NINEGRID_HAS_LIMIT (1 << 5)
#define NINEGRID_HAS_WAKES (1 << 6)
#define NINEGRID_NO_LIMIT 4294967295
#define NINEGRID_QUERY_CELL 1
#define NINEGRID_QUERY_NINE_GRID 2
#define NINEGRID_QUERY_CIRCLE 3
#define NINEGRID_QUERY_RECT 4
#define NINEGRID_QUERY_NEAREST 5
#define NINEGRID_QUERY_VISIBLE_TO 6
#define NINEGRID_QUERY_WATCHERS_OF 7
#define NINEGRID_MESSAGE_SIZE 1024
#define NINEGRID_CHANGE_RESET (1 << 0)
typedef struct NinegridBatch NinegridBatch;
typedef struct NinegridConfig NinegridConfig;
typedef struct NinegridEngine NinegridEngine;
typedef struct NinegridSnapshot NinegridSnapshot;
typedef int32_t NinegridStatus;
typedef struct NinegridError {
  char message[NINEGRID_MESSAGE_SIZE];
} NinegridError;
typedef struct NinegridPlace {
  uint32_t kind;
  float x;
  float y;
  uint32_t gid;
} NinegridPlace;
typedef struct NinegridView {
  uint32_t kind;
  uint32_t cells;
  float radius;
} NinegridView;
typedef struct NinegridBeacon {
  uint32_t kind;
  float distance;
} NinegridBeacon;
typedef struct NinegridProperties {
  uint32_t has;
  struct NinegridView view;
  uint32_t space;
  uint32_t layers;
  uint32_t sees;
  struct NinegridBeacon beacon;
  uint32_t limit;
  uint32_t wakes;
} NinegridProperties;
typedef struct NinegridCommand {
  uint64_t id;
  uint64_t target;
  uint32_t op;
  struct NinegridPlace place;
  struct NinegridProperties properties;
} NinegridCommand;
typedef struct NinegridMove {
  uint64_t id;
  float x;
  float y;
} NinegridMove;
typedef struct NinegridPosition {
  float x;
  float y;
} NinegridPosition;
typedef struct NinegridChange {
  uint64_t watcher;
  uint32_t flags;
  const uint64_t *left;
  size_t left_count;
  const uint64_t *entered;
  const struct NinegridPosition *entered_positions;
  size_t entered_count;
  const uint64_t *moved;
  const struct NinegridPosition *moved_positions;
  size_t moved_count;
} NinegridChange;
typedef struct NinegridRejected {
  uint64_t id;
  size_t index;
  const char *message;
  NinegridStatus status;
} NinegridRejected;
typedef struct NinegridTick {
  uint64_t number;
  const struct NinegridChange *changes;
  size_t change_count;
  const uint64_t *unwatched;
  size_t unwatched_count;
  const uint64_t *watched;
  size_t watched_count;
  const struct NinegridRejected *rejected;
  size_t rejected_count;
  uint64_t unlisted_rejections;
} NinegridTick;
typedef struct NinegridRejections {
  const struct NinegridRejected *rejected;
  size_t rejected_count;
} NinegridRejections;
typedef struct NinegridQuery {
  uint64_t id;
  uint32_t kind;
  uint32_t has;
  struct NinegridPlace place;
  struct NinegridPosition centre;
  struct NinegridPosition min;
  struct NinegridPosition max;
  float radius;
  uint32_t count;
  uint32_t space;
  uint32_t layers;
} NinegridQuery;
typedef struct NinegridAnswer {
  const uint64_t *ids;
  size_t id_count;
  const char *message;
  NinegridStatus status;
} NinegridAnswer;
typedef struct NinegridAnswers {
  uint64_t tick;
  const struct NinegridAnswer *answers;
  size_t answer_count;
} NinegridAnswers;
typedef struct NinegridEntity {
  uint64_t id;
  struct NinegridPosition position;
  uint32_t gid;
  struct NinegridProperties properties;
} NinegridEntity;
typedef struct NinegridBytes {
  const uint8_t *bytes;
  size_t byte_count;
} NinegridBytes;
#define NINEGRID_OK 0
#define NINEGRID_NULL_POINTER 1
#define NINEGRID_INVALID_ARGUMENT 2
#define NINEGRID_CONFIG_ERROR 3
#define NINEGRID_SNAPSHOT_ERROR 4
#define NINEGRID_METRICS_ERROR 5
#define NINEGRID_FULL 6
#define NINEGRID_BATCH_TOO_LARGE 7
#define NINEGRID_TOO_MANY_EVENTS 8
#define NINEGRID_ANSWER_TOO_LARGE 9
#define NINEGRID_STOPPED 10
#define NINEGRID_FAILED 11
#define NINEGRID_PANICKED 12
#define NINEGRID_OUT_OF_BOUNDS 100
#define NINEGRID_NOT_FINITE 101
#define NINEGRID_UNKNOWN_CELL 102
#define NINEGRID_WRONG_CELL 103
#define NINEGRID_UNKNOWN_ENTITY 104
#define NINEGRID_DUPLICATE_ENTITY 105
#define NINEGRID_INVALID_VALUE 106
#define NINEGRID_TOO_MANY_ENTITIES 107
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
NinegridStatus ninegrid_batch_new(struct NinegridBatch **out, struct NinegridError *error);
NinegridStatus ninegrid_batch_push(struct NinegridBatch *batch,
                                   const struct NinegridCommand *commands,
                                   size_t count,
                                   size_t size,
                                   struct NinegridError *error);
NinegridStatus ninegrid_batch_push_moves(struct NinegridBatch *batch,
                                         const struct NinegridMove *moves,
                                         size_t count,
                                         struct NinegridError *error);
void ninegrid_batch_free(struct NinegridBatch *batch);
NinegridStatus ninegrid_config_parse(const char *toml,
                                     struct NinegridConfig **out,
                                     struct NinegridError *error);
NinegridStatus ninegrid_config_load(const char *path,
                                    struct NinegridConfig **out,
                                    struct NinegridError *error);
void ninegrid_config_free(struct NinegridConfig *config);
NinegridStatus ninegrid_start(const struct NinegridConfig *config,
                              struct NinegridEngine **out,
                              struct NinegridError *error);
NinegridStatus ninegrid_restore(const struct NinegridConfig *config,
                                const struct NinegridSnapshot *snapshot,
                                struct NinegridEngine **out,
                                struct NinegridError *error);
NinegridStatus ninegrid_tick(const struct NinegridEngine *engine,
                             struct NinegridBatch *batch,
                             struct NinegridTick **out,
                             struct NinegridError *error);
NinegridStatus ninegrid_apply(const struct NinegridEngine *engine,
                              struct NinegridBatch *batch,
                              struct NinegridRejections **out,
                              struct NinegridError *error);
NinegridStatus ninegrid_submit(const struct NinegridEngine *engine,
                               struct NinegridBatch *batch,
                               struct NinegridError *error);
NinegridStatus ninegrid_try_submit(const struct NinegridEngine *engine,
                                   struct NinegridBatch *batch,
                                   struct NinegridError *error);
NinegridStatus ninegrid_shutdown(const struct NinegridEngine *engine, struct NinegridError *error);
void ninegrid_engine_free(struct NinegridEngine *engine);
NinegridStatus ninegrid_serve_metrics(const char *address, struct NinegridError *error);
NinegridStatus ninegrid_query(const struct NinegridEngine *engine,
                              const struct NinegridQuery *queries,
                              size_t count,
                              size_t size,
                              struct NinegridAnswers **out,
                              struct NinegridError *error);
void ninegrid_answers_free(struct NinegridAnswers *answers);
NinegridStatus ninegrid_get(const struct NinegridEngine *engine,
                            uint64_t id,
                            struct NinegridEntity *out,
                            size_t size,
                            struct NinegridError *error);
NinegridStatus ninegrid_snapshot(const struct NinegridEngine *engine,
                                 struct NinegridSnapshot **out,
                                 struct NinegridError *error);
NinegridStatus ninegrid_snapshot_save(const struct NinegridSnapshot *snapshot,
                                      const char *path,
                                      struct NinegridError *error);
NinegridStatus ninegrid_snapshot_load(const char *path,
                                      struct NinegridSnapshot **out,
                                      struct NinegridError *error);
NinegridStatus ninegrid_snapshot_to_bytes(const struct NinegridSnapshot *snapshot,
                                          struct NinegridBytes **out,
                                          struct NinegridError *error);
NinegridStatus ninegrid_snapshot_from_bytes(const uint8_t *bytes,
                                            size_t count,
                                            struct NinegridSnapshot **out,
                                            struct NinegridError *error);
void ninegrid_snapshot_free(struct NinegridSnapshot *snapshot);
void ninegrid_bytes_free(struct NinegridBytes *bytes);
void ninegrid_tick_free(struct NinegridTick *tick);
void ninegrid_rejections_free(struct NinegridRejections *rejections);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif  /* NINEGRID_H */
