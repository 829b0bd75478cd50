/* An input is one rank's log. */
#include "scratch.h"

#include "cli/commands.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enter_empty_folder();
    append_to("rank-0.jsonl", bytes, size);
    run_quietly(report_command, (char *[]){"report", ".", NULL});
    run_quietly(report_command, (char *[]){"report", "--json", "--all-frames", ".", NULL});
    return 0;
}
