/* The frames of this thread's stack, and where their variables are. */
#ifndef MPISLICE_SHIM_OBJECTS_FRAME_H
#define MPISLICE_SHIM_OBJECTS_FRAME_H

#include "shim/objects/variable.h"

enum { X86_STACK_POINTER = 7 }; /* as DWARF numbers it */

/* A saved return address. While it is unchanged, the frame that saved it is taken to be alive. */
struct return_mark {
    const uintptr_t *slot; /* or NULL */
    uintptr_t address;
};

struct frame {
    struct code *code;
    uintptr_t start, end; /* the stack pointer, and that of its caller */
    struct return_mark mark;
    void *registers;
};

/* Visits frames outward, from the one that `return_address` is in, while `visit` returns true. */
void visit_frames(uintptr_t return_address, bool (*visit)(void *, const struct frame *),
                  void *context);

struct stack_bounds {
    uintptr_t start, end;
};

const struct stack_bounds *this_stack(void);

/* Whether makecontext started this stack. It may lie in the thread's, above live frames. */
bool is_on_fibre(void);

struct location {
    enum { NOWHERE, IN_MEMORY, AS_VALUE } kind;
    uintptr_t word;   /* the address or the value */
    bool is_indirect; /* it is reached through a pointer, perhaps inside another object */
    bool moves;       /* it is elsewhere in other parts of the function */
};

struct location locate_variable(const struct frame *frame, const struct variable *variable);

/* The variable's type, with a variable-length array's present bounds. */
struct declared_type type_in_frame(const struct frame *frame, const struct variable *variable);

/* Reads a register, if calls preserve it. */
bool frame_register(const struct frame *frame, unsigned number, uintptr_t *value);

#endif
