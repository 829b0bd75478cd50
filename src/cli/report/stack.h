/* A logged backtrace, with the names and lines that its binaries give. */
#ifndef MPISLICE_CLI_REPORT_STACK_H
#define MPISLICE_CLI_REPORT_STACK_H

#include "symbols/origin.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Strings are the report's pool's, or NULL where they are not known. */
struct frame {
    const char *function, *file;
    const char *path; /* where `file` was when it was compiled */
    int line;
    bool is_inlined;
    enum origin origin;
    const char *module;
    uint64_t address;
    int64_t built_ns; /* when the module was; 0 if that is not known */
    int64_t skipped;  /* the frames before this one that the log left out */
};

struct stack {
    struct frame *frames; /* innermost first */
    size_t count;
};

/* A line of a stack as it is shown: one frame, or a run of frames that are not the user's. */
struct shown_frame {
    const struct frame *frame; /* of a run, the one that the user's code called */
    bool is_folded;
};

/* Steps through a stack; start with `*next` at 0. Folding also hides the code that calls main. */
bool next_shown_frame(const struct stack *stack, bool folds, size_t *next,
                      struct shown_frame *shown);

/* Orders stacks, and gives 0 for two that are shown alike. */
int compare_stacks(const struct stack *a, const struct stack *b, bool folds);

/* The innermost of the user's frames that has a line, else that has none, else NULL. */
const struct frame *users_frame(const struct stack *stack);

/* A folded function's name as the user wrote it: MPI_Send for PMPI_Send, and no template
 * arguments. It is to be freed, and is NULL if it is not known. */
char *name_as_called(const struct frame *frame);

const char *origin_name(enum origin origin);

#endif
