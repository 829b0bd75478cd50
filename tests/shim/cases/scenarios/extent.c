#include "scenario.h"

#include <malloc.h>

static double grid[6][4];
int totals[10];

SCENARIO(every_allocator_gives_the_size_that_was_asked_for)
{
    char *a = malloc(17), *b = calloc(3, 6), *c = realloc(malloc(400), 19);
    char *d = aligned_alloc(64, 128), *e = memalign(32, 21), *f = valloc(22);
    char *g = reallocarray(NULL, 23, 1), *h = strdup("text"), *big = malloc(1 << 22);
    void *i;
    REQUIRE(posix_memalign(&i, 64, 25) == 0);
    OFFER(a, 18, MPI_CHAR); // ERROR extent: a heap block of 17 bytes allocated at
    OFFER(b, 19, MPI_CHAR); // ERROR extent: 18 bytes
    OFFER(c, 20, MPI_CHAR); // ERROR extent: 19 bytes
    OFFER(d, 129, MPI_CHAR); // ERROR extent: 128 bytes
    OFFER(e, 22, MPI_CHAR); // ERROR extent: 21 bytes
    OFFER(f, 23, MPI_CHAR); // ERROR extent: 22 bytes
    OFFER(g, 24, MPI_CHAR); // ERROR extent: 23 bytes
    OFFER(h, 6, MPI_CHAR); // ERROR extent: 5 bytes
    OFFER(i, 26, MPI_BYTE); // ERROR extent: 25 bytes
    OFFER(big + (1 << 21), (1 << 21) + 1, MPI_BYTE); // ERROR extent: ends 1 bytes past it
    OFFER(big + (1 << 22), 1, MPI_BYTE); // ERROR extent: 4194304 bytes
}

SCENARIO(a_pointer_just_past_its_block_or_into_an_empty_one)
{
    double *row = malloc(8 * sizeof *row), *none = malloc(0);
    OFFER(row + 8, 1, MPI_DOUBLE); // ERROR extent: bytes [64, 72)
    MPI_Datatype next;
    MPI_Type_create_subarray(1, (int[]){9}, (int[]){1}, (int[]){8}, MPI_ORDER_C, MPI_DOUBLE, &next);
    OFFER(row, 1, committed(next)); // ERROR extent: bytes [64, 72)
    OFFER(none, 1, MPI_DOUBLE); // ERROR extent: block of 0 bytes
}

SCENARIO(memory_from_mpi)
{
    int *memory;
    MPI_Alloc_mem(40, MPI_INFO_NULL, &memory);
    OFFER(memory, 1000, MPI_INT); // ERROR extent: heap block
    MPI_Free_mem(memory);
}

SCENARIO(globals_and_statics)
{
    static short history[5];
    OFFER(grid[4], 12, MPI_DOUBLE); // ERROR extent: grid, a static double[6][4] of 192 bytes declared at
    OFFER(totals, sizeof totals, MPI_INT); // ERROR extent: totals
    OFFER(history, 6, MPI_SHORT); // ERROR extent: history, a static short
}

__attribute__((noinline)) static void receive_into(float *values, int count)
{
    OFFER(values, count, MPI_FLOAT); // ERROR extent: small, a local float[4]
}

SCENARIO(stack_arrays)
{
    int line[8], one = 0, length = 5 + peer;
    float large[32], small[4];
    double varying[length];
    OFFER(line, 9, MPI_INT); // ERROR extent: line, a local int[8] of 32 bytes
    OFFER(&line[6], 3, MPI_INT); // ERROR extent: bytes [24, 36)
    OFFER(&one, 2, MPI_INT); // ERROR extent: one, a local int
    OFFER(varying, length + 1, MPI_DOUBLE); // ERROR extent -O0: varying
    receive_into(large, 32);
    receive_into(small, 32);
}

SCENARIO(an_array_whose_slot_a_longer_one_has_in_another_branch)
{
    if (rank == 0) {
        double all[100] = {0};
        MPI_Send(all, 10, MPI_DOUBLE, 1, 0, WORLD);
    } else {
        double half[50];
        MPI_Recv(half, 100, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE); // ERROR extent: half
    }
    MPI_Barrier(WORLD);
}

SCENARIO(a_fault_that_comes_late_in_a_loop)
{
    double field[2000];
    for (int at = 0; at <= 1996; at += 4)
        OFFER(&field[at], 5, MPI_DOUBLE); // ERROR extent: bytes [15968, 16008)
}

struct cell {
    int id;
    double state[4];
    double flux[8];
    char name[6];
    char owner[10];
    int done;
};

SCENARIO(arrays_inside_structs)
{
    static struct cell cells[3];
    struct cell local, *heap = malloc(sizeof *heap);
    struct { double first[4]; int count, more[3]; } leading;
    struct { int n; struct cell inner; double rest[40]; } outer;
    OFFER(local.state, 5, MPI_DOUBLE); // ERROR extent: past member state of struct cell, a double[4]
    OFFER(cells[1].flux, 9, MPI_DOUBLE); // ERROR extent: past member flux
    OFFER(&local.state[2], 4, MPI_DOUBLE); // ERROR extent: past member state
    OFFER(local.name, 8, MPI_CHAR); // ERROR extent: past member name
    OFFER(local.state, 40, MPI_BYTE); // ERROR extent: past member state
    OFFER(heap->state, 6, MPI_DOUBLE); // ERROR extent -O0: past member state
    OFFER(leading.first, 5, MPI_DOUBLE); // ERROR extent: past member first
    OFFER(outer.inner.state, 5, MPI_DOUBLE); // ERROR extent: past member state
    OFFER(local.state, 12, MPI_DOUBLE); // WARNING extent: past member state
    free(heap);
}

SCENARIO(pointers_passed_as_the_data)
{
    double *data = malloc(800), *rows[4] = {data, data + 4, data + 8, data + 12};
    double **table = malloc(16 * sizeof *table);
    char *text = malloc(8);
    struct { double *values; double spare[20]; } holder = {data};
    OFFER(&data, 100, MPI_DOUBLE); // ERROR extent: pass the pointer itself
    OFFER(&data, 1, MPI_DOUBLE); // ERROR extent: pass the pointer itself
    OFFER(&text, 6, MPI_CHAR); // ERROR extent: pass the pointer itself
    OFFER(rows, 16, MPI_DOUBLE); // ERROR extent: it holds pointers
    OFFER(rows, 4, MPI_DOUBLE); // ERROR extent: double *
    OFFER(table, 16, MPI_DOUBLE); // ERROR extent: table, a double **
    OFFER(&holder.values, 10, MPI_DOUBLE); // ERROR extent: member values
}

SCENARIO(derived_datatypes)
{
    MPI_Datatype column, backward, block, picks, record;
    int sizes[] = {8, 4}, subsizes[] = {2, 2}, starts[] = {5, 1}, at[] = {0, 9, 24};
    MPI_Type_vector(6, 1, 4, MPI_DOUBLE, &column);
    MPI_Type_vector(3, 1, -4, MPI_DOUBLE, &backward);
    MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, MPI_DOUBLE, &block);
    MPI_Type_create_indexed_block(3, 1, at, MPI_DOUBLE, &picks);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &record);
    OFFER(&grid[1][0], 1, committed(column)); // ERROR extent: grid
    OFFER(&grid[0][0], 2, column); // ERROR extent: grid
    OFFER(&grid[1][0], 1, committed(backward)); // ERROR extent: starts 32 bytes before it
    OFFER(grid, 1, committed(block)); // ERROR extent: grid
    OFFER(grid, 1, committed(picks)); // ERROR extent: grid
    struct { int id; double mass; } *bodies = malloc(3 * sizeof *bodies), *wrong = malloc(sizeof wrong);
    OFFER(bodies, 4, committed(record)); // ERROR extent: 48 bytes
    OFFER(wrong, 1, record); // ERROR extent: 8 bytes
}

SCENARIO(absolute_addresses)
{
    int *values = malloc(5 * sizeof *values);
    MPI_Aint at[2];
    MPI_Datatype both;
    MPI_Get_address(totals, &at[0]);
    MPI_Get_address(values, &at[1]);
    MPI_Type_create_hindexed(2, (int[]){10, 6}, at, MPI_INT, &both);
    OFFER(MPI_BOTTOM, 1, committed(both)); // ERROR extent: heap block of 20 bytes
}

enum { FIELD = 8000 };

/* Two blocks of FIELD doubles from different lines, the second just above the first. */
static int allocate_neighbours(double **low, double **high)
{
    for (int tries = 0; tries < 1000; tries++) {
        *low = calloc(FIELD, sizeof **low);
        *high = calloc(FIELD, sizeof **high);
        if ((uintptr_t)*high - (uintptr_t)*low <= (FIELD + 8) * sizeof **low)
            return ((uintptr_t)*high - (uintptr_t)*low) / sizeof **low;
    }
    abort();
}

static MPI_Datatype four_from(int start)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(1, (int[]){start + 4}, (int[]){4}, &start, MPI_ORDER_C, MPI_DOUBLE, &type);
    return committed(type);
}

static MPI_Datatype fours_at(int first, int second)
{
    MPI_Datatype type;
    MPI_Type_create_indexed_block(2, 4, (int[]){first, second}, MPI_DOUBLE, &type);
    return committed(type);
}

static MPI_Datatype fours_at_bytes(MPI_Aint first, MPI_Aint second)
{
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(2, 4, (MPI_Aint[]){first, second}, MPI_DOUBLE, &type);
    return committed(type);
}

SCENARIO(data_that_lands_in_the_next_block)
{
    double *u, *v, four[4] = {0};
    int to_v = allocate_neighbours(&u, &v), count = 4, own[] = {4 * peer, 4 * rank}, zeros[2] = {0};
    MPI_Datatype real = MPI_DOUBLE, reals[] = {real, real};
    OFFER(u, 1, four_from(FIELD - 4));
    OFFER(u, 1, four_from(to_v + 6)); // ERROR extent: heap block of 64000 bytes
    OFFER(u, 1, fours_at(0, to_v + 6)); // ERROR extent: heap block of 64000 bytes
    OFFER(u, 1, fours_at_bytes(0, 8 * (to_v + 6))); // WARNING extent: use MPI_Get_address
    MPI_Gatherv(four, 4, real, u, &count, (int[]){to_v + 6}, real, 0, SELF); // ERROR extent: heap block of 64000 bytes
    MPI_Alltoallw(four, own, zeros, reals, u, own, (int[]){8 * (to_v + 6), 8 * (to_v + 6)}, reals, WORLD); // WARNING extent: use MPI_Get_address
}

SCENARIO(data_that_is_aimed_at_the_next_block)
{
    double *u, *v, four[4] = {0};
    int to_v = allocate_neighbours(&u, &v), count = 4, own[] = {4 * peer, 4 * rank}, zeros[2] = {0};
    MPI_Datatype real = MPI_DOUBLE, reals[] = {real, real};
    OFFER(u, 1, fours_at(8, to_v));
    OFFER(u, 1, fours_at(6, to_v + 6));
    OFFER(u, 1, fours_at_bytes(0, 8 * (to_v + FIELD - 4)));
    OFFER(u + 6, 1, fours_at_bytes(0, 8 * to_v));
    OFFER(v - 100, 1, four_from(106));
    MPI_Gatherv(four, 4, real, u, &count, &to_v, real, 0, SELF);
    MPI_Alltoallw(four, own, zeros, reals, u, own, (int[]){8 * to_v, 8 * to_v}, reals, WORLD);
    MPI_Aint base, inside;
    MPI_Get_address(u, &base);
    MPI_Get_address(v + 6, &inside);
    OFFER(u, 1, fours_at_bytes(0, inside - base));
}

static double plane_a[8][4], plane_b[8][4];

SCENARIO(data_that_lands_in_the_next_global)
{
    uintptr_t a = (uintptr_t)stash(plane_a), b = (uintptr_t)stash(plane_b);
    double *low = (double *)(a < b ? a : b), data[32] = {0};
    int to_high = (a < b ? b - a : a - b) / sizeof *low;
    REQUIRE(to_high == 32);
    OFFER(low, 1, four_from(to_high + 8)); // ERROR extent: a static double[8][4]
    MPI_Gatherv(data, 4, MPI_DOUBLE, low, (int[]){4}, &to_high, MPI_DOUBLE, 0, SELF); // ERROR extent: bytes [256, 288)
    MPI_Gatherv(data, 32, MPI_DOUBLE, low, (int[]){32}, &to_high, MPI_DOUBLE, 0, SELF);
}

/* glibc gives a block of 4 bytes room for 24, so these overruns do no harm. */
static int *ints(int count)
{
    return calloc(count, sizeof(int));
}

SCENARIO(collectives)
{
    int two[2] = {0}, out[4], ones[] = {1, 1}, steps[] = {0, 1}, gapped[] = {0, 2}, bytes[] = {0, 4};
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Request request;
    MPI_Bcast(ints(1), 2, MPI_INT, 0, WORLD); // ERROR extent: MPI_Bcast with root 0
    MPI_Gather(two, 1, MPI_INT, ints(1), 1, MPI_INT, 0, WORLD); // ERROR extent: 2 parts of 1 MPI_INT
    MPI_Scatter(ints(1), 1, MPI_INT, out, 1, MPI_INT, 0, WORLD); // ERROR extent: the send buffer
    MPI_Allgather(two, 1, MPI_INT, ints(1), 1, MPI_INT, WORLD); // ERROR extent: the receive buffer
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, ints(1), 1, MPI_INT, WORLD); // ERROR extent: receive
    MPI_Alltoall(ints(1), 1, MPI_INT, out, 1, MPI_INT, WORLD); // ERROR extent: send
    MPI_Gatherv(two, 1, MPI_INT, ints(2), ones, gapped, MPI_INT, 0, WORLD); // ERROR extent: part 1 of the receive buffer (1 MPI_INT at displacement 2)
    MPI_Scatterv(ints(2), ones, (int[]){-1, 0}, MPI_INT, out, 1, MPI_INT, 0, WORLD); // ERROR extent: starts 4 bytes before it
    MPI_Alltoallv(two, ones, steps, MPI_INT, ints(2), ones, gapped, MPI_INT, WORLD); // ERROR extent: part 1
    MPI_Alltoallw(two, ones, bytes, types, ints(1), ones, bytes, types, WORLD); // ERROR extent: part 1
    MPI_Reduce(two, ints(1), 2, MPI_INT, MPI_SUM, 0, WORLD); // ERROR extent: receive
    MPI_Allreduce(MPI_IN_PLACE, ints(1), 2, MPI_INT, MPI_SUM, WORLD); // ERROR extent: receive
    MPI_Scan(ints(1), out, 2, MPI_INT, MPI_SUM, WORLD); // ERROR extent: send
    MPI_Exscan(two, ints(1), 2, MPI_INT, MPI_SUM, WORLD); // ERROR extent: receive
    MPI_Reduce_scatter(ints(1), out, ones, MPI_INT, MPI_SUM, WORLD); // ERROR extent: send
    MPI_Reduce_scatter_block(MPI_IN_PLACE, ints(1), 1, MPI_INT, MPI_SUM, WORLD); // ERROR extent: 2 parts
    MPI_Iallgather(two, 1, MPI_INT, ints(1), 1, MPI_INT, WORLD, &request); // ERROR extent: MPI_Iallgather
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    MPI_Neighbor_allgather(two, 1, MPI_INT, ints(1), 1, MPI_INT, ring); // ERROR extent: receive
    MPI_Comm_free(&ring);
}

SCENARIO(count_arrays_shorter_than_the_group)
{
    int out[2], zeros[] = {0, 0}, *one = ints(2);
    one = realloc(one, sizeof *one);
    MPI_Allgatherv(NULL, 0, MPI_INT, out, one, zeros, MPI_INT, WORLD); // ERROR extent: receive counts needs 2 entries, but has room for 1
    MPI_Scatterv(out, zeros, one, MPI_INT, NULL, 0, MPI_INT, 0, WORLD); // ERROR extent: send displacements
}

SCENARIO(persistent_and_matched_receives)
{
    static int value = 1;
    int room[2];
    MPI_Request request, sent;
    MPI_Message message;
    MPI_Recv_init(room, 3, MPI_INT, 0, 0, SELF, &request); // ERROR extent: MPI_Recv_init
    MPI_Request_free(&request);
    MPI_Isend(&value, 1, MPI_INT, 0, 4, SELF, &sent);
    MPI_Mprobe(0, 4, SELF, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(room, 3, MPI_INT, &message, MPI_STATUS_IGNORE); // ERROR extent: MPI_Mrecv from rank 0, tag 4
    MPI_Wait(&sent, MPI_STATUS_IGNORE);
}

SCENARIO(an_intercommunicator)
{
    MPI_Comm inter;
    int mine[2] = {0};
    MPI_Intercomm_create(SELF, 0, WORLD, peer, 0, &inter);
    MPI_Allgather(mine, 2, MPI_INT, ints(1), 2, MPI_INT, inter); // ERROR extent: bytes [0, 8)
    MPI_Comm_free(&inter);
}

__attribute__((noinline)) static void share_last(int *values)
{
    MPI_Bcast(values, 2, MPI_INT, 0, WORLD); // ERROR extent: MPI_Bcast
}

SCENARIO(a_call_that_the_optimiser_turns_into_a_jump)
{
    share_last(ints(1));
    keep(NULL);
}
