/* One call of the library, from its first check to its result. Every public function reads
 *
 *     call c;
 *     return end_call(&c, begin_call(&c, ...) && check && plan && post && complete);
 *
 * A step that fails describes its problem in the call, and end_call reports it. */
#ifndef MPISLICE_COMM_CALL_H
#define MPISLICE_COMM_CALL_H

#include "comm/communicator.h"
#include "comm/runtime.h"
#include "comm/type_cache.h"
#include "log/mpi_errors.h"
#include "slice/check.h"

typedef struct {
    int rank, tag;
} endpoint;

enum { HAS_DEST = 1, HAS_SOURCE = 2, HAS_ROOT = 4 };

/* What a message says of the call, ahead of the problem. */
typedef struct {
    mps_site site;
    const char *name;
    unsigned has;
    int root;
    endpoint dest, source;
} call_header;

/* What a call holds until it ends, or a request until it completes. */
typedef struct {
    scratch memory;
    int type_count;
    cached_type *types[4]; /* the most is a halo's: two sends and two receives */
} holdings;

typedef struct {
    call_header header;
    communicator *comm;
    holdings held;
    problem problem;
    char area[2048];
} call;

ALWAYS_INLINE void hold_nothing(call *c)
{
    scratch_use_area(&c->held.memory, c->area, sizeof c->area);
    c->held.memory.newest = NULL;
    c->held.type_count = 0;
}

ALWAYS_INLINE void start_header(call_header *header, mps_site site, const char *name)
{
    header->site = site;
    header->name = name;
    header->has = 0;
}

/* Begins a call that has no communicator. */
ALWAYS_INLINE bool enter_call(call *c, mps_site site, const char *name)
{
    library_call_depth++;
    start_header(&c->header, site, name);
    hold_nothing(c);
    return check_running(&c->problem);
}

ALWAYS_INLINE bool begin_call(call *c, mps_site site, const char *name, MPI_Comm comm)
{
    return enter_call(c, site, name) && (c->comm = find_communicator(comm, &c->problem));
}

ALWAYS_INLINE bool holds_nothing(const holdings *held)
{
    return held->type_count == 0 && !held->memory.newest;
}

ALWAYS_INLINE void return_types(holdings *held)
{
    while (UNLIKELY(held->type_count > 0))
        return_type(held->types[--held->type_count]);
}

ALWAYS_INLINE void release_holdings(holdings *held)
{
    return_types(held);
    if (UNLIKELY(held->memory.newest))
        scratch_release(&held->memory);
}

ALWAYS_INLINE void move_types(holdings *from, holdings *to)
{
    while (UNLIKELY(from->type_count > 0))
        to->types[to->type_count++] = from->types[--from->type_count];
}

/* `to` holds nothing before, and `from` holds nothing after. */
ALWAYS_INLINE void move_holdings(holdings *from, holdings *to)
{
    move_types(from, to);
    to->memory.newest = from->memory.newest;
    from->memory.newest = NULL;
}

/* Logs the call's problem and applies the policy. Returns the problem's error class. `completer`
 * is the wait or test that found it, or NULL. */
COLD int report_problem(const call *c, const call_header *completer);

COLD void warn_of_problem(const call *c);

/* This thread's calls so far, less those that only posted a request. */
INTERNAL _Thread_local unsigned finished_steps __attribute__((tls_model("initial-exec")));

/* Ends a call that holds nothing. */
ALWAYS_INLINE void leave_call(void)
{
    library_call_depth--;
}

/* The same, for one that has done more than post a request. */
ALWAYS_INLINE void finish_step(void)
{
    finished_steps++;
    leave_call();
}

ALWAYS_INLINE int end_call(call *c, bool succeeded)
{
    release_holdings(&c->held);
    finish_step();
    return LIKELY(succeeded) ? MPI_SUCCESS : report_problem(c, NULL);
}

ALWAYS_INLINE bool check(call *c, const mps_slice *s, purpose use, layout *l)
{
    return LIKELY(check_slice(s, use, l, &c->held.memory, &c->problem));
}

/* As check, for a call with several slices: a problem names the argument. */
bool check_argument(call *c, const char *argument, const mps_slice *s, purpose use, layout *l);

ALWAYS_INLINE bool check_pointer(call *c, const void *pointer, const char *argument)
{
    return LIKELY(pointer) ||
           REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_ARG, "%s is a null pointer", argument);
}

ALWAYS_INLINE void *take(call *c, size_t count, size_t size)
{
    return scratch_take(&c->held.memory, count, size, &c->problem);
}

ALWAYS_INLINE bool posted(call *c, int error)
{
    return mpi_ok(&c->problem, error);
}

#endif
