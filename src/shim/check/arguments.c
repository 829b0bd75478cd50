#include "shim/check/arguments.h"

#include "shim/check/check.h"
#include "shim/code.h"
#include "shim/lifecycle.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* No program's data lies in the first page. */
enum { NULL_PAGE_BYTES = 4096 };

static bool program_handles_errors;

void error_handler_chosen(MPI_Errhandler handler, uintptr_t caller)
{
    program_handles_errors |= handler != MPI_ERRORS_ARE_FATAL && code_at(caller)->user_frame;
}

COLD static bool report(struct call *call, bool is_warning, const char *text)
{
    struct finding finding;
    finding_begin(&finding, call, MPS_KIND_ARGUMENT);
    finding.is_warning = is_warning;
    say(&finding, "%s", text);
    finding_report(&finding);
    return false;
}

bool refuse(struct call *call, const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return report(call, program_handles_errors, text);
}

bool refuse_handle(struct call *call, const char *what, enum handle_state state)
{
    if (state == HANDLE_UNCOMMITTED)
        return refuse(call, "the %s was never committed; call MPI_Type_commit first", what);
    if (state == HANDLE_NULL)
        return refuse(call, "the %s is null: it was never made, or has been freed", what);
    char text[MESSAGE_BYTES];
    snprintf(text, sizeof text, "the %s has been freed", what);
    return report(call, false, text); /* MPI would not notice */
}

void check_outside_mpi(struct call *call)
{
    int is_initialized = 0, is_finalized = 0;
    PMPI_Initialized(&is_initialized);
    PMPI_Finalized(&is_finalized);
    /* A session's communicators need no MPI_Init. */
    if (call->comm_handle == MPI_COMM_WORLD && (!is_initialized || is_finalized))
        report(call, false,
               is_finalized ? "MPI_Finalize has already been called"
                            : "MPI_Init has not been called");
}

static bool check_rank(struct call *call, const char *role, int rank)
{
    const struct communicator *comm = call->comm;
    return (rank >= 0 && rank < comm->peers) ||
           refuse(call, "the %s is %d, but the %s has ranks 0 to %d", role, rank,
                  comm->is_inter ? "remote group" : "communicator", comm->peers - 1);
}

static bool check_tag(struct call *call, int tag)
{
    return (tag >= 0 && tag <= process.largest_tag) ||
           refuse(call, "the tag is %d, but tags run from 0 to %d", tag, process.largest_tag);
}

bool check_destination(struct call *call)
{
    return (call->dest == MPI_PROC_NULL || check_rank(call, "destination", call->dest)) &&
           check_tag(call, call->send_tag);
}

bool check_source(struct call *call)
{
    return (call->source == MPI_PROC_NULL || call->source == MPI_ANY_SOURCE ||
            check_rank(call, "source", call->source)) &&
           (call->receive_tag == MPI_ANY_TAG || check_tag(call, call->receive_tag));
}

bool check_root(struct call *call)
{
    return (call->comm->is_inter && (call->root == MPI_ROOT || call->root == MPI_PROC_NULL)) ||
           check_rank(call, "root", call->root);
}

bool check_topology(struct call *call)
{
    return call->comm->has_topology ||
           refuse(call, "the communicator has no topology, and so no neighbours");
}

bool check_freeable(struct call *call)
{
    return (call->comm_handle != MPI_COMM_WORLD && call->comm_handle != MPI_COMM_SELF) ||
           refuse(call, "a predefined communicator cannot be freed");
}

bool check_message(struct call *call)
{
    return (call->message && *call->message != MPI_MESSAGE_NULL) ||
           refuse(call, "the message is null: no probe matched one, or it has been received");
}

bool check_not_in_place(struct call *call, const struct buffer *buffer)
{
    return buffer->given.address != MPI_IN_PLACE ||
           refuse(call, "MPI_IN_PLACE is not allowed as this rank's %sbuffer",
                  side_prefix(call, buffer));
}

COLD static bool refuse_count(struct call *call, const struct buffer *buffer, int index,
                              int64_t count)
{
    char entry[32] = "";
    if (index >= 0)
        snprintf(entry, sizeof entry, " at index %d", index);
    /* A slip in a subtraction gives a small number; an overflow seldom does. */
    if (count > INT16_MIN)
        return refuse(call, "the %scount%s is %" PRId64, side_prefix(call, buffer), entry, count);
    return refuse(call, "the %scount%s is %" PRId64 ", which is what an int makes of %" PRIu32,
                  side_prefix(call, buffer), entry, count, (uint32_t)count);
}

bool check_count_and_type(struct call *call, const struct buffer *buffer, int index,
                          struct part *part)
{
    if (part->count < 0)
        return refuse_count(call, buffer, index, part->count);
    enum handle_state state;
    const struct buffer_arguments *given = &buffer->given;
    part->type = datatype_find(given->types ? given->types[index] : given->type, &state);
    if (!part->type && part->count == 0) /* which MPICH allows */
        part->type = datatype_find(MPI_BYTE, &state);
    return part->type || refuse_handle(call, "datatype", state);
}

static bool check_array(struct call *call, const struct buffer *buffer, const char *what,
                        const void *array, int length, size_t entry_size)
{
    if (!array)
        return refuse(call, "the array of %s%s is NULL", side_prefix(call, buffer), what);
    return check_array_length(call, buffer, what, array, length, entry_size);
}

bool check_part_arrays(struct call *call, const struct buffer *buffer, int length)
{
    const struct buffer_arguments *given = &buffer->given;
    if (given->form == ONE_COUNT || length == 0)
        return true;
    if (!check_array(call, buffer, "counts", given->counts, length, sizeof(int)))
        return false;
    if (given->form == COUNTS)
        return true;
    return check_array(call, buffer, "displacements", given->displacements, length,
                       given->form == AINT_DISPLACEMENTS ? sizeof(MPI_Aint) : sizeof(int)) &&
           (given->form == ELEMENT_DISPLACEMENTS ||
            check_array(call, buffer, "datatypes", given->types, length, sizeof(MPI_Datatype)));
}

COLD static bool refuse_null(struct call *call, const struct buffer *buffer,
                             const struct part *part)
{
    struct finding finding;
    finding_begin(&finding, call, MPS_KIND_ARGUMENT);
    say(&finding, "the %sbuffer for ", side_prefix(call, buffer));
    say_part(&finding, part);
    if (buffer->given.address)
        say(&finding, " is %p, just past NULL", buffer->given.address);
    else
        say(&finding, " is NULL");
    finding_report(&finding);
    return false;
}

bool check_addresses(struct call *call, const struct buffer *buffer)
{
    if ((uintptr_t)buffer->given.address >= NULL_PAGE_BYTES ||
        buffer->given.address == MPI_IN_PLACE)
        return true;
    /* NULL is also MPI_BOTTOM, from which a datatype or a displacement leads to the data. */
    for (int i = 0; i < buffer->part_count; i++) {
        const struct part *part = &buffer->parts[i];
        bool may_be_absolute =
            part->type->has_addresses || buffer->given.form >= BYTE_DISPLACEMENTS;
        if (!is_empty(part) &&
            (!may_be_absolute || part->address + (uintptr_t)part->type->true_lo < NULL_PAGE_BYTES))
            return refuse_null(call, buffer, part);
    }
    return true;
}

bool check_type_exists(struct call *call, MPI_Datatype type)
{
    enum handle_state state = datatype_state(type);
    return state == HANDLE_VALID || state == HANDLE_UNCOMMITTED ||
           refuse_handle(call, "datatype", state);
}

void check_ingredients(struct call *call)
{
    const struct buffer *buffer = &call->send;
    const struct buffer_arguments *given = &buffer->given;
    if (given->count < 0) {
        refuse_count(call, buffer, -1, given->count);
        return;
    }
    if (given->form != COUNTS && !check_type_exists(call, given->type))
        return;
    if (given->count == 0 || !given->counts ||
        !check_array(call, buffer, "block lengths", given->counts, given->count, sizeof(int)) ||
        (given->form == COUNTS &&
         !check_array(call, buffer, "datatypes", given->types, given->count, sizeof(MPI_Datatype))))
        return;
    for (int i = 0; i < given->count; i++) {
        if (given->counts[i] < 0) {
            refuse(call, "the length of block %d is %d", i, given->counts[i]);
            return;
        }
        if (given->types && given->counts[i] > 0 && !check_type_exists(call, given->types[i]))
            return;
    }
}
