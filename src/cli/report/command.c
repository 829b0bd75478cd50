#include "cli/commands.h"
#include "cli/logs/job.h"
#include "cli/terminal.h"

int report_command(int argc, char **argv)
{
    struct job job;
    if (job_open(&job, argc > 1 ? argv[argc - 1] : NULL))
        complain("printing a report is not implemented");
    job_close(&job);
    return EXIT_UNUSABLE;
}
