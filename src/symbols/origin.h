/* The one rule for whose code a frame is. */
#ifndef MPISLICE_SYMBOLS_ORIGIN_H
#define MPISLICE_SYMBOLS_ORIGIN_H

#include <stdbool.h>

enum origin {
    ORIGIN_USER, /* the program, and any library that is none of the below */
    ORIGIN_MPI,
    ORIGIN_BOOST,
    ORIGIN_RUNTIME, /* the C, C++ and Fortran runtimes, and the system's headers */
    ORIGIN_MPISLICE
};

/* Judges by a binary's file name alone. The user's binary may still hold others' functions. */
enum origin origin_of_module(const char *path);

/* `function` is demangled and qualified; `source` is a full path. Either may be NULL. */
enum origin origin_of_frame(const char *module_path, const char *function, const char *source);

/* Whether a function is named as what a macro such as mps_irecv expands to. */
bool is_private_function(const char *function);

#endif
