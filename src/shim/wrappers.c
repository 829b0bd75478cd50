/* A wrapper for each row of calls.def. */
#include "shim/intercept.h"
#include "shim/roles.h"

/* mpi.h writes many of these pointers as arrays. */
#if !defined(__clang__) && __GNUC__ >= 11
#pragma GCC diagnostic ignored "-Warray-parameter"
#endif

#define PARAMETER(type, name, description) type name
#define ARGUMENT(type, name, description) name
#define DESCRIPTION(type, name, description) description;
#define COMMA() ,
#define NOTHING()

/* EACH(f, separator, roles...) applies `f` to each of up to 12 roles. */
#define EACH_1(f, s, role) f role
#define EACH_2(f, s, role, ...) f role s() EACH_1(f, s, __VA_ARGS__)
#define EACH_3(f, s, role, ...) f role s() EACH_2(f, s, __VA_ARGS__)
#define EACH_4(f, s, role, ...) f role s() EACH_3(f, s, __VA_ARGS__)
#define EACH_5(f, s, role, ...) f role s() EACH_4(f, s, __VA_ARGS__)
#define EACH_6(f, s, role, ...) f role s() EACH_5(f, s, __VA_ARGS__)
#define EACH_7(f, s, role, ...) f role s() EACH_6(f, s, __VA_ARGS__)
#define EACH_8(f, s, role, ...) f role s() EACH_7(f, s, __VA_ARGS__)
#define EACH_9(f, s, role, ...) f role s() EACH_8(f, s, __VA_ARGS__)
#define EACH_10(f, s, role, ...) f role s() EACH_9(f, s, __VA_ARGS__)
#define EACH_11(f, s, role, ...) f role s() EACH_10(f, s, __VA_ARGS__)
#define EACH_12(f, s, role, ...) f role s() EACH_11(f, s, __VA_ARGS__)
#define EACH_OF(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, n, ...) EACH_##n
#define EACH(f, s, ...)                                                                            \
    EACH_OF(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(f, s, __VA_ARGS__)

#define CALL(name, operation, traits, ...)                                                         \
    EXPORT int MPI_##name(EACH(PARAMETER, COMMA, __VA_ARGS__))                                     \
    {                                                                                              \
        DECLARE_CALL(MPI_##name, operation, traits);                                               \
        EACH(DESCRIPTION, NOTHING, __VA_ARGS__)                                                    \
        call_begin(&call);                                                                         \
        return call_end(&call, NEXT(MPI_##name)(EACH(ARGUMENT, COMMA, __VA_ARGS__)));              \
    }

#include "shim/calls.def"
