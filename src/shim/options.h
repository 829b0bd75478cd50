/* How `mpislice run` hands its options to the library that it preloads: in the environment. */
#ifndef MPISLICE_SHIM_OPTIONS_H
#define MPISLICE_SHIM_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define RUN_RECORD "MPISLICE_RUN_RECORD"
#define RUN_RECORD_LIMIT "MPISLICE_RUN_RECORD_LIMIT"
#define RUN_TIMEOUT "MPISLICE_RUN_TIMEOUT_MS"
#define RUN_KEEP_GOING "MPISLICE_RUN_KEEP_GOING"
#define RUN_SUPPRESSIONS "MPISLICE_RUN_SUPPRESSIONS"
#define RUN_ALLOCATION_FRAMES "MPISLICE_RUN_ALLOCATION_FRAMES"
/* What the command put in front of LD_PRELOAD and LD_LIBRARY_PATH. */
#define RUN_ADDED_PRELOAD "MPISLICE_RUN_ADDED_PRELOAD"
#define RUN_ADDED_PATH "MPISLICE_RUN_ADDED_PATH"

enum { MOST_ALLOCATION_FRAMES = 16, DEFAULT_RECORD_LIMIT = 1 << 30 };

struct run_options {
    bool record;
    uint64_t record_limit; /* in bytes, for each rank */
    double timeout;        /* in seconds; 0 for none */
    bool keep_going;
    int allocation_frames;
};

/* Read before the program's main. */
extern struct run_options run_options;

#endif
