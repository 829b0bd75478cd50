#include "log/launcher.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT(array, ...) (void)(snprintf(array, sizeof(array), __VA_ARGS__) < 0)

enum { MAX_ANCESTORS = 32, PARENT_FIELD = 4, START_TIME_FIELD = 22 };

struct process {
    int pid, parent;
    char name[16];
    char identity[48]; /* the pid and the start time, since pids are reused */
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static int number_in(const char *name)
{
    long number = strtol(variable(name), NULL, 10);
    return number >= 0 && number <= INT_MAX ? (int)number : 0;
}

static size_t read_proc(int pid, const char *file, char *buffer, size_t size)
{
    char path[48];
    FORMAT(path, "/proc/%d/%s", pid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = fd < 0 ? 0 : read(fd, buffer, size - 1);
    if (fd >= 0)
        close(fd);
    size_t length = count > 0 ? (size_t)count : 0;
    buffer[length] = '\0';
    return length;
}

void read_command_line(int pid, char *command, size_t size)
{
    size_t length = read_proc(pid, "cmdline", command, size);
    for (size_t i = 0; i + 1 < length; i++)
        if (command[i] == '\0')
            command[i] = ' ';
}

static struct process read_process(int pid)
{
    struct process process = {.pid = pid};
    char stat[1024];
    read_proc(pid, "stat", stat, sizeof stat);
    const char *name = strchr(stat, '(');
    const char *field = strrchr(stat, ')');
    if (name && field)
        FORMAT(process.name, "%.*s", (int)(field - name - 1), name + 1);
    unsigned long long started = 0;
    for (int index = 3; field && (field = strchr(field + 1, ' ')); index++) {
        if (index == PARENT_FIELD)
            process.parent = (int)strtol(field, NULL, 10);
        if (index == START_TIME_FIELD)
            started = strtoull(field, NULL, 10);
    }
    FORMAT(process.identity, "%d-%llu", pid, started);
    return process;
}

/* The launcher's process on this host, which need not be the parent: a rank may be started
 * through a script or a debugger. All zero if there is none. */
static struct process find_daemon(void)
{
    static const char *const names[] = {"hydra_pmi_proxy", "mpirun",  "mpiexec", "orterun",
                                        "orted",           "prterun", "prte",    "slurmstepd"};
    int pid = getppid();
    for (int depth = 0; pid > 0 && depth < MAX_ANCESTORS; depth++) {
        struct process process = read_process(pid);
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (strncmp(process.name, names[i], strlen(names[i])) == 0)
                return process;
        pid = process.parent;
    }
    return (struct process){0};
}

/* A server's address starts with its name, which differs from node to node. */
static void name_pmix_node(struct launch *launch)
{
    const char *server = variable("PMIX_SERVER_URI21");
    FORMAT(launch->node, "%s/%.*s", launch->host, (int)strcspn(server, ";"), server);
}

/* Open MPI 4 has only 65,536 job ids, but also hands each job a random key. */
static void identify_open_mpi(struct launch *launch)
{
    const char *id = variable("PMIX_NAMESPACE");
    const char *key = variable("OMPI_MCA_orte_precondition_transports");
    launch->rank = number_in("OMPI_COMM_WORLD_RANK");
    launch->size = number_in("OMPI_COMM_WORLD_SIZE");
    FORMAT(launch->job, "openmpi-%s%s%.8s", id, *key ? "-" : "", key);
    FORMAT(launch->run, "openmpi/%s/%s", id, key);
    name_pmix_node(launch);
}

static const char *option_in(const char *command, const char *option, int *length)
{
    const char *found = strstr(command, option);
    const char *value = found ? found + strlen(option) : "";
    *length = (int)strcspn(value, " ");
    return value;
}

/* Hydra exports no job id, but every proxy of a job is given the same address of mpiexec. */
static void identify_hydra(struct launch *launch, const struct process *proxy)
{
    char command[1024];
    int length;
    read_command_line(proxy->pid, command, sizeof command);
    launch->rank = number_in(getenv("PMI_RANK") ? "PMI_RANK" : "PMI_ID");
    launch->size = number_in("PMI_SIZE");
    launch->overlooks_early_exit = true;
    FORMAT(launch->job, "hydra-%s", proxy->identity);
    const char *address = option_in(command, "--control-port ", &length);
    FORMAT(launch->run, "hydra/%.*s", length, address);
    const char *index = option_in(command, "--proxy-id ", &length);
    FORMAT(launch->node, "%s/%.*s", launch->host, length, index);
}

static void identify_slurm(struct launch *launch)
{
    const char *job = variable("SLURM_JOB_ID"), *step = variable("SLURM_STEP_ID");
    launch->rank = number_in("SLURM_PROCID");
    launch->size = number_in("SLURM_STEP_NUM_TASKS");
    if (launch->size == 0)
        launch->size = number_in("SLURM_NTASKS");
    FORMAT(launch->job, "slurm-%s.%s", job, step);
    FORMAT(launch->run, "slurm/%s.%s/%d", job, step, number_in("SLURM_RESTART_COUNT"));
    FORMAT(launch->node, "%s/%s", launch->host, variable("SLURM_NODEID"));
}

static void identify_pmix(struct launch *launch)
{
    launch->rank = number_in("PMIX_RANK");
    FORMAT(launch->job, "pmix-%s", variable("PMIX_NAMESPACE"));
    FORMAT(launch->run, "pmix/%s", variable("PMIX_NAMESPACE"));
    name_pmix_node(launch);
}

static void identify_by_process(struct launch *launch, const char *prefix, int pid)
{
    struct process process = read_process(pid);
    FORMAT(launch->job, "%s-%s", prefix, process.identity);
    FORMAT(launch->run, "%s", prefix);
    FORMAT(launch->node, "%s", launch->host);
    FORMAT(launch->launch, "%s", process.identity);
}

void launch_identify_by_parent(struct launch *launch)
{
    identify_by_process(launch, "parent", getppid());
    launch->has_launcher = true;
}

/* mpirun inside a Slurm allocation leaves Slurm's variables set, so the innermost launcher is
 * tried first. A batch script has a job id but no step: what it runs directly is on its own. */
void launch_identify(struct launch *launch)
{
    struct process daemon = find_daemon();
    *launch = (struct launch){.has_launcher = true};
    gethostname(launch->host, sizeof launch->host - 1);
    FORMAT(launch->launch, "%s", daemon.identity);
    if (strcmp(daemon.name, "hydra_pmi_proxy") == 0) {
        identify_hydra(launch, &daemon);
    } else if (getenv("OMPI_COMM_WORLD_RANK")) {
        identify_open_mpi(launch);
    } else if (getenv("SLURM_STEP_ID") && getenv("SLURM_PROCID")) {
        identify_slurm(launch);
    } else if (getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK")) {
        identify_pmix(launch);
    } else if (getenv("PMI_RANK")) {
        launch->rank = number_in("PMI_RANK");
        launch->size = number_in("PMI_SIZE");
        launch_identify_by_parent(launch);
    } else {
        identify_by_process(launch, "process", getpid());
        FORMAT(launch->run, "process/%s/%s", launch->host, launch->launch);
        launch->has_launcher = false;
        launch->size = 1;
    }
    /* The one task of `srun --pty bash` may run any number of programs, each a run of its own. */
    if (launch->size == 1)
        FORMAT(launch->launch, "%s", read_process(getpid()).identity);
}
