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
    const call_header *completer; /* the wait or test, while it completes this call's request */
    problem problem;
} call;

/* Begins a call that has no communicator. */
static inline bool enter_call(call *c, mps_site site, const char *name)
{
    library_call_depth++;
    c->header.site = site;
    c->header.name = name;
    c->header.has = 0;
    c->held.memory.newest = NULL;
    c->held.type_count = 0;
    c->completer = NULL;
    return check_running(&c->problem);
}

static inline bool begin_call(call *c, mps_site site, const char *name, MPI_Comm comm)
{
    return enter_call(c, site, name) && (c->comm = find_communicator(comm, &c->problem));
}

static inline void return_types(holdings *held)
{
    while (held->type_count > 0)
        return_type(held->types[--held->type_count]);
}

static inline void release_holdings(holdings *held)
{
    return_types(held);
    if (held->memory.newest)
        scratch_release(&held->memory);
}

/* Logs the call's problem and applies the policy. Returns the problem's error class. */
COLD int report_problem(const call *c);

COLD void warn_of_problem(const call *c);

static inline int end_call(call *c, bool succeeded)
{
    release_holdings(&c->held);
    library_call_depth--;
    return succeeded ? MPI_SUCCESS : report_problem(c);
}

static inline bool check(call *c, const mps_slice *s, purpose use, layout *l)
{
    return check_slice(s, use, l, &c->held.memory, &c->problem);
}

/* As check, for a call with several slices: a problem names the argument. */
bool check_argument(call *c, const char *argument, const mps_slice *s, purpose use, layout *l);

static inline void *take(call *c, size_t count, size_t size)
{
    return scratch_take(&c->held.memory, count, size, &c->problem);
}

static inline bool posted(call *c, int error)
{
    return mpi_ok(&c->problem, error);
}

#endif
