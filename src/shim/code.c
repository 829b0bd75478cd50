#include "shim/code.h"

#include "shim/large_stack.h"
#include "shim/memory.h"
#include "symbols/tail_calls.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <string.h>

enum { NEAR_FRAMES = 16, FAR_FRAMES = 256 };

static struct map codes;

static enum route route_of(const struct source_frame *frame)
{
    static const char *const archive_words[] = {"packed_", "archive", "serialized"};
    if (frame->origin != ORIGIN_BOOST)
        return DIRECTLY;
    for (size_t i = 0; frame->function && i < LENGTH(archive_words); i++)
        if (strstr(frame->function, archive_words[i]))
            return THROUGH_ARCHIVE;
    return THROUGH_BOOST;
}

static void resolve(void *unresolved)
{
    struct code *code = unresolved;
    static const struct source_frame unreadable = {.origin = ORIGIN_USER};
    Dwfl_Module *module = binary_module(code->binary);
    struct source_frame *frames = NULL;
    if (module)
        code->frame_count =
            symbols_resolve(module, code->address - 1 - code->binary->bias, &frames);
    code->frames = frames;
    if (code->frame_count == 0 && code->binary->origin == ORIGIN_USER)
        code->user_frame = &unreadable;
    for (size_t i = 0; frames && i < code->frame_count && !code->user_frame; i++) {
        enum route route = route_of(&frames[i]);
        code->route = route > code->route ? route : code->route;
        if (frames[i].origin == ORIGIN_USER)
            code->user_frame = &frames[i];
    }
}

/* Drops what was known of addresses whose binary has been unloaded. */
static void forget_unloaded(void)
{
    struct map kept = {0};
    binaries();
    for (size_t i = 0; i < codes.capacity; i++) {
        struct code *code = codes.entries[i].value;
        if (code && (!code->binary || code->binary->is_loaded))
            map_put(&kept, code->address, code);
    }
    map_clear(&codes);
    codes = kept;
}

struct code *code_at(uintptr_t return_address)
{
    static uintptr_t known_unloads;
    if (known_unloads != unload_count) {
        known_unloads = unload_count;
        forget_unloaded();
    }
    struct code *code = map_get(&codes, return_address);
    if (!code) {
        code = allocate(1, sizeof *code);
        code->address = return_address;
        code->binary = binary_at(return_address);
        enum origin origin = code->binary ? code->binary->origin : ORIGIN_RUNTIME;
        if (origin == ORIGIN_USER || origin == ORIGIN_BOOST)
            run_on_large_stack(resolve, code);
        map_put(&codes, return_address, code);
    }
    return code;
}

static const struct site *site_of(struct code *code, enum route route)
{
    static unsigned site_count;
    if (code->sites[route])
        return code->sites[route];
    struct site *site = code->sites[route] = allocate(1, sizeof *site);
    const struct source_frame *frame = code->user_frame ? code->user_frame : code->frames;
    site->index = site_count++;
    site->through_boost = route != DIRECTLY;
    site->through_archive = route == THROUGH_ARCHIVE;
    if (frame) {
        site->file = frame->file;
        site->line = frame->line;
        site->function = frame->function;
    }
    if (code->binary) {
        site->module = code->binary->path;
        site->offset = code->address - code->binary->bias;
    }
    return site;
}

const struct site *site_at(uintptr_t return_address)
{
    struct code *code = code_at(return_address);
    return site_of(code, code->route);
}

static const struct site *search_stack(uintptr_t return_address, int depth)
{
    void *addresses[FAR_FRAMES];
    int count = unw_backtrace(addresses, depth), i = 0;
    while (i < count && (uintptr_t)addresses[i] != return_address)
        i++;
    for (enum route route = DIRECTLY; i < count && addresses[i]; i++) {
        struct code *code = code_at((uintptr_t)addresses[i]);
        route = code->route > route ? code->route : route;
        if (code->user_frame)
            return site_of(code, route);
    }
    return NULL;
}

const struct site *site_above(uintptr_t return_address)
{
    static struct code nowhere;
    struct code *code = code_at(return_address);
    if (code->user_frame)
        return site_of(code, code->route);
    const struct site *site = search_stack(return_address, NEAR_FRAMES);
    site = site ? site : search_stack(return_address, FAR_FRAMES);
    return site ? site : site_of(&nowhere, DIRECTLY);
}

/* A function that ends in an MPI call may jump to it, and then leaves no return address. */
static struct code *jump_to(struct code *code, const char *callee)
{
    uintptr_t key = (uintptr_t)callee;
    struct code *source = map_get(&code->jumps, key);
    if (!source) {
        Dwarf_Addr jumps[MAX_TAIL_CALLS];
        const struct binary *binary = code->binary;
        bool has_jumped =
            code->frame_count > 0 &&
            symbols_tail_calls(binary->module, code->address - 1 - binary->bias, callee, jumps) > 0;
        source = has_jumped ? code_at(jumps[0] + 1 + binary->bias) : code;
        map_put(&code->jumps, key, source);
    }
    return source;
}

const struct site *call_site(struct call *call)
{
    if (call->site)
        return call->site;
    struct code *code = jump_to(code_at(call->caller), call->kind->name);
    call->site = code->user_frame ? site_of(code, code->route) : site_above(call->caller);
    return call->site;
}
