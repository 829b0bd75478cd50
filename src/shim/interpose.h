/* What a function needs in order to stand in for another library's. */
#ifndef MPISLICE_SHIM_INTERPOSE_H
#define MPISLICE_SHIM_INTERPOSE_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

/* All lie in one section, so that they can be looked up as the shim is loaded. A later dlsym would
 * erase an error that the program is about to ask dlerror for. */
struct next_function {
    const char *name;
    void *address;
};

#define NEXT_FUNCTION(variable, name)                                                              \
    static struct next_function variable                                                           \
        __attribute__((used, section("next_functions"))) = {name, NULL}

/* The definition that the program would have reached: MPI's, or that of another profiling tool. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        NEXT_FUNCTION(next_known, #function);                                                      \
        void *next_address = __atomic_load_n(&next_known.address, __ATOMIC_RELAXED);               \
        if (__builtin_expect(!next_address, 0)) {                                                  \
            next_address = dlsym(RTLD_NEXT, #function);                                            \
            __atomic_store_n(&next_known.address, next_address, __ATOMIC_RELAXED);                 \
        }                                                                                          \
        (__typeof__(&(function)))next_address;                                                     \
    })

#endif
