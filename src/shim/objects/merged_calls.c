#include "shim/objects/merged_calls.h"

#include <dwarf.h>
#include <string.h>

#ifdef __x86_64__
enum { JUMP_SHORT = 0xeb, JUMP_NEAR = 0xe9, RETURN = 0xc3, ESCAPE = 0x0f, BRANCH_NEAR = 0x80 };
enum { SHORT_BYTES = 2, NEAR_BYTES = 5, TRAILING_BYTES = 16 };

/* Where the bytes at `at` would jump to, or 0. Bytes that only look like a jump cost no more than
 * a missed fault. */
static uintptr_t target_of(const unsigned char *at)
{
    int32_t distance;
    memcpy(&distance, at + 1, sizeof distance);
    if (*at == JUMP_SHORT)
        return (uintptr_t)at + SHORT_BYTES + (uintptr_t)(int8_t)at[1];
    if (*at == JUMP_NEAR || (at[-1] == ESCAPE && (*at & 0xf0) == BRANCH_NEAR))
        return (uintptr_t)at + NEAR_BYTES + (uintptr_t)distance;
    return 0;
}

static bool range_leads_into(const unsigned char *at, const unsigned char *end, uintptr_t bias,
                             Dwarf_Die *to)
{
    /* The jump that leaves a block may be counted to no block, so the search goes a little on. */
    for (; at < end + TRAILING_BYTES; at++) {
        if (at >= end) {
            bool has_left =
                at[-SHORT_BYTES] == JUMP_SHORT || at[-NEAR_BYTES] == JUMP_NEAR || at[-1] == RETURN;
            if (has_left || dwarf_haspc(to, (uintptr_t)at - bias) > 0)
                return !has_left;
        }
        uintptr_t target = target_of(at);
        if (target && dwarf_haspc(to, target - bias) > 0)
            return true;
    }
    return false;
}

static bool has_call(Dwarf_Die *scope)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site || has_call(&child))
            return true;
    }
    return false;
}

bool may_lead_into(const struct code *code, Dwarf_Die from, Dwarf_Die to)
{
    uintptr_t bias = code->binary->bias;
    Dwarf_Addr base, start, end;
    if (!has_call(&from)) /* then the call that used its variable has moved elsewhere */
        return true;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&from, next, &base, &start, &end)) > 0;)
        if (start > 0 && start < end &&
            range_leads_into((const unsigned char *)(start + bias),
                             (const unsigned char *)(end + bias), bias, &to))
            return true;
    return false;
}
#else
bool may_lead_into(const struct code *code, Dwarf_Die from, Dwarf_Die to)
{
    (void)code, (void)from, (void)to;
    return true;
}
#endif
