/* Why a call is refused. A check that fails fills one in and returns false; until then it is
 * uninitialised and costs nothing. */
#ifndef MPISLICE_SLICE_PROBLEM_H
#define MPISLICE_SLICE_PROBLEM_H

#include <mpislice/tool.h>

#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NEVER_INLINE __attribute__((noinline))
/* For a variable that other files read on every call. */
#define INTERNAL extern __attribute__((visibility("hidden")))

typedef struct {
    size_t length;
    char chars[1024];
} text;

typedef struct {
    mps_kind kind;
    int error_class;
    bool has_picture;
    mps_picture picture;
    text text;
} problem;

/* Appends to a text, and cuts what does not fit. */
COLD void say(text *t, const char *format, ...) MPS_PRINTF(2, 3);

/* "1 row", "2 rows". */
COLD void say_count(text *t, size_t count, const char *singular);

/* Starts a problem, and returns its empty text. */
COLD text *begin_problem(problem *p, mps_kind kind, int error_class);

/* Says, ahead of the text, which of a call's arguments has the problem. */
COLD void prefix_problem(problem *p, const char *format, ...) MPS_PRINTF(2, 3);

COLD void describe_mpi_error(problem *p, int error);

/* A whole problem in one step. Its value is false. */
#define REFUSE(p, kind, error_class, ...)                                                          \
    (say(begin_problem(p, kind, error_class), __VA_ARGS__), false)

/* Turns the result of an MPI call into that of a check. */
ALWAYS_INLINE bool mpi_ok(problem *p, int error)
{
    if (LIKELY(error == MPI_SUCCESS))
        return true;
    describe_mpi_error(p, error);
    return false;
}

#endif
