#include "shim/objects/first_use.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
enum { FRAME_POINTER = 6, SAVED_BYTES = 16, STORE = 0x89, ADDRESS = 0x8d, STORE_CONSTANT = 0xc7 };
enum { MODE_BITS = 0xc7, NEAR_OPERAND = 0x45, FAR_OPERAND = 0x85 };

/* Whether the bytes look like an instruction that stores at an offset from the frame pointer, or
 * that takes the address there. */
static bool may_set(const unsigned char *at, intptr_t offset)
{
    int32_t far;
    memcpy(&far, at + 2, sizeof far);
    return (*at == STORE || *at == ADDRESS || *at == STORE_CONSTANT) &&
           ((at[1] & MODE_BITS) == NEAR_OPERAND
                ? (int8_t)at[2] == offset
                : (at[1] & MODE_BITS) == FAR_OPERAND && far == offset);
}

/* Code that is not optimised lies in the order of its source. */
bool is_yet_to_be_set(const struct frame *frame, const struct variable *variable, uintptr_t address)
{
    const struct code *code = frame->code;
    Dwarf_Die function = code->locals->function;
    Dwarf_Addr start;
    uintptr_t base;
    if (variable->is_optimised || variable->is_parameter || variable->type.dims > 0 ||
        dwarf_lowpc(&function, &start) != 0 || !frame_register(frame, FRAME_POINTER, &base) ||
        base != frame->end - SAVED_BYTES)
        return false;
    for (uintptr_t at = start + code->binary->bias; at + 2 + sizeof(int32_t) <= code->address; at++)
        if (may_set((const unsigned char *)at, (intptr_t)(address - base)))
            return false;
    return true;
}
#else
bool is_yet_to_be_set(const struct frame *frame, const struct variable *variable, uintptr_t address)
{
    (void)frame, (void)variable, (void)address;
    return false;
}
#endif

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* As the target of an assignment, it may come to life only once the call has returned. */
static bool uses_name(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *end = at + strlen(name), *next = end + strspn(end, " \t");
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(*end) && *next != '=')
            return true;
    }
    return false;
}

static bool leaves_branch(const char *text)
{
    static const char *const words[] = {"else", "case", "default", "return", "break", "continue"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (uses_name(text, words[i]))
            return true;
    return false;
}

/* An earlier use counts only for an array, since a scalar may have stayed in a register. */
bool is_in_use(const struct variable *local)
{
    enum { MOST_LINES = 16 };
    const struct source_frame *frame = local->frame;
    FILE *file = frame && frame->path && frame->line > 0 ? fopen(frame->path, "re") : NULL;
    if (!file)
        return false;
    char *text = NULL;
    size_t room = 0;
    bool is_used = false, has_ended = false;
    for (int line = 1; !has_ended && getline(&text, &room, file) > 0; line++) {
        if (line >= frame->line) {
            is_used = uses_name(text, local->name) || (is_used && !leaves_branch(text));
            has_ended = is_used || strchr(text, ';') || line - frame->line == MOST_LINES;
        } else if (line > local->line && local->type.dims > 0) {
            is_used = (is_used || uses_name(text, local->name)) && !leaves_branch(text);
        }
    }
    free(text);
    fclose(file);
    return is_used;
}
