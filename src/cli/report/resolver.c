#include "cli/report/resolver.h"

#include "cli/logs/log_file.h"
#include "cli/report/source.h"
#include "symbols/symbols.h"
#include "symbols/tail_calls.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A file as it was during the run. */
struct binary {
    const char *path, *build_id;
    int64_t modified_ns;
    Dwfl *session;
    Dwfl_Module *module; /* NULL unless the file is still the same */
};

/* An address, and its frames: more than one if calls were inlined there. */
struct location {
    const struct binary *binary; /* or NULL */
    uint64_t address;
    int64_t skipped;
    struct frame *frames;
    size_t frame_count;
};

/* A call, and the jumps that took it to the function of the next frame in. */
struct call {
    const struct location *caller;
    const char *callee;
    Dwarf_Addr jumps[MAX_TAIL_CALLS];
    size_t jump_count;
};

struct known_stack {
    const struct location **locations;
    size_t count;
    const struct stack *stack;
};

/* ---- Binaries ---- */

static bool has_build_id(Dwfl_Module *module, const char *expected)
{
    const unsigned char *bits;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bits, &address);
    if (length <= 0 || strlen(expected) != 2 * (size_t)length)
        return false;
    for (size_t i = 0; i < (size_t)length; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bits[i]);
        if (strncasecmp(digits, expected + 2 * i, 2) != 0)
            return false;
    }
    return true;
}

/* Returns why the file cannot speak for the run, or NULL. */
static const char *open_binary(struct binary *binary)
{
    int64_t modified_ns;
    Dwfl_Module *module;
    char *path = find_file(binary->path, &modified_ns);
    if (!path)
        return "is missing";
    binary->session = symbols_open_file(path, &module);
    free(path);
    if (!binary->session)
        return "cannot be read as a binary";
    if (binary->build_id[0] ? !has_build_id(module, binary->build_id)
                            : modified_ns != binary->modified_ns)
        return "has been rebuilt since the run";
    binary->module = module;
    return NULL;
}

static int compare_binaries(const void *left, const void *right)
{
    const struct binary *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    if (order == 0)
        order = strcmp(a->build_id, b->build_id);
    return order != 0 || a->build_id[0] ? order : COMPARE(a->modified_ns, b->modified_ns);
}

static const struct binary *find_binary(struct resolver *resolver, const json_t *module)
{
    struct binary key = {.path = string_field(module, "path", NULL),
                         .build_id = string_field(module, "build_id", ""),
                         .modified_ns = integer_field(module, "modified_ns")};
    if (!key.path)
        return NULL;
    struct binary **known = tfind(&key, &resolver->binaries, compare_binaries);
    if (known)
        return *known;
    struct binary *binary = allocated(malloc(sizeof *binary));
    *binary = key;
    binary->path = pool_string(&resolver->report->pool, key.path);
    binary->build_id = pool_string(&resolver->pool, key.build_id);
    allocated(tsearch(binary, &resolver->binaries, compare_binaries));
    const char *obstacle = open_binary(binary);
    if (obstacle && origin_of_module(binary->path) == ORIGIN_USER)
        report_add_note(resolver->report, "%s %s, so its frames show only addresses", binary->path,
                        obstacle);
    return binary;
}

static void close_binary(void *binary)
{
    dwfl_end(((struct binary *)binary)->session);
    free(binary);
}

/* ---- Addresses ---- */

static void look_up(struct pool *pool, struct location *location)
{
    const struct binary *binary = location->binary;
    struct source_frame *found = NULL;
    size_t count =
        binary && binary->module ? symbols_resolve(binary->module, location->address, &found) : 0;
    location->frame_count = count > 0 ? count : 1;
    location->frames = pool_zeroed(pool, location->frame_count, sizeof *location->frames);
    for (size_t i = 0; i < location->frame_count; i++) {
        struct frame *frame = &location->frames[i];
        frame->address = location->address;
        if (binary) {
            frame->module = binary->path;
            frame->built_ns = binary->modified_ns;
            frame->origin = origin_of_module(binary->path);
        }
        if (i < count) {
            frame->function = pool_string(pool, found[i].function);
            frame->file = pool_string(pool, found[i].file);
            frame->path = pool_string(pool, found[i].path);
            frame->line = found[i].line;
            frame->is_inlined = found[i].is_inlined;
            frame->origin = found[i].origin;
        }
    }
    location->frames[0].skipped = location->skipped;
    symbols_free_frames(found, count);
}

static int compare_locations(const void *left, const void *right)
{
    const struct location *a = left, *b = right;
    int order = COMPARE((uintptr_t)a->binary, (uintptr_t)b->binary);
    if (order == 0)
        order = COMPARE(a->address, b->address);
    return order != 0 ? order : COMPARE(a->skipped, b->skipped);
}

static const struct location *find_location(struct resolver *resolver, struct location key)
{
    struct location **known = tfind(&key, &resolver->locations, compare_locations);
    if (known)
        return *known;
    struct location *location = pool_zeroed(&resolver->pool, 1, sizeof *location);
    *location = key;
    look_up(&resolver->report->pool, location);
    allocated(tsearch(location, &resolver->locations, compare_locations));
    return location;
}

static const struct location *logged_location(struct resolver *resolver, const json_t *modules,
                                              const json_t *frame)
{
    int index = count_field(frame, "module", -1);
    struct location key = {.address = hex_field(frame, "address"),
                           .skipped = count_field(frame, "skipped", 0)};
    if (index >= 0)
        key.binary = find_binary(resolver, json_array_get(modules, (size_t)index));
    return find_location(resolver, key);
}

/* ---- Tail calls ---- */

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = COMPARE((uintptr_t)a->caller, (uintptr_t)b->caller);
    return order != 0 ? order : COMPARE((uintptr_t)a->callee, (uintptr_t)b->callee);
}

static const struct call *find_call(struct resolver *resolver, const struct location *caller,
                                    const struct location *callee)
{
    struct call key = {.caller = caller,
                       .callee = callee->frames[callee->frame_count - 1].function};
    struct call **known = tfind(&key, &resolver->calls, compare_calls);
    if (known)
        return *known;
    struct call *call = pool_zeroed(&resolver->pool, 1, sizeof *call);
    *call = key;
    const struct binary *binary = caller->binary;
    if (key.callee && binary && binary->module && caller->skipped == 0 &&
        origin_of_module(binary->path) == ORIGIN_USER)
        call->jump_count =
            symbols_tail_calls(binary->module, caller->address, key.callee, call->jumps);
    allocated(tsearch(call, &resolver->calls, compare_calls));
    return call;
}

static void add_with_tail_calls(struct resolver *resolver, struct known_stack *stack,
                                const struct location *caller)
{
    const struct call *call =
        stack->count > 0 ? find_call(resolver, caller, stack->locations[stack->count - 1]) : NULL;
    for (size_t i = 0; call && i < call->jump_count; i++) {
        struct location jump = {.binary = caller->binary, .address = call->jumps[i]};
        APPEND(stack->locations, stack->count, find_location(resolver, jump));
    }
    APPEND(stack->locations, stack->count, caller);
}

/* ---- Stacks ---- */

/* _start lies in the program, and has no name once that is stripped or gone. */
static void disown_entry_point(struct stack *stack)
{
    if (stack->count < 2)
        return;
    struct frame *last = &stack->frames[stack->count - 1];
    if (!last->function && last[-1].origin == ORIGIN_RUNTIME)
        last->origin = ORIGIN_RUNTIME;
}

static const struct stack *build_stack(struct report *report, const struct known_stack *known)
{
    struct stack *stack = pool_zeroed(&report->pool, 1, sizeof *stack);
    for (size_t i = 0; i < known->count; i++)
        stack->count += known->locations[i]->frame_count;
    stack->frames = pool_zeroed(&report->pool, stack->count, sizeof *stack->frames);
    struct frame *next = stack->frames;
    for (size_t i = 0; i < known->count; i++) {
        const struct location *location = known->locations[i];
        memcpy(next, location->frames, location->frame_count * sizeof *next);
        next += location->frame_count;
    }
    disown_entry_point(stack);

    next = stack->frames;
    for (size_t i = 0; i < known->count; next += known->locations[i++]->frame_count) {
        const struct binary *binary = known->locations[i]->binary;
        bool is_stub = i == 0 && !next->function; /* as the linker makes for a library call */
        if (binary && binary->module && next->origin == ORIGIN_USER && !next->file && !is_stub)
            report_add_note(report,
                            "%s has no line numbers; building it with -g, and not "
                            "stripping it, would show more",
                            binary->path);
    }
    return stack;
}

static int compare_known_stacks(const void *left, const void *right)
{
    const struct known_stack *a = left, *b = right;
    int order = COMPARE(a->count, b->count);
    return order != 0 ? order : memcmp(a->locations, b->locations, a->count * sizeof *a->locations);
}

const struct stack *resolve_stack(struct resolver *resolver, const json_t *record)
{
    const json_t *frames = json_object_get(record, "frames");
    const json_t *modules = json_object_get(record, "modules");
    struct known_stack key = {.locations = grown(NULL, 0, sizeof *key.locations)};
    for (size_t i = 0; i < json_array_size(frames); i++)
        add_with_tail_calls(resolver, &key,
                            logged_location(resolver, modules, json_array_get(frames, i)));
    struct known_stack **found = tfind(&key, &resolver->stacks, compare_known_stacks);
    if (found) {
        free(key.locations);
        return (*found)->stack;
    }
    struct known_stack *known = pool_zeroed(&resolver->pool, 1, sizeof *known);
    *known = key;
    pool_adopt(&resolver->pool, known->locations);
    known->stack = build_stack(resolver->report, known);
    allocated(tsearch(known, &resolver->stacks, compare_known_stacks));
    return known->stack;
}

void resolver_free(struct resolver *resolver)
{
    tdestroy(resolver->binaries, close_binary);
    free_tree(resolver->locations);
    free_tree(resolver->calls);
    free_tree(resolver->stacks);
    pool_free(&resolver->pool);
}
