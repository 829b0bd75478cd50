#include "cli/report/stack.h"

#include "cli/memory.h"

#include <stdlib.h>
#include <string.h>

/* The function that it calls has the name to show. */
static bool is_private_wrapper(const struct frame *frame)
{
    return frame->origin == ORIGIN_MPISLICE && frame->is_inlined && frame->function &&
           is_private_function(frame->function);
}

bool next_shown_frame(const struct stack *stack, bool folds, size_t *next,
                      struct shown_frame *shown)
{
    if (*next >= stack->count)
        return false;
    size_t first = (*next)++;
    *shown = (struct shown_frame){.frame = &stack->frames[first]};
    if (!folds || shown->frame->origin == ORIGIN_USER)
        return true;
    while (*next < stack->count && stack->frames[*next].origin != ORIGIN_USER)
        ++*next;
    shown->is_folded = true;
    if (*next < stack->count) {
        shown->frame = &stack->frames[*next - 1];
        shown->frame -= *next - 1 > first && is_private_wrapper(shown->frame);
        return true;
    }
    /* None of the user's frames, as after a tail call or in one of MPI's own threads. */
    for (size_t i = first; i < stack->count; i++)
        if (stack->frames[i].origin != ORIGIN_RUNTIME && stack->frames[i].function)
            shown->frame = &stack->frames[i];
    return first == 0;
}

static int compare_strings(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_shown(const struct shown_frame *left, const struct shown_frame *right)
{
    const struct frame *a = left->frame, *b = right->frame;
    int order = COMPARE(left->is_folded, right->is_folded);
    if (order == 0)
        order = compare_strings(a->function, b->function);
    if (order != 0 || left->is_folded)
        return order;
    order = compare_strings(a->file, b->file);
    if (order == 0)
        order = COMPARE(a->line, b->line);
    if (order == 0 && a->line == 0)
        order = compare_strings(a->module, b->module);
    /* An address in no binary is a bad pointer's, and differs from process to process. */
    return order == 0 && a->line == 0 && a->module ? COMPARE(a->address, b->address) : order;
}

int compare_stacks(const struct stack *a, const struct stack *b, bool folds)
{
    size_t next_a = 0, next_b = 0;
    while (a != b) {
        struct shown_frame left, right;
        bool has_left = next_shown_frame(a, folds, &next_a, &left);
        bool has_right = next_shown_frame(b, folds, &next_b, &right);
        if (!has_left || !has_right)
            return COMPARE(has_left, has_right);
        int order = compare_shown(&left, &right);
        if (order != 0)
            return order;
    }
    return 0;
}

const struct frame *users_frame(const struct stack *stack)
{
    const struct frame *without_line = NULL;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (frame->origin == ORIGIN_USER && frame->line > 0)
            return frame;
        if (frame->origin == ORIGIN_USER && frame->module && !without_line)
            without_line = frame;
    }
    return without_line;
}

/* The brackets of operator<< or operator-> enclose nothing. */
static size_t length_of_angled_operator(const char *text)
{
    size_t word = strlen("operator");
    return strncmp(text, "operator", word) == 0 ? word + strspn(text + word, "<>=-") : 0;
}

char *name_as_called(const struct frame *frame)
{
    const char *function = frame->function;
    if (!function)
        return NULL;
    function += strncmp(function, "PMPI_", strlen("PMPI_")) == 0;
    char *name = allocated(strdup(function));
    size_t length = 0, depth = 0;
    for (const char *c = function; *c; c++) {
        size_t symbol = length_of_angled_operator(c);
        if (symbol > 0) {
            memcpy(name + length, c, symbol);
            length += depth == 0 ? symbol : 0;
            c += symbol - 1;
            continue;
        }
        depth += *c == '<';
        if (depth == 0)
            name[length++] = *c;
        depth -= *c == '>' && depth > 0;
    }
    name[length] = '\0';
    if (strncmp(name, "mps_", strlen("mps_")) == 0 && strcmp(name + length - 3, "_at") == 0)
        name[length - 3] = '\0';
    return name;
}

const char *origin_name(enum origin origin)
{
    static const char *const names[] = {[ORIGIN_USER] = "user",
                                        [ORIGIN_MPI] = "MPI",
                                        [ORIGIN_BOOST] = "Boost",
                                        [ORIGIN_RUNTIME] = "runtime",
                                        [ORIGIN_MPISLICE] = "mpislice"};
    return names[origin];
}
