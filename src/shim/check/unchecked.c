/* Buffers are not checked yet. */
#include "shim/check/check.h"
#include "shim/check/claim.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool check_array_length(struct call *call, const struct buffer *buffer, const char *what,
                        const void *array, int length, size_t entry_size)
{
    return true;
}
void check_buffers(struct call *call) {}
void check_against_pending(struct call *call) {}
void check_newest_stack_buffer(struct call *call) {}
void check_all_completed(void) {}
void report_restart(struct call *start, struct call *active) {}
bool claim_overruns(const void *start, size_t bytes, size_t *room, char *description,
                    size_t description_size)
{
    return false;
}
void claims_take(struct claims *claims, struct call *call) {}
void claims_drop(struct claims *claims) {}
void claims_verify(struct claims *claims, struct call *by) {}
void claims_lose_block(struct heap_block *block, uintptr_t caller) {}
