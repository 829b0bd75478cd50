/* What every public header needs: MPI, and the marks of the library's interface. */
#ifndef MPISLICE_DETAIL_API_H
#define MPISLICE_DETAIL_API_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __has_include("mpislice_built_for.h") /* an installed copy has it */
#include "mpislice_built_for.h"
#endif

/* The casts are for programs that build with -Wold-style-cast. */
#ifdef __cplusplus
#define MPS_API extern "C" __attribute__((visibility("default")))
#define MPS_CAST_(type, value) (static_cast<type>(value))
#define MPS_ADDRESS_(pointer) (const_cast<const void *>(MPS_CAST_(const volatile void *, pointer)))
#else
#define MPS_API extern __attribute__((visibility("default")))
#define MPS_CAST_(type, value) ((type)(value))
#define MPS_ADDRESS_(pointer) ((const void *)(pointer))
#endif

#define MPS_INLINE static inline __attribute__((always_inline, unused))

/* gcc would take a pointer to const for a read, and warn of a receive into a fresh array. */
#if __GNUC__ >= 11 && !defined(__clang__)
#define MPS_DOES_NOT_READ_(argument) __attribute__((access(none, argument)))
#else
#define MPS_DOES_NOT_READ_(argument)
#endif

#define MPS_PRINTF(text, first) __attribute__((format(printf, text, first)))

#endif
