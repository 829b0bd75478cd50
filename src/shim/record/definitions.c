#include "shim/record/definitions.h"

#include "shim/code.h"
#include "shim/memory.h"
#include "shim/record/stream.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHE_BITS = 10 };

/* What has been defined lately. Forgetting costs only a second definition, and memory is fixed. */
struct cache {
    struct definition {
        uint64_t key[2];
        uint32_t number;
    } pairs[1 << CACHE_BITS][2];
    uint32_t defined;
};

/* Finds a key, whose first word is never 0, or else gives it the next number. */
static inline bool is_new(struct cache *cache, uint64_t first, uint64_t second, uint32_t *number)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    struct definition *pair =
        cache->pairs[(first + second * 31) * golden_ratio >> (64 - CACHE_BITS)];
    for (int i = 0; i < 2; i++) {
        if (pair[i].key[0] == first && pair[i].key[1] == second) {
            *number = pair[i].number;
            return false;
        }
    }
    *number = cache->defined++;
    pair[1] = pair[0];
    pair[0] = (struct definition){{first, second}, *number};
    return true;
}

static __attribute__((noinline)) void define_site(const struct call *call, const struct site *site)
{
    static const enum action actions[] = {[OP_SEND] = ACTION_SEND,
                                          [OP_RECV] = ACTION_RECEIVE,
                                          [OP_SENDRECV] = ACTION_SENDRECV,
                                          [OP_PROBE] = ACTION_PROBE,
                                          [OP_BARRIER] = ACTION_BARRIER,
                                          [OP_BCAST] = ACTION_BCAST,
                                          [OP_GATHER] = ACTION_GATHER,
                                          [OP_SCATTER] = ACTION_SCATTER,
                                          [OP_ALLGATHER] = ACTION_ALLGATHER,
                                          [OP_ALLTOALL] = ACTION_ALLTOALL,
                                          [OP_REDUCE] = ACTION_REDUCE,
                                          [OP_ALLREDUCE] = ACTION_ALLREDUCE,
                                          [OP_REDUCE_SCATTER] = ACTION_REDUCE_SCATTER,
                                          [OP_SCAN] = ACTION_SCAN,
                                          [OP_EXSCAN] = ACTION_EXSCAN,
                                          [OP_NEIGHBOR_ALLGATHER] = ACTION_NEIGHBOR_ALLGATHER,
                                          [OP_NEIGHBOR_ALLTOALL] = ACTION_NEIGHBOR_ALLTOALL,
                                          [OP_COMM_MAKE] = ACTION_MAKE_COMM,
                                          [OP_COMM_FREE] = ACTION_WAIT,
                                          [OP_COMPLETE] = ACTION_WAIT,
                                          [OP_FINALIZE] = ACTION_FINALIZE};
    unsigned traits = (call_has(call, BUFFERED) ? SITE_BUFFERED : 0) |
                      (call_has(call, SYNCHRONOUS) ? SITE_SYNCHRONOUS : 0) |
                      (call_has(call, MATCHED) ? SITE_MATCHED : 0) |
                      (site->through_archive ? SITE_ARCHIVE : 0) |
                      (call->from_library    ? SITE_LIBRARY
                       : site->through_boost ? SITE_BOOST
                                             : 0);
    char address[NAME_MAX + 32];
    snprintf(address, sizeof address, "%s+0x%" PRIxPTR, site->module ? basename(site->module) : "",
             site->offset);
    stream_put_with_texts(
        RECORD_SITE,
        (uint64_t[]){site->file ? (uint64_t)site->line : 0, actions[call->kind->operation], traits},
        (const char *[]){call->kind->name, site->file ? site->file : address, site->function});
}

/* A return address in the program's own code settles the site, with no look at the stack. */
static struct direct_call {
    uintptr_t caller;
    const struct call_kind *kind;
    const struct site *site;
    uint32_t number, unload_count;
} direct_calls[1 << CACHE_BITS];

static __attribute__((noinline)) uint32_t look_up_site(struct call *call,
                                                       struct direct_call *direct)
{
    static struct cache sites;
    const struct site *site = call_site(call);
    uint32_t number;
    if (is_new(&sites, (uintptr_t)site, (uintptr_t)call->kind, &number))
        define_site(call, site);
    if (!call->from_library && !site->through_boost && code_at(call->caller)->user_frame)
        *direct = (struct direct_call){call->caller, call->kind, site, number, unload_count};
    return number;
}

uint32_t site_number(struct call *call)
{
    struct direct_call *direct = &direct_calls[call->caller / 4 % LENGTH(direct_calls)];
    if (direct->caller != call->caller || direct->kind != call->kind ||
        direct->unload_count != unload_count)
        return look_up_site(call, direct);
    call->site = direct->site;
    return direct->number;
}

static void put_elements(const struct basic_type *basic, int64_t count, bool is_archive)
{
    static const enum element_class classes[] = {
        [BASIC_BYTE] = ELEMENT_BYTE,           [BASIC_PACKED] = ELEMENT_PACKED,
        [BASIC_CHARACTER] = ELEMENT_CHARACTER, [BASIC_SIGNED] = ELEMENT_SIGNED,
        [BASIC_UNSIGNED] = ELEMENT_UNSIGNED,   [BASIC_BOOLEAN] = ELEMENT_BOOLEAN,
        [BASIC_REAL] = ELEMENT_REAL,           [BASIC_COMPLEX] = ELEMENT_COMPLEX,
        [BASIC_OTHER] = ELEMENT_OTHER};
    if (count > 0 && basic->size > 0)
        stream_put_with_texts(RECORD_ELEMENTS,
                              (uint64_t[]){is_archive ? ELEMENT_ARCHIVE : classes[basic->class],
                                           (uint64_t)basic->size, (uint64_t)count},
                              (const char *[MOST_TEXTS]){basic->name});
}

/* Boost.MPI maps no C++ type to MPI_BYTE or MPI_PACKED: it uses them for archives alone. */
static bool carries_archive(const struct call *call, const struct datatype *type)
{
    return type->uniform->class <= BASIC_PACKED && type->is_predefined &&
           call->site->through_boost && !call->from_library;
}

static __attribute__((noinline)) uint32_t look_up_type(const struct call *call,
                                                       const struct datatype *type)
{
    enum { UNIFORM, ARCHIVE, MIXED };
    static struct cache types;
    uint32_t number;
    if (type->uniform) {
        bool is_archive = carries_archive(call, type);
        if (!is_new(&types, (uintptr_t)type->uniform, is_archive ? ARCHIVE : UNIFORM, &number))
            return number;
        put_elements(type->uniform, 1, is_archive);
    } else {
        if (!is_new(&types, type->serial + 1, MIXED, &number))
            return number;
        for (size_t i = 0; type->signature && i < type->signature_length; i++)
            put_elements(type->signature[i].basic, type->signature[i].count, false);
    }
    PUT(RECORD_TYPE, 0);
    return number;
}

uint32_t type_number(const struct call *call, const struct datatype *type)
{
    static uint64_t last_serial = UINT64_MAX;
    static uint32_t last_number;
    if (call->site->through_boost)
        return look_up_type(call, type);
    if (type->serial != last_serial) {
        last_number = look_up_type(call, type);
        last_serial = type->serial;
    }
    return last_number;
}

struct members {
    int count;
    int *world_ranks;
};

/* Fails for a group that reaches outside this job. The caller frees `world_ranks` either way. */
static bool find_members(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm comm,
                         struct members *members)
{
    MPI_Group group, world;
    get_group(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(group, &members->count);
    int *ranks = members->world_ranks = calloc(2 * (size_t)members->count, sizeof(int));
    bool is_known = ranks != NULL;
    for (int i = 0; is_known && i < members->count; i++)
        ranks[i] = ranks[members->count + i] = i;
    if (is_known && group != world)
        PMPI_Group_translate_ranks(group, members->count, ranks + members->count, world, ranks);
    for (int i = 0; is_known && i < members->count; i++)
        is_known = ranks[i] != MPI_UNDEFINED;
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
    return is_known;
}

/* As the longest rising progressions, so every rank writes a group in the same way. */
static void put_members(const struct members *members, bool is_remote)
{
    const int *ranks = members->world_ranks;
    for (int first = 0, end; first < members->count; first = end) {
        end = first + 1;
        int step = end < members->count ? ranks[end] - ranks[first] : 0;
        while (step > 0 && end < members->count && ranks[end] - ranks[end - 1] == step)
            end++;
        PUT(RECORD_MEMBERS, is_remote, (uint64_t)ranks[first], step > 0 ? (uint64_t)step : 1,
            (uint64_t)(end - first));
    }
}

static void define_comm(struct communicator *comm, MPI_Comm same_members, enum comm_origin origin,
                        uint32_t parent)
{
    static uintptr_t defined;
    struct members local = {0}, remote = {0};
    if (origin != ORIGIN_UNSEEN && find_members(PMPI_Comm_group, same_members, &local) &&
        (!comm->is_inter || find_members(PMPI_Comm_remote_group, same_members, &remote))) {
        put_members(&local, false);
        put_members(&remote, true);
    } else {
        origin = ORIGIN_UNSEEN;
    }
    free(local.world_ranks);
    free(remote.world_ranks);
    PUT(RECORD_COMM, origin, parent, (uint64_t)comm->rank);
    comm->notes = (void *)++defined;
}

void define_found_comm(struct communicator *comm)
{
    define_comm(comm, comm->handle,
                comm->handle == MPI_COMM_WORLD  ? ORIGIN_WORLD
                : comm->handle == MPI_COMM_SELF ? ORIGIN_SELF
                                                : ORIGIN_UNSEEN,
                0);
}

void define_made_comm(const struct call *call)
{
    struct communicator *made = call->made;
    enum comm_origin origin = ORIGIN_PARENT;
    if (made->is_inter && !call->comm->is_inter)
        origin = ORIGIN_BRIDGE;
    else if (call->from_library) /* the library makes no other communicator */
        origin = ORIGIN_HALO;
    /* MPI cannot be asked about the result of MPI_Comm_idup yet. */
    define_comm(made, call_has(call, NONBLOCKING) ? call->comm->handle : made->handle, origin,
                comm_number(call->comm));
}
