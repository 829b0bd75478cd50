#include "spy.h"

#include <stdio.h>
#include <unistd.h>

/* By this clock every message mostly waits, so that trials end in the rule's route. */
static double a_second_later(void)
{
    static atomic_int seconds;
    return ++seconds;
}

spy_log spy = {.clock = a_second_later};

double MPI_Wtime(void)
{
    return spy.clock();
}

static void note(const char *name)
{
    spy.posts++;
    spy.last = name;
    if (spy.announces && printf("POSTED %s\n", name) > 0)
        fflush(stdout);
}

#define WATCH(name, parameters, ...)                                                               \
    int name parameters                                                                            \
    {                                                                                              \
        note(#name);                                                                               \
        return P##name(__VA_ARGS__);                                                               \
    }

/* clang-format off */
WATCH(MPI_Recv, (void *b, int n, MPI_Datatype t, int peer, int tag, MPI_Comm c, MPI_Status *s),
      b, n, t, peer, tag, c, s)
WATCH(MPI_Mprobe, (int peer, int tag, MPI_Comm c, MPI_Message *m, MPI_Status *s),
      peer, tag, c, m, s)
WATCH(MPI_Comm_dup, (MPI_Comm c, MPI_Comm *copy), c, copy)
WATCH(MPI_Bcast, (void *b, int n, MPI_Datatype t, int root, MPI_Comm c), b, n, t, root, c)
WATCH(MPI_Reduce, (const void *s, void *r, int n, MPI_Datatype t, MPI_Op op, int root, MPI_Comm c),
      s, r, n, t, op, root, c)
WATCH(MPI_Allreduce, (const void *s, void *r, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c),
      s, r, n, t, op, c)
WATCH(MPI_Reduce_scatter, (const void *s, void *r, const int n[], MPI_Datatype t, MPI_Op op,
                           MPI_Comm c), s, r, n, t, op, c)
WATCH(MPI_Allgatherv, (const void *s, int sn, MPI_Datatype st, void *r, const int rn[],
                       const int rd[], MPI_Datatype rt, MPI_Comm c), s, sn, st, r, rn, rd, rt, c)
/* clang-format on */

static bool is_lost(bool *loses_next)
{
    if (!*loses_next)
        return false;
    *loses_next = false;
    return true;
}

int MPI_Send(const void *from, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
    note("MPI_Send");
    spy.sent_from = from;
    spy.sent_type = type;
    return is_lost(&spy.loses_a_send) ? MPI_ERR_OTHER
                                      : PMPI_Send(from, count, type, dest, tag, comm);
}

static void note_request(const char *name, const void *buffer, MPI_Datatype type)
{
    note(name);
    spy.posted_buffer = buffer;
    spy.posted_type = type;
}

int MPI_Isend(const void *from, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_request("MPI_Isend", from, type);
    return is_lost(&spy.loses_an_isend) ? MPI_ERR_OTHER
                                        : PMPI_Isend(from, count, type, dest, tag, comm, request);
}

int MPI_Irecv(void *to, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_request("MPI_Irecv", to, type);
    return PMPI_Irecv(to, count, type, source, tag, comm, request);
}

int MPI_Imrecv(void *to, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request)
{
    const int error = PMPI_Imrecv(to, count, type, message, request);
    if (spy.stalls_once_matched)
        usleep(1000);
    return error;
}

int MPI_Type_size_x(MPI_Datatype type, MPI_Count *size)
{
    spy.type_sizes++;
    return PMPI_Type_size_x(type, size);
}

int MPI_Start(MPI_Request *request)
{
    note("MPI_Start");
    spy.starts++;
    return PMPI_Start(request);
}

int MPI_Recv_init(void *to, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    spy.kept_type = type;
    spy.requests++;
    return PMPI_Recv_init(to, count, type, source, tag, comm, request);
}

int MPI_Request_free(MPI_Request *request)
{
    spy.requests--;
    return PMPI_Request_free(request);
}

static void note_share(const void *buffer, MPI_Datatype type)
{
    MPI_Count size, first, reach;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_true_extent_x(type, &first, &reach);
    spy.share_buffer = buffer;
    spy.share_has_gaps = reach > size;
}

int MPI_Alltoallv(const void *from, const int sent[], const int sent_at[], MPI_Datatype sent_unit,
                  void *to, const int counts[], const int at[], MPI_Datatype unit, MPI_Comm comm)
{
    note("MPI_Alltoallv");
    note_share(from, sent_unit);
    return PMPI_Alltoallv(from, sent, sent_at, sent_unit, to, counts, at, unit, comm);
}

int MPI_Gatherv(const void *from, int count, MPI_Datatype type, void *to, const int counts[],
                const int at[], MPI_Datatype unit, int root, MPI_Comm comm)
{
    int rank;
    note("MPI_Gatherv");
    PMPI_Comm_rank(comm, &rank);
    note_share(rank == root ? to : from, rank == root ? unit : type);
    return PMPI_Gatherv(from, count, type, to, counts, at, unit, root, comm);
}

int MPI_Scatterv(const void *from, const int counts[], const int at[], MPI_Datatype unit, void *to,
                 int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int rank, size, is_inter;
    note("MPI_Scatterv");
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Comm_test_inter(comm, &is_inter);
    note_share(rank == root ? from : to, rank == root ? unit : type);
    for (int i = 0; !is_inter && rank == root && i < size; i++)
        for (int j = 0; j < i; j++)
            spy.twice_read += counts[i] && counts[j] && at[i] < (long)at[j] + counts[j] &&
                              at[j] < (long)at[i] + counts[i];
    return PMPI_Scatterv(from, counts, at, unit, to, count, type, root, comm);
}

int MPI_Type_commit(MPI_Datatype *type)
{
    spy.commits++;
    return PMPI_Type_commit(type);
}
