/* What the launcher tells a process about its job, with no help from MPI or another rank. */
#ifndef MPISLICE_LOG_LAUNCHER_H
#define MPISLICE_LOG_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>

/* `run`, `node` and `launch` are the log's fields of those names. */
struct launch {
    bool has_launcher;
    bool overlooks_early_exit; /* the launcher lets the others wait in MPI_Init for ever */
    int rank, size;            /* the size is 0 if it is not known */
    char host[72];
    char job[200];
    char run[256];
    char node[256];
    char launch[48];
};

void launch_identify(struct launch *launch);

/* For a process that turns out to have peers, though its launcher is none that we know. */
void launch_identify_by_parent(struct launch *launch);

/* Reads a process's arguments, joined by spaces and cut to fit. */
void read_command_line(int pid, char *command, size_t size);

#endif
