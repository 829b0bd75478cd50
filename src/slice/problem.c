#include "slice/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

MPS_PRINTF(2, 0) static void append(text *t, const char *format, va_list arguments)
{
    const size_t room = sizeof t->chars - t->length;
    const int wanted = vsnprintf(t->chars + t->length, room, format, arguments);
    if (wanted > 0)
        t->length += (size_t)wanted < room ? (size_t)wanted : room - 1;
}

void say(text *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(t, format, arguments);
    va_end(arguments);
}

void say_count(text *t, size_t count, const char *singular)
{
    say(t, "%zu %s%s", count, singular, count == 1 ? "" : "s");
}

text *begin_problem(problem *p, mps_kind kind, int error_class)
{
    p->kind = kind;
    p->error_class = error_class;
    p->has_picture = false;
    p->text.length = 0;
    p->text.chars[0] = '\0';
    return &p->text;
}

void prefix_problem(problem *p, const char *format, ...)
{
    const text rest = p->text;
    va_list arguments;
    p->text.length = 0;
    va_start(arguments, format);
    append(&p->text, format, arguments);
    va_end(arguments);
    say(&p->text, ": %s", rest.chars);
}

void describe_mpi_error(problem *p, int error)
{
    char words[MPI_MAX_ERROR_STRING] = "";
    int length;
    int error_class = MPI_ERR_UNKNOWN;
    MPI_Error_class(error, &error_class);
    MPI_Error_string(error, words, &length);
    for (char *newline = words; (newline = strchr(newline, '\n'));) /* MPICH lists a stack */
        *newline = ' ';
    say(begin_problem(p, MPS_KIND_MPI, error_class), "MPI failed: %s", words);
}
