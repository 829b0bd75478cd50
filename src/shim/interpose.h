/* What a function needs in order to stand in for another library's. */
#ifndef MPISLICE_SHIM_INTERPOSE_H
#define MPISLICE_SHIM_INTERPOSE_H

#include <dlfcn.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

/* The definition that the program would have reached: MPI's, or that of another profiling tool. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        static void *next_known;                                                                   \
        void *next_function = __atomic_load_n(&next_known, __ATOMIC_RELAXED);                      \
        if (__builtin_expect(!next_function, 0)) {                                                 \
            next_function = dlsym(RTLD_NEXT, #function);                                           \
            __atomic_store_n(&next_known, next_function, __ATOMIC_RELAXED);                        \
        }                                                                                          \
        (__typeof__(&(function)))next_function;                                                    \
    })

#endif
