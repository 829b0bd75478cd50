/* This process's place in its job, and where its log goes. */
#ifndef MPISLICE_LOG_JOB_H
#define MPISLICE_LOG_JOB_H

#include <mpislice/tool.h>

/* Brings the facts below up to date with MPI and the environment. Not async-signal-safe. */
void job_refresh(void);

/* The same before main, where the program may yet set the log folder in its environment. */
void job_guess(void);

/* These are async-signal-safe, and need one of those two first. */
const mps_job *job_identity(void);
const char *job_command(void);
const char *job_working_folder(void);
const char *job_folder_as_given(void); /* relative, if the user's log folder is */
bool job_is_forked_child(void);
const char *job_make_folder(void); /* as mps_job_folder */

bool mpi_is_running(void);

/* Whether only this process's death by a signal would make the launcher end the other ranks. */
bool job_would_outlive_exit(void);

#endif
