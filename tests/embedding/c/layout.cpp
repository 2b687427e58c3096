// The header is C++ too, and its structs keep the layout that released programs were built with.
// Of these sizes, only those of structs that "may grow at its end" may ever change, and only upward.

#include "ninegrid.h"

#include <cstddef>

static_assert(sizeof(NinegridError) == 1024, "");
static_assert(sizeof(NinegridMove) == 16 && sizeof(NinegridPosition) == 8, "");
static_assert(sizeof(NinegridPlace) == 16 && sizeof(NinegridProperties) == 44, "");
static_assert(sizeof(NinegridCommand) == 128 && offsetof(NinegridCommand, properties) == 36, "");
static_assert(sizeof(NinegridQuery) == 112 && offsetof(NinegridQuery, layers) == 68, "");
static_assert(sizeof(NinegridEntity) == 112 && offsetof(NinegridEntity, properties) == 20, "");
// Each has grown from where it first ended.
static_assert(offsetof(NinegridCommand, flags) == 80 && offsetof(NinegridQuery, except_id) == 72, "");
static_assert(offsetof(NinegridEntity, z) == 64, "");
#if SIZE_MAX == UINT64_MAX
static_assert(sizeof(NinegridChange) == 80 && offsetof(NinegridTick, unlisted_rejections) == 72, "");
static_assert(sizeof(NinegridRejected) == 32 && sizeof(NinegridAnswer) == 32, "");
static_assert(offsetof(NinegridTick, details) == 80 && offsetof(NinegridAnswers, hits) == 24, "");
#endif

// This links only if the functions have C linkage.
int main() {
    NinegridBatch *batch;
    NinegridStatus status = ninegrid_batch_new(&batch, nullptr);
    ninegrid_batch_free(batch);
    return status;
}
