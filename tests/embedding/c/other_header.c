// A program that was built with another release's header is refused before it can pass a struct.
// Run it twice: built with a header of another fingerprint, and with UNCHECKED, as one that has none.

#include "check.h"

#ifdef UNCHECKED
#undef ninegrid_config_parse
#undef ninegrid_config_load
#undef ninegrid_batch_new
#undef ninegrid_snapshot_load
#undef ninegrid_snapshot_from_bytes
#undef ninegrid_recording_open
#endif

#define REFUSED(call, out)                                         \
    out = (void *)&error;                                          \
    FAILS(call, NINEGRID_INVALID_ARGUMENT, "for another release"); \
    assert(!out)

int main(void) {
#ifndef UNCHECKED
    // Another part of the process has the right header.
    OK(ninegrid_check_header(~NINEGRID_FINGERPRINT, &error));
#endif
    NinegridConfig *config;
    NinegridBatch *batch;
    NinegridSnapshot *snapshot;
    NinegridRecording *recording;
    REFUSED(ninegrid_config_parse(WORLD, &config, &error), config);
    REFUSED(ninegrid_config_load("absent", &config, &error), config);
    REFUSED(ninegrid_batch_new(&batch, &error), batch);
    REFUSED(ninegrid_snapshot_load("absent", &snapshot, &error), snapshot);
    REFUSED(ninegrid_snapshot_from_bytes(NULL, 0, &snapshot, &error), snapshot);
    REFUSED(ninegrid_recording_open("absent", &recording, &error), recording);
}
