/* Exchanges on four ranks, each in several variants. `// VARIANT` marks the lines that a diff of
 * the plain form against that variant must name. */
#include "scenario.h"

#include <mpislice/mpislice.h>

enum { ROWS = 8, COLS = 6 };
static double grid[ROWS][COLS], part[2][COLS];

static void fill(void)
{
    for (int i = 0; i < ROWS * COLS; i++)
        grid[i / COLS][i % COLS] = 1000 * rank + i;
}

SCENARIO(column_to_rank_0)
{
    double column[ROWS];
    char packed[sizeof column];
    int length = 0;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Comm comm = WORLD;
    if (is("other_forms"))
        MPI_Comm_dup(WORLD, &comm);
    MPI_Type_vector(ROWS, 1, COLS, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    fill();
    for (int i = 0; i < ROWS; i++)
        column[i] = grid[i][2];
    MPI_Pack(column, ROWS, MPI_DOUBLE, packed, sizeof packed, &length, comm);
    if (rank == 0) {
        for (int i = 1; i < size; i++) {
            if (is("slices"))
                mps_recv(mps_cols(MPS_ARRAY(grid), i, i + 1), i, 0, comm, IGNORE);
            else
                MPI_Recv(column, ROWS, MPI_DOUBLE, is("other_forms") ? MPI_ANY_SOURCE : i, 0, comm, IGNORE);
        }
    } else if (is("slices")) {
        mps_send(mps_cols(MPS_ARRAY(grid), 2, 3), 0, 0, comm);
    } else if (is("other_forms") && rank == 1) {
        MPI_Isend(&grid[0][2], 1, type, 0, 0, comm, &request);
        MPI_Wait(&request, IGNORE);
    } else if (is("other_forms")) {
        MPI_Ssend(packed, length, MPI_PACKED, 0, 0, comm);
    } else {
        MPI_Send(column, ROWS, MPI_DOUBLE, 0, 0, comm);
    }
    MPI_Barrier(comm);
    if (is("other_forms"))
        MPI_Barrier(comm);
    MPI_Type_free(&type);
}

SCENARIO(padded_structs)
{
    struct { char tag; long double value; } items[2];
    MPI_Datatype type;
    memset(items, is("") ? 0 : 0xAB, sizeof items);
    items[0].tag = items[1].tag = 'x';
    items[0].value = items[1].value = rank;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, _Alignof(long double)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_LONG_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Bcast(items, 2, type, 0, reversed);
    MPI_Type_free(&type);
}

static void add(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)out)[i] += ((double *)in)[i] + is("result");
}

SCENARIO(rows_by_collectives)
{
    enum { EACH = 2 * COLS };
    int counts[] = {EACH, EACH, EACH, EACH}, offsets[] = {0, EACH, 2 * EACH, 3 * EACH};
    MPI_Comm comm;
    MPI_Request request;
    MPI_Op own_sum;
    MPI_Op_create(add, 1, &own_sum);
    MPI_Comm_split(WORLD, 0, (rank + 1) % size, &comm);
    MPI_Comm_rank(comm, &rank);
    fill();
    if (is("slices")) {
        const mps_slice all = MPS_ARRAY(grid), mine = mps_rows(all, 2 * rank, 2 * rank + 2);
        mps_scatter_rows(all, MPS_ARRAY(part), 0, comm);
        mps_gather_rows(MPS_ARRAY(part), all, 1, comm);
        mps_allgather_rows(mine, all, comm);
        mps_allreduce(MPS_ARRAY(part), MPS_ARRAY(part), MPI_SUM, comm);
    } else if (is("other_forms")) {
        MPI_Iscatterv(grid, counts, offsets, MPI_DOUBLE, part, EACH, MPI_DOUBLE, 0, comm, &request);
        MPI_Wait(&request, IGNORE);
        MPI_Gatherv(part, EACH, MPI_DOUBLE, grid, counts, offsets, MPI_DOUBLE, 1, comm);
        memcpy(doubles, grid[2 * rank], sizeof part);
        MPI_Allgatherv(doubles, EACH, MPI_DOUBLE, grid, counts, offsets, MPI_DOUBLE, comm);
        MPI_Allreduce(part, doubles, EACH, MPI_DOUBLE, own_sum, comm);
    } else {
        MPI_Scatter(grid, EACH, MPI_DOUBLE, part, EACH, MPI_DOUBLE, 0, comm);
        MPI_Gather(part, EACH, MPI_DOUBLE, grid, EACH, MPI_DOUBLE, 1, comm);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, grid, EACH, MPI_DOUBLE, comm);
        MPI_Allreduce(MPI_IN_PLACE, part, EACH, MPI_DOUBLE, MPI_SUM, comm);
    }
    MPI_Comm_rank(WORLD, &rank);
}

/* Large enough, and repeated, so that slices are staged with a gap. */
SCENARIO(columns_by_collectives)
{
    enum { LONG = 600, RANKS = 4 };
    static double whole[LONG][RANKS], ghosted[LONG][3], flat[RANKS][LONG], own[LONG];
    const mps_slice mine = mps_cols(MPS_ARRAY(ghosted), 1, 2);
    mps_slice parts[RANKS];
    for (int r = 0; r < RANKS; r++)
        parts[r] = mps_cols(MPS_ARRAY(whole), r, r + 1);
    for (int step = 0; step < 2; step++) {
        for (int i = 0; i < RANKS * LONG; i++)
            whole[i / RANKS][i % RANKS] = flat[i % RANKS][i / RANKS] = i + step;
        if (is("slices")) {
            mps_scatter(parts, RANKS, mine, 0, WORLD);
            mps_gather(mine, parts, RANKS, 2, WORLD);
        } else {
            MPI_Scatter(flat, LONG, MPI_DOUBLE, own, LONG, MPI_DOUBLE, 0, WORLD);
            MPI_Gather(own, LONG, MPI_DOUBLE, flat, LONG, MPI_DOUBLE, 2, WORLD);
        }
    }
}

/* Rank 3 starts, so the earliest difference is not that of the lowest rank. */
SCENARIO(relay)
{
    float floats[4] = {0};
    int count = is("length") ? 3 : 4, tag = is("tag") ? 1 : 0;
    ints[0] = is("contents");
    if (rank == 3 && is("type"))
        MPI_Send(floats, 4, MPI_FLOAT, 2, 0, WORLD); // VARIANT type
    else if (rank == 3 && !is(""))
        MPI_Send(ints, count, MPI_INT, 2, tag, WORLD); // VARIANT contents length tag
    else if (rank == 3)
        MPI_Send(ints, 4, MPI_INT, 2, 0, WORLD); // VARIANT type contents length tag
    else if (rank == 2)
        MPI_Recv(ints, 16, MPI_PACKED, 3, MPI_ANY_TAG, WORLD, IGNORE); // VARIANT type contents length tag
    else
        MPI_Recv(ints, 4, MPI_INT, rank + 1, 0, WORLD, IGNORE);
    if (rank == 2 || rank == 1)
        MPI_Send(ints, 4, MPI_INT, rank - 1, 0, WORLD);

    MPI_Op own_sum;
    MPI_Op_create(add, 1, &own_sum);
    MPI_Op op = is("operation") ? MPI_MAX : is("result") ? own_sum : MPI_SUM;
    MPI_Reduce(doubles, more_doubles, 2, MPI_DOUBLE, op, is("root"), WORLD); // VARIANT operation root result
    fill();
    int counts[] = {6, 6, 6, 6}, offsets[] = {0, 6, is("part") ? 13 : 12, 20};
    MPI_Scatterv(grid, counts, offsets, MPI_DOUBLE, part, 6, MPI_DOUBLE, 0, WORLD); // VARIANT part
    if (is("extra"))
        MPI_Bcast(ints, 1, MPI_INT, 0, WORLD); // VARIANT extra
}

/* The halo shares its communicator and its tag with the messages before and after it. */
SCENARIO(halo)
{
    MPI_Comm line, copy;
    int below, above;
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    MPI_Cart_shift(line, 0, 1, &below, &above);
    fill();
    MPI_Sendrecv(grid[3], 2, MPI_DOUBLE, above, 0, part, 2, MPI_DOUBLE, below, 0, line, IGNORE);
    for (int step = 0; step < 3; step++) {
        if (is("")) {
            MPI_Sendrecv(grid[ROWS - 2], COLS, MPI_DOUBLE, above, 0, grid[0], COLS, MPI_DOUBLE, below, 0, line, IGNORE);
            MPI_Sendrecv(grid[1], COLS, MPI_DOUBLE, below, 0, grid[ROWS - 1], COLS, MPI_DOUBLE, above, 0, line, IGNORE);
        } else {
            mps_halo_exchange(MPS_ARRAY(grid), 1, line);
        }
    }
    MPI_Sendrecv(grid[is("wrong") ? 1 : 0], 3, MPI_DOUBLE, below, 0, part, 3, MPI_DOUBLE, above, 0, line, IGNORE); // VARIANT wrong
    MPI_Comm_dup(line, &copy);
    MPI_Allreduce(grid, doubles, ROWS * COLS, MPI_DOUBLE, MPI_SUM, copy);
    MPI_Comm_free(&line);
}

SCENARIO(many_calls)
{
    for (int i = 0; i < 10000; i++)
        MPI_Sendrecv(&i, 1, MPI_INT, rank, 0, ints, 1, MPI_INT, rank, 0, WORLD, IGNORE);
    puts("done");
}

SCENARIO(many_messages_on_one_tag)
{
    for (int i = 0, tag = atoi(variant); i < 150000; i++)
        MPI_Sendrecv(&i, 1, MPI_INT, rank, tag, ints, 1, MPI_INT, rank, tag, WORLD, IGNORE);
    MPI_Bcast(ints, 1, MPI_INT, 0, WORLD);
}

SCENARIO(secret)
{
    MPI_Sendrecv("sesame", 6, MPI_CHAR, rank, 0, (char[6]){0}, 6, MPI_CHAR, rank, 0, WORLD, IGNORE);
}

/* The product of examples/matmul, in plain MPI or with a slice that is one row off. */
SCENARIO(matmul)
{
    enum { N = 100, INNER = 50, M = 30 };
    static double A[N][INNER], B[INNER][M], C[N][M], my_A[N][INNER], my_C[N][M];
    MPI_Request requests[8];
    const int rows = N / size;
    for (int i = 0; rank == 0 && i < N * INNER; i++)
        A[i / INNER][i % INNER] = i % 7 - 3;
    for (int i = 0; rank == 0 && i < INNER * M; i++)
        B[i / M][i % M] = i % 11 - 3;
    MPI_Bcast(B, INNER * M, MPI_DOUBLE, 0, WORLD);
    for (int to = 0; rank == 0 && to < size; to++) {
        if (is("wrong_rows") && to == 2) {
            mps_send(mps_rows(MPS_ARRAY(A), to * rows - 1, (to + 1) * rows - 1), to, 1, WORLD); // VARIANT wrong_rows
            requests[2 * to] = MPI_REQUEST_NULL;
        } else {
            MPI_Isend(A[to * rows], rows * INNER, MPI_DOUBLE, to, 1, WORLD, &requests[2 * to]); // VARIANT wrong_rows
        }
        MPI_Irecv(C[to * rows], rows * M, MPI_DOUBLE, to, 2, WORLD, &requests[2 * to + 1]);
    }
    MPI_Recv(my_A, rows * INNER, MPI_DOUBLE, 0, 1, WORLD, IGNORE); // VARIANT wrong_rows
    for (int i = 0; i < rows; i++)
        for (int k = 0; k < INNER; k++)
            for (int j = 0; j < M; j++)
                my_C[i][j] += my_A[i][k] * B[k][j];
    MPI_Send(my_C, rows * M, MPI_DOUBLE, 0, 2, WORLD);
    if (rank == 0)
        MPI_Waitall(2 * size, requests, MPI_STATUSES_IGNORE);
}

static unsigned pick(unsigned *state, unsigned choices)
{
    *state = *state * 1103515245 + 12345;
    return (*state >> 16) % choices;
}

/* Every rank follows one schedule, so it needs no buffering. The variant seeds only the forms. */
SCENARIO(random_traffic)
{
    enum { STEPS = 500, ROOM = 16, PENDING = 8, UNIQUE_TAGS = 10 };
    unsigned schedule = 1, forms = (unsigned)(atoi(variant) * size + rank);
    MPI_Request pending[PENDING];
    MPI_Comm comms[] = {WORLD, WORLD};
    int count = 0;
    MPI_Comm_dup(WORLD, &comms[1]);
    for (int step = 0; step < STEPS; step++) {
        int from = pick(&schedule, size), to = (from + 1 + pick(&schedule, size - 1)) % size;
        int length = pick(&schedule, ROOM), is_real = pick(&schedule, 2), form = pick(&forms, 4);
        int tag = pick(&schedule, 2) ? (int)pick(&schedule, 3) : UNIQUE_TAGS + step;
        MPI_Comm comm = comms[pick(&schedule, 2)];
        MPI_Datatype type = is_real ? MPI_DOUBLE : MPI_INT;
        void *data = is_real ? (void *)&doubles[step * ROOM] : (void *)&ints[step * ROOM];
        doubles[step * ROOM] = ints[step * ROOM] = step;
        MPI_Message message;
        if (pick(&schedule, 20) == 0)
            MPI_Bcast(data, length, type, from, comm);
        else if (rank == from && form < 2)
            (form ? MPI_Isend : MPI_Issend)(data, length, type, to, tag, comm, &pending[count++]);
        else if (rank == from)
            (form % 2 ? MPI_Send : MPI_Ssend)(data, length, type, to, tag, comm);
        else if (rank == to && form == 0)
            MPI_Irecv(data, ROOM, type, from, MPI_ANY_TAG, comm, &pending[count++]);
        else if (rank == to && form == 1)
            MPI_Irecv(data, length, type, tag < UNIQUE_TAGS ? from : MPI_ANY_SOURCE, tag, comm, &pending[count++]);
        else if (rank == to && form == 2)
            MPI_Recv(data, length, type, from, tag, comm, IGNORE);
        else if (rank == to && MPI_Mprobe(from, tag, comm, &message, IGNORE) == MPI_SUCCESS)
            MPI_Mrecv(data, ROOM, type, &message, IGNORE);
        if (count == PENDING || step == STEPS - 1) {
            for (int i = 0, index; form == 0 && i < count; i++)
                MPI_Waitany(count, pending, &index, IGNORE);
            MPI_Waitall(count, pending, MPI_STATUSES_IGNORE);
            count = 0;
        }
    }
}

/* The senders are the same in every variant. */
SCENARIO(careless_receivers)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    mps_on_failure(MPS_RETURN);
    if (rank == 0)
        MPI_Send(ints, 8, MPI_INT, 1, 0, WORLD); // VARIANT short
    else if (rank == 1 && is("slice"))
        mps_recv(mps_rows(MPS_ARRAY(ints), 0, 9), 0, 0, WORLD, IGNORE);
    else if (rank == 1)
        MPI_Recv(ints, is("short") ? 4 : 8, MPI_INT, 0, 0, WORLD, IGNORE); // VARIANT short
    static char untyped[8 * sizeof(int)];
    MPI_Bcast(untyped, 8, rank == 3 && is("floats") ? MPI_FLOAT : MPI_INT, 0, WORLD); // VARIANT floats
}

/* The old call stays beside the new one. */
SCENARIO(left_behind)
{
    if (rank == 0) {
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
        if (is("send") || is("more_sends"))
            mps_send(MPS_VALUE(ints[0]), 1, 0, WORLD); // VARIANT send
        if (is("more_sends"))
            MPI_Send(ints, 1, MPI_INT, 1, 1, WORLD);
        if (is("broadcast"))
            mps_bcast(MPS_VALUE(ints[0]), 0, WORLD); // VARIANT broadcast
    } else if (rank == 1) {
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    }
}

SCENARIO(lost_broadcast)
{
    int has_failed = rank == 0;
    if (!is("lost"))
        MPI_Bcast(&has_failed, 1, MPI_INT, 0, WORLD); // VARIANT lost
    if (!has_failed && rank == 1)
        MPI_Send(ints, 1, MPI_INT, 2, 0, WORLD); // VARIANT lost
    if (!has_failed && rank == 2)
        MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE); // VARIANT lost
}

/* A call moves to a channel that others use, and pushes those back. */
SCENARIO(wrong_channel)
{
    MPI_Comm row;
    MPI_Comm_split(WORLD, rank / 2, rank, &row);
    MPI_Allreduce(ints, more_ints, 1, MPI_INT, MPI_SUM, is("comm") ? WORLD : row); // VARIANT comm
    MPI_Bcast(ints, 3, MPI_INT, 0, WORLD);
    for (int step = 0; step < 2 && rank < 2; step++) {
        const int tag = is("tag") ? 2 : 1, other = 1 - rank, value = 7;
        MPI_Sendrecv(&value, 1, MPI_INT, other, tag, ints, 1, MPI_INT, other, tag, WORLD, IGNORE); // VARIANT tag
        MPI_Sendrecv(&step, 1, MPI_INT, other, 2, ints, 1, MPI_INT, other, 2, WORLD, IGNORE);
    }
}

SCENARIO(world_beside_a_grid)
{
    MPI_Comm ring, world = WORLD;
    if (is("early_copy"))
        MPI_Comm_dup(WORLD, &world);
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    if (is("late_copy"))
        MPI_Comm_dup(WORLD, &world);
    MPI_Bcast(ints, 3, MPI_INT, 0, world);
    MPI_Allreduce(doubles, more_doubles, 2, MPI_DOUBLE, MPI_SUM, ring);
}

#if MPI_VERSION >= 4
SCENARIO(shift)
{
    const int up = (rank + 1) % size, down = (rank + size - 1) % size;
    MPI_Request request;
    if (is("wildcard")) {
        MPI_Isendrecv(ints, 4, MPI_INT, up, 7, more_ints, 4, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &request);
        MPI_Wait(&request, IGNORE);
    } else {
        MPI_Sendrecv(ints, 4, MPI_INT, up, 7, more_ints, 4, MPI_INT, down, 7, WORLD, IGNORE);
    }
}
#endif
