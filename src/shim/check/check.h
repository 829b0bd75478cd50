/* The checks of the memory that a described call uses. Each reports what it finds. */
#ifndef MPISLICE_SHIM_CHECK_CHECK_H
#define MPISLICE_SHIM_CHECK_CHECK_H

#include "shim/finding.h"

static inline bool is_empty(const struct part *part)
{
    return part->count == 0 || part->type->size == 0;
}

/* Whether an array of counts or the like has `length` entries, as far as is known. */
bool check_array_length(struct call *call, const struct buffer *buffer, const char *what,
                        const void *array, int length, size_t entry_size);

void check_buffers(struct call *call);
void check_against_pending(struct call *call);
void check_newest_stack_buffer(struct call *call);
void check_all_completed(void);
void report_restart(struct call *start, struct call *active);

/* The `overruns` of mps_tool. */
bool claim_overruns(const void *start, size_t bytes, size_t *room, char *description,
                    size_t description_size);

#endif
