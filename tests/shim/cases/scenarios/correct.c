/* Correct programs that look suspicious. No line here may be blamed. */
#define _GNU_SOURCE
#include "scenario.h"

#include <complex.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static void exchange(const void *out, void *in, int count, MPI_Datatype type)
{
    MPI_Sendrecv(out, count, type, peer, 0, in, count, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

static double aligned_pool[512];
static size_t pool_used;

static void *from_pool(size_t bytes)
{
    void *memory = aligned_pool + pool_used;
    pool_used += (bytes + 7) / 8;
    return memory;
}

SCENARIO(pools)
{
    int *first = from_pool(40);
    float *second = from_pool(40);
    OFFER(first, 10, MPI_INT);
    OFFER(second + 2, 8, MPI_FLOAT);
    void *untyped = from_pool(40);
    OFFER(untyped, 20, MPI_SHORT);

    static char bytes[256];
    OFFER(bytes + 64, 8, MPI_DOUBLE);
    char *arena = malloc(256);
    OFFER(arena + 64, 8, MPI_DOUBLE);

    double *work = calloc(100, sizeof *work);
    int *indices = (int *)(work + 50);
    exchange(work, work + 10, 10, MPI_DOUBLE);
    exchange(indices, indices + 20, 20, MPI_INT);
    free(work);
}

SCENARIO(two_types_in_one_block_with_a_cast_at_the_call)
{
    double *values = malloc(10 * sizeof(double) + 10 * sizeof(int));
    OFFER((int *)(values + 10), 10, MPI_INT);
    OFFER((int *)(values + 10), 7, MPI_INT);
    OFFER((long *)(values + 10), 5, MPI_LONG);
    int *header = malloc(2 * sizeof(int) + 10 * sizeof(double));
    OFFER((double *)(header + 2), 10, MPI_DOUBLE);
    OFFER((double *)(header + 2), 4, MPI_DOUBLE);
    MPI_Datatype both;
    MPI_Type_create_struct(2, (int[]){2, 10}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &both);
    OFFER(header, 1, committed(both));
    static double work[15];
    OFFER((int *)(work + 10), 10, MPI_INT);
}

__attribute__((noinline)) static void broadcast_any(void *buffer, int count, MPI_Datatype type)
{
    MPI_Bcast(buffer, count, type, 0, SELF);
    keep(NULL);
}

SCENARIO(a_pointer_to_the_end_of_the_piece_before)
{
    char *pool = calloc(1, 400);
    double *begin = (double *)pool, *end = begin + 10;
    broadcast_any(pool + 80, 20, MPI_INT);
    OFFER(pool + 160, 4, MPI_FLOAT);
    keep(end);
}

static double tail_arena[100];

__attribute__((noinline)) static void end_in_mpi(int count)
{
    int *ids = (int *)(tail_arena + 50);
    MPI_Bcast(ids, count, MPI_INT, 0, SELF);
}

__attribute__((noinline)) static void end_in_one_of_two(int count)
{
    int *ids = (int *)(tail_arena + 50);
    if (rank)
        MPI_Bcast(ids, count, MPI_INT, 0, SELF);
    else
        MPI_Bcast(ids + 2, 2, MPI_INT, 0, MPI_COMM_SELF);
}

__attribute__((noinline)) static void end_in_wrapper(int count)
{
    int *ids = (int *)tail_arena;
    broadcast_any(ids, count, MPI_INT);
}

SCENARIO(a_tail_call_removes_the_frame_that_held_the_pointer)
{
    end_in_mpi(8 + peer);
    end_in_one_of_two(8 + peer);
    end_in_wrapper(8 + peer);
    keep(NULL);
}

SCENARIO(arrays_that_are_indexed_globally)
{
    /* The first index is such that the pointer to the ints lands among the doubles. It is odd, so
     * that the other pointer cannot equal the start of some block, and pass for a pointer to it. */
    double *values = malloc(800);
    int *ids = malloc(400);
    ptrdiff_t first = ((intptr_t)ids - (intptr_t)(values + 10)) / (ptrdiff_t)sizeof *ids + 1;
    values -= first;
    ids -= first;
    OFFER(&values[first + 10], 10, MPI_DOUBLE);
    OFFER(&values[first + 50], 10, MPI_DOUBLE);
    OFFER(&ids[first], 100, MPI_INT);
}

SCENARIO(numbers_for_which_mpi_has_no_datatype)
{
    __int128 wide, *many = malloc(4 * sizeof *many);
    struct { unsigned __int128 key; double value; } entry;
    OFFER(&wide, 2, MPI_UINT64_T);
    OFFER(many, 16, MPI_UINT32_T);
    OFFER(&entry.key, 2, MPI_UINT64_T);
}

SCENARIO(an_allocator_that_puts_a_header_first)
{
    struct header { size_t size; struct header *next; } *header = malloc(sizeof *header + 160);
    OFFER(header + 1, 20, MPI_DOUBLE);
    double *payload = (double *)(header + 1);
    OFFER(payload, 20, MPI_DOUBLE);

    double **rows = malloc(4 * sizeof *rows + 16 * sizeof **rows);
    for (int i = 0; i < 4; i++)
        rows[i] = (double *)(rows + 4) + 4 * i;
    OFFER(rows[0], 16, MPI_DOUBLE);
    OFFER(rows[2], 8, MPI_DOUBLE);
}

SCENARIO(memory_from_elsewhere)
{
    double *mapped = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    exchange(mapped, mapped + 4096, 4096, MPI_DOUBLE);
    MPI_Datatype far; /* from a base that happens to lie in another object */
    MPI_Aint distance = (intptr_t)mapped - (intptr_t)aligned_pool;
    MPI_Type_create_resized(MPI_DOUBLE, 0, distance, &far);
    MPI_Gatherv(mapped + 9, 1, MPI_DOUBLE, aligned_pool, (int[]){1}, (int[]){1}, committed(far), 0, SELF);
    munmap(mapped, 1 << 16);

    int *from_mpi, *shared;
    MPI_Win window;
    MPI_Alloc_mem(80, MPI_INFO_NULL, &from_mpi);
    MPI_Win_allocate_shared(80, 4, MPI_INFO_NULL, WORLD, &shared, &window);
    exchange(from_mpi, shared, 20, MPI_INT);
    MPI_Win_free(&window);
    MPI_Free_mem(from_mpi);

    static _Thread_local long own[4];
    exchange(own, own + 2, 2, MPI_LONG);
    char word[6], *stretched = malloc(3), *scratch = __builtin_alloca(100 + peer);
    exchange("hello", word, 6, MPI_CHAR);
    exchange((int[]){1, 2, 3}, scratch, 3, MPI_INT);
    OFFER(stretched, malloc_usable_size(stretched), MPI_BYTE);
}

SCENARIO(a_mapping_where_a_freed_block_was)
{
    void *volatile block = malloc(1 << 26);
    free(block);
    char *mapped = mmap(NULL, 1 << 26, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OFFER(mapped + (1 << 20), 100, MPI_INT);
    munmap(mapped, 1 << 26);
}

SCENARIO(addresses_in_datatypes_and_displacements)
{
    static int global[4];
    double local[3] = {0};
    float *heap = calloc(5, sizeof *heap);
    MPI_Aint at[3];
    MPI_Datatype type, types[] = {MPI_INT, MPI_DOUBLE, MPI_FLOAT};
    MPI_Get_address(global, &at[0]);
    MPI_Get_address(local, &at[1]);
    MPI_Get_address(heap, &at[2]);
    MPI_Type_create_struct(3, (int[]){4, 3, 5}, at, types, &type);
    MPI_Bcast(MPI_BOTTOM, 1, committed(type), 0, WORLD);
    MPI_Type_create_struct(3, (int[]){4, 3, 5}, (MPI_Aint[]){0, at[1] - at[0], at[2] - at[0]}, types, &type);
    MPI_Bcast(global, 1, committed(type), 0, WORLD);

    int *rows[2], ones[] = {1, 1};
    for (int i = 0; i < 2; i++)
        rows[i] = calloc(4, sizeof(int));
    int apart[] = {0, (int)(((intptr_t)rows[1] - (intptr_t)rows[0]) / 4)};
    MPI_Type_indexed(2, (int[]){4, 4}, apart, MPI_INT, &type);
    MPI_Bcast(rows[0], 1, committed(type), 0, WORLD);
    MPI_Allgatherv(&rank, 1, MPI_INT, rows[0], ones, apart, MPI_INT, WORLD);
    MPI_Allgatherv(&rank, 1, MPI_INT, global + 2, ones, (int[]){-2, 1}, MPI_INT, WORLD);
    MPI_Allgatherv(&rank, 1, MPI_INT, global + 4, ones, (int[]){-1, -2}, MPI_INT, WORLD);
    MPI_Allgatherv(&rank, 1, MPI_INT, (void *)((uintptr_t)rows[1] - 400), ones, (int[]){100, 101}, MPI_INT, WORLD);
}

SCENARIO(in_place)
{
    int all[2] = {rank, rank}, ones[] = {1, 1}, steps[] = {0, 1};
    const void *mine = rank == 0 ? MPI_IN_PLACE : &rank;
    MPI_Request request, sent;
    MPI_Gather(mine, 1, MPI_INT, all, 1, MPI_INT, 0, WORLD);
    MPI_Gatherv(mine, 1, MPI_INT, all, ones, steps, MPI_INT, 0, WORLD);
    MPI_Scatter(all, 1, MPI_INT, rank == 0 ? MPI_IN_PLACE : all, 1, MPI_INT, 0, WORLD);
    MPI_Reduce(mine, all, 1, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
    MPI_Exscan(MPI_IN_PLACE, all, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(MPI_IN_PLACE, all, ones, MPI_INT, MPI_SUM, WORLD);
    MPI_Sendrecv_replace(all, 2, MPI_INT, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
    all[0] = all[1] = 3;
    MPI_Iallreduce(MPI_IN_PLACE, all, 2, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(all[1] == 6);
    MPI_Isend(&all[rank], 1, MPI_INT, 0, 0, SELF, &sent);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
    drain();
    MPI_Wait(&sent, MPI_STATUS_IGNORE);
}

SCENARIO(arguments_that_mpi_ignores)
{
    int one = 0, two[2], ones[] = {1, 1}, steps[] = {0, 1};
    bool is_root = rank == 0;
    MPI_Gatherv(&one, 1, MPI_INT, is_root ? two : NULL, is_root ? ones : NULL, is_root ? steps : NULL, MPI_INT, 0, WORLD);
    MPI_Gather(&one, 1, MPI_INT, is_root ? two : &one, is_root ? 1 : 1000, MPI_INT, 0, WORLD);
    MPI_Reduce(&one, is_root ? two : NULL, 1, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Sendrecv(two, 100, MPI_INT, MPI_PROC_NULL, 0, two, 100, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    exchange(NULL, NULL, 0, MPI_INT);
    exchange(two + 2, two + 2, 0, MPI_DOUBLE);
    MPI_Allgatherv(&one, is_root, MPI_INT, two, (int[]){1, 0}, (int[]){0, 9999}, MPI_INT, WORLD);
    MPI_Alltoallv(&one, ones, (int[]){0, 0}, MPI_INT, two, ones, steps, MPI_INT, WORLD);

    MPI_Comm inter;
    MPI_Intercomm_create(SELF, 0, WORLD, peer, 0, &inter);
    MPI_Gatherv(is_root ? NULL : &one, 1, MPI_INT, &one, (int[]){1}, (int[]){0}, MPI_INT, is_root ? MPI_ROOT : 0, inter);
    MPI_Allgather(&rank, 1, MPI_INT, &one, 1, MPI_INT, inter);
    MPI_Comm_free(&inter);
}

SCENARIO(flexible_array_members)
{
    struct modern { int length; double values[]; } *modern = malloc(sizeof *modern + 80);
    struct old { int length; float values[1]; } *old = malloc(sizeof *old + 40);
    struct roomy { int length, spare; double values[4]; } *roomy = malloc(2 * sizeof *roomy);
    static struct modern preset = {3, {1, 2, 3}};
    MPI_Datatype whole;
    MPI_Type_create_struct(2, (int[]){1, 10}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &whole);
    OFFER(modern->values, 10, MPI_DOUBLE);
    OFFER(&modern->values[6], 4, MPI_DOUBLE);
    OFFER(modern, 1, committed(whole));
    OFFER(old->values, 11, MPI_FLOAT);
    OFFER(&old->values[3], 2, MPI_FLOAT);
    OFFER(roomy->values, 9, MPI_DOUBLE);
    OFFER(preset.values, 3, MPI_DOUBLE);
}

SCENARIO(unions_and_kindred_types)
{
    union { int ints[2]; double reals[6]; } either, *heap = malloc(sizeof *heap);
    struct { int kind; union { float f; long l; }; unsigned bits : 3; } tagged;
    double complex waves[4];
    double pairs[4][2];
    enum { RED, GREEN } colours[2];
    unsigned words[4];
    int64_t wide[2];
    void *address;
    struct { double value; int rank; } best[2];
    OFFER(either.ints, 12, MPI_INT);
    OFFER(heap, 6, MPI_DOUBLE);
    OFFER(&tagged.l, 1, MPI_LONG);
    OFFER(waves, 8, MPI_DOUBLE);
    OFFER(waves, 4, MPI_C_DOUBLE_COMPLEX);
    OFFER(pairs, 4, MPI_C_DOUBLE_COMPLEX);
    OFFER(colours, 2, MPI_INT);
    OFFER(words, 4, MPI_INT);
    OFFER(words, 2, MPI_2INT);
    OFFER(wide, 2, MPI_LONG_LONG);
    OFFER(wide, sizeof wide, MPI_CHAR);
    OFFER(wide, 3, MPI_PACKED);
    OFFER(&address, 1, MPI_AINT);
    OFFER(&address, sizeof address, MPI_BYTE);
    OFFER(best, 2, MPI_DOUBLE_INT);
}

struct particle {
    double position[3], velocity[3], mass;
};

SCENARIO(a_whole_sent_through_its_first_member)
{
    struct particle one, many[5], *heap = malloc(5 * sizeof *heap);
    struct { char tag[4]; int length; char text[40]; } packet;
    struct { int step; double x, y, z; } probe;
    struct { struct { float v[3]; } corners[4]; int id; } face;
    struct { _Alignas(32) double a, b, c; } padded[2];
    int table[3][4];
    OFFER(one.position, 7, MPI_DOUBLE);
    OFFER(one.position, 6, MPI_DOUBLE);
    OFFER(many[1].position, 28, MPI_DOUBLE);
    OFFER(heap->position, 35, MPI_DOUBLE);
    OFFER(heap[2].velocity, 3, MPI_DOUBLE);
    OFFER(packet.tag, 8 + 17, MPI_CHAR);
    OFFER((char *)many + 10, 100, MPI_BYTE);
    OFFER(&probe.x, 3, MPI_DOUBLE);
    OFFER(&probe.step, sizeof probe, MPI_BYTE);
    OFFER(&face.corners[0].v[1], 10, MPI_FLOAT);
    OFFER(padded, sizeof padded / 8, MPI_DOUBLE);
    OFFER(table[0], 12, MPI_INT);
    OFFER(&table[1][2], 5, MPI_INT);

    MPI_Datatype velocities, triple, stepping;
    MPI_Type_vector(5, 3, 7, MPI_DOUBLE, &velocities);
    MPI_Type_contiguous(3, MPI_DOUBLE, &triple);
    MPI_Type_create_resized(triple, 0, sizeof one, &stepping);
    OFFER(many[0].velocity, 1, committed(velocities));
    OFFER(heap->velocity, 5, committed(stepping));
    OFFER(one.position, 2, committed(triple));
}

__attribute__((noinline)) static void by_value(struct particle copy)
{
    OFFER(&copy, 7, MPI_DOUBLE);
}

__attribute__((noinline)) static void varying(int length)
{
    int values[length];
    OFFER(values, length, MPI_INT);
}

static inline void wait_here(int count)
{
    int values[8] = {count};
    MPI_Request request;
    MPI_Isend(values, count, MPI_INT, 0, 0, SELF, &request);
    drain();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(stack_slots_that_are_reused)
{
    static MPI_Request request;
    for (int round = 0; round < 4; round++) {
        if (round % 2 == rank) {
            short small[4] = {0};
            MPI_Isend(small, 4, MPI_SHORT, 0, 0, SELF, &request);
            drain();
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            double large[64] = {0};
            MPI_Isend(large, 64, MPI_DOUBLE, 0, 0, SELF, &request);
            drain();
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        if (round == peer)
            wait_here(3);
        else
            wait_here(8);
    }
    for (int length = 1; length < 12; length++)
        varying(length);
    by_value((struct particle){{0}});
}

__attribute__((noinline)) static void share_few_or_many(int count)
{
    if (count <= 16) {
        int few[16] = {0};
        MPI_Allreduce(MPI_IN_PLACE, few, 16, MPI_INT, MPI_SUM, WORLD);
        MPI_Bcast(few, count, MPI_INT, 0, WORLD);
    } else {
        int many[100];
        MPI_Allgather(&rank, 1, MPI_INT, many, 1, MPI_INT, WORLD);
        MPI_Bcast(many, count, MPI_INT, 0, WORLD);
    }
    if (count > 16) {
        double many[100] = {0};
        keep(many);
        MPI_Bcast(many, count, MPI_DOUBLE, 0, WORLD);
    } else {
        double few[16];
        keep(few + 1);
        MPI_Bcast(few, count, MPI_DOUBLE, 0, WORLD);
    }
}

SCENARIO(branches_whose_calls_the_optimiser_merges)
{
    for (volatile int count = 10; count <= 100; count += 90)
        share_few_or_many(count);
}

__attribute__((noinline)) static void post_and_wait(void)
{
    wait_here(2);
    keep(NULL);
}

SCENARIO(one_function_called_from_two_lines)
{
    post_and_wait();
    post_and_wait();
    keep(NULL);
}

SCENARIO(a_pointer_left_over_from_a_freed_block)
{
    double *old = malloc(72);
    OFFER(old, 9, MPI_DOUBLE);
    free(old);
    int *new = malloc(72);
    OFFER(new, 18, MPI_INT);
    free(new);
    void *untyped = malloc(72);
    OFFER(untyped, 18, MPI_FLOAT);
    free(untyped);
}

SCENARIO(interleaved_datatypes)
{
    double grid[6][4] = {{0}}, mine[6] = {0};
    MPI_Datatype column, stepping;
    MPI_Request requests[4];
    MPI_Type_vector(6, 1, 4, MPI_DOUBLE, &column);
    MPI_Type_create_resized(committed(column), 0, sizeof(double), &stepping);
    exchange(&grid[0][1], &grid[0][0], 1, column);
    MPI_Irecv(&grid[0][0], 1, column, peer, 1, WORLD, &requests[0]);
    MPI_Irecv(&grid[0][3], 1, column, peer, 2, WORLD, &requests[1]);
    MPI_Isend(&grid[0][1], 1, column, peer, 1, WORLD, &requests[2]);
    MPI_Isend(&grid[0][1], 1, column, peer, 2, WORLD, &requests[3]);
    grid[3][2] = 1;
    MPI_Type_free(&column);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Allgather(mine, 6, MPI_DOUBLE, &grid[0][2], 1, committed(stepping), WORLD);
    MPI_Scatter(grid, 2, stepping, (double[12]){0}, 12, MPI_DOUBLE, 0, WORLD);
}

static int up_to(int most)
{
    static unsigned seed = 7;
    return 1 + rand_r(&seed) % most;
}

static MPI_Datatype random_type(int depth)
{
    if (depth == 0)
        return (MPI_Datatype[]){MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_SHORT_INT}[up_to(5) - 1];
    MPI_Datatype inner = random_type(depth - 1), type;
    int lengths[] = {up_to(2), up_to(3) - 1, up_to(2)}, at[] = {up_to(2) + 7, up_to(2) + 3, -up_to(3)};
    switch (up_to(6)) {
    case 1: MPI_Type_contiguous(up_to(3), inner, &type); break;
    case 2: MPI_Type_vector(up_to(3), up_to(2), up_to(2) == 1 ? 3 : -2, inner, &type); break;
    case 3: MPI_Type_indexed(3, lengths, at, inner, &type); break;
    case 4: MPI_Type_create_resized(inner, -8, 8 * up_to(40), &type); break;
    case 5:
        MPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, -8 * up_to(40)}, (MPI_Datatype[]){inner, random_type(0)}, &type);
        break;
    default:
        MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){up_to(2), up_to(3)}, (int[]){1, up_to(2) - 1},
                                 up_to(2) == 1 ? MPI_ORDER_C : MPI_ORDER_FORTRAN, inner, &type);
    }
    return type;
}

/* MPI_Unpack shows which bytes a datatype touches. They get a block with no byte to spare, and other
 * receives go into its gaps. */
SCENARIO(random_datatypes_fit_exactly)
{
    enum { ROOM = 1 << 17 };
    static char ones[ROOM], marks[ROOM];
    memset(ones, 1, ROOM);
    for (int tried = 0; tried < 150;) {
        MPI_Datatype type = committed(random_type(up_to(3)));
        int count = up_to(2), size, position = 0, touched = 0;
        memset(marks, 0, ROOM);
        MPI_Type_size(type, &size);
        MPI_Unpack(ones, count * size, &position, marks + ROOM / 2, count, type, SELF);
        char *first = memchr(marks, 1, ROOM), *last = memrchr(marks, 1, ROOM);
        for (char *at = first; at <= last; at++)
            touched += *at;
        if (touched != count * size)
            continue;
        tried++;
        char *block = malloc(last + 1 - first);
        MPI_Request request;
        MPI_Irecv((void *)((intptr_t)block + (marks + ROOM / 2 - first)), count, type, 0, 98, SELF, &request);
        for (int at = 0, gaps = 0; first + at < last && gaps < 8; at++)
            if (!first[at] && (first[at - 1] || first[at + 1]) && ++gaps)
                OFFER(block + at, 1, MPI_BYTE);
        withdraw(&request);
        free(block);
    }
}

SCENARIO(waitany_after_several_receives_have_failed)
{
    int out[8] = {0}, in[2], index = 0;
    MPI_Request requests[2];
    for (int tag = 0; tag < 2; tag++)
        MPI_Send(out, 8, MPI_INT, peer, tag, WORLD);
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < 2; tag++)
        MPI_Irecv(&in[tag], 1, MPI_INT, peer, tag, WORLD, &requests[tag]);
    while (requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL)
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
}

SCENARIO(every_way_to_end_a_request)
{
    for (int way = 0; way < 9; way++) {
        int *value = calloc(1, sizeof *value), done = 0, index;
        MPI_Request requests[2] = {MPI_REQUEST_NULL};
        MPI_Isend(value, 1, MPI_INT, 0, 0, SELF, &requests[1]);
        drain();
        while (!done) {
            switch (way) {
            case 0: done = !MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE); break;
            case 1: MPI_Waitsome(2, requests, &done, &index, MPI_STATUSES_IGNORE); break;
            case 2: MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE); break;
            case 3: MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE); break;
            case 4: MPI_Testsome(2, requests, &done, &index, MPI_STATUSES_IGNORE); break;
            case 5: MPI_Request_get_status(requests[1], &done, MPI_STATUS_IGNORE); break;
            case 6: done = !MPI_Request_free(&requests[1]); break;
            case 7: done = !MPI_Wait(&(MPI_Request){requests[1]}, MPI_STATUS_IGNORE); break;
            default: MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
            }
        }
        ++*value;
        keep(value);
        free(value);
    }

    int counter = 0, got;
    MPI_Request both[2];
    MPI_Send_init(&counter, 1, MPI_INT, peer, 0, WORLD, &both[0]);
    MPI_Recv_init(&got, 1, MPI_INT, peer, 0, WORLD, &both[1]);
    for (; counter < 3; counter++) {
        MPI_Startall(2, both);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
        REQUIRE(got == counter);
    }
}

SCENARIO(handles_that_come_back)
{
    for (int round = 1; round < 5; round++) {
        int values[4] = {0};
        MPI_Datatype type, copy;
        MPI_Comm comm;
        MPI_Type_contiguous(round, MPI_INT, &type);
        MPI_Type_dup(committed(type), &copy);
        MPI_Type_free(&type);
        MPI_Comm_split(WORLD, round % 2 ? rank : 0, 0, &comm);
        MPI_Bcast(values + 4 - round, 1, copy, round % 2 ? 0 : 1, comm);
        MPI_Type_free(&copy);
        MPI_Comm_free(&comm);
    }
}

static void *work(void *tag)
{
    for (int round = 0; round < 50; round++) {
        int *out = calloc(round + 1, sizeof *out), in[50];
        MPI_Request requests[2];
        MPI_Irecv(in, 50, MPI_INT, 0, (int)(intptr_t)tag, SELF, &requests[0]);
        MPI_Isend(out, round + 1, MPI_INT, 0, (int)(intptr_t)tag, SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        free(out);
    }
    return NULL;
}

static void *wait_for(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

SCENARIO(threads)
{
    pthread_t threads[3];
    for (intptr_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);

    int value = 0;
    MPI_Request request;
    MPI_Isend(&value, 1, MPI_INT, 0, 0, SELF, &request);
    drain();
    pthread_create(&threads[0], NULL, wait_for, &request);
    pthread_join(threads[0], NULL);
    value++;
}

static void on_another_stack(void)
{
    long values[4] = {0};
    exchange(values, values + 2, 2, MPI_LONG);
}

SCENARIO(a_coroutine)
{
    ucontext_t here, there;
    int pending;
    MPI_Request request;
    MPI_Irecv(&pending, 1, MPI_INT, 0, 98, SELF, &request);
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18};
    there.uc_link = &here;
    makecontext(&there, on_another_stack, 0);
    swapcontext(&here, &there);
    withdraw(&request);
}

static void *fibres_buffer;

static void offer_fibres_buffer(void)
{
    OFFER(fibres_buffer, 4, MPI_DOUBLE);
}

__attribute__((noinline)) static void run_fibre(char *stack, size_t bytes)
{
    ucontext_t here, there;
    double values[4];
    int pending;
    MPI_Request request;
    fibres_buffer = values;
    MPI_Irecv(&pending, 1, MPI_INT, 0, 98, SELF, &request);
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    there.uc_link = &here;
    makecontext(&there, offer_fibres_buffer, 0);
    swapcontext(&here, &there);
    withdraw(&request);
}

SCENARIO(a_coroutine_whose_stack_is_a_local)
{
    char stack[1 << 19];
    run_fibre(stack, sizeof stack);
}

struct header {
    long count, step;
};

struct link {
    struct link *next, *previous;
};

SCENARIO(structs_behind_a_header_or_a_link)
{
    MPI_Datatype entry;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &entry);
    entry = committed(entry);
    struct header *header = calloc(6, sizeof *header);
    struct link *link = calloc(4, sizeof *link);
    OFFER(header + 1, 5, entry);
    OFFER(link + 2, 1, entry);
}

__attribute__((noinline)) static void make_rows(double **rows, int count)
{
    double *row;
    int i;
    for (i = 0; i < count; i++)
        rows[i] = row = calloc(10, sizeof *row);
}

__attribute__((noinline)) static void share_last_row(double **rows, int count)
{
    int *counts; /* where `row` was */
    int i = count - 1;
    MPI_Bcast(rows[i], 10, MPI_DOUBLE, 0, WORLD);
    counts = malloc(sizeof *counts);
    free(counts);
}

SCENARIO(a_pointer_that_has_no_value_yet)
{
    double **rows = malloc(100 * sizeof *rows);
    make_rows(rows, 100);
    share_last_row(rows, 100);
}

__attribute__((noinline)) static void share_either(int is_detailed)
{
    int summary[4];
    if (is_detailed) {
        double details[64];
        for (int i = 0; i < 64; i++)
            details[i] = i;
        MPI_Bcast(details, 64, MPI_DOUBLE, 0, WORLD);
    } else {
        for (int i = 0; i < 4; i++)
            summary[i] = i;
        MPI_Bcast(summary, 4, MPI_INT, 0, WORLD);
    }
}

SCENARIO(one_merged_call_for_an_outer_and_an_inner_array)
{
    share_either(rank + peer);
    share_either(rank * peer);
}

struct far_halo { double *values; };
struct far_mesh { struct far_halo *halo; };
struct far_level { struct far_mesh *mesh; };
struct far_run { struct far_level *level; };

SCENARIO(a_freed_pointer_in_sight_and_the_right_one_far_off)
{
    struct far_run *run = malloc(sizeof *run);
    run->level = malloc(sizeof *run->level);
    run->level->mesh = malloc(sizeof *run->level->mesh);
    run->level->mesh->halo = malloc(sizeof *run->level->mesh->halo);
    double **rows = calloc(100, sizeof *rows);
    int *marks = malloc(936);
    keep(marks);
    free(marks);
    run->level->mesh->halo->values = malloc(936);
    OFFER(run->level->mesh->halo->values, 117, MPI_DOUBLE);
    free(run->level->mesh->halo->values);
    run->level->mesh->halo->values = NULL;
    rows[99] = malloc(936);
    OFFER(rows[99], 117, MPI_DOUBLE);
}

SCENARIO(a_piece_of_a_pool_far_off_beside_a_long_array)
{
    struct far_halo *cells = calloc(300000, sizeof *cells);
    struct far_level *level = malloc(sizeof *level);
    level->mesh = malloc(sizeof *level->mesh);
    level->mesh->halo = malloc(sizeof *level->mesh->halo);
    int *pool = malloc(4000);
    keep(cells);
    keep(level);
    level->mesh->halo->values = (double *)(pool + 500);
    OFFER(level->mesh->halo->values, 100, MPI_DOUBLE);
}

struct record {
    long id;
    double values[];
};

struct triangle {
    double a[3], b[3], c[3];
};

SCENARIO(records_of_a_chosen_length_and_corners_of_triangles)
{
    MPI_Datatype record, corner;
    MPI_Type_create_struct(2, (int[]){1, 5}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_LONG, MPI_DOUBLE}, &record);
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, 8, 16},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE}, &corner);
    struct record *records = calloc(10, sizeof *records + 5 * sizeof(double));
    struct triangle triangles[4];
    OFFER(records, 10, committed(record));
    OFFER(triangles, 12, committed(corner));
}

SCENARIO(bytes_that_start_at_an_array_member)
{
    static struct triangle triangles[20];
    struct { int id; double x[3]; struct { double z; int last; } inner; } nested;
    OFFER((char *)triangles + 96, 500, MPI_BYTE);
    OFFER(nested.x, 36, MPI_BYTE);
}

SCENARIO(lanes_of_a_vector_register)
{
    typedef long long lanes __attribute__((vector_size(16)));
    lanes histogram[4];
    OFFER(histogram, 16, MPI_INT);
}

SCENARIO(a_child_that_frees_a_pending_buffer)
{
    int *buffer = malloc(40), status;
    MPI_Request request;
    MPI_Irecv(buffer, 10, MPI_INT, 0, 98, SELF, &request);
    pid_t child = fork();
    if (child == 0) {
        free(buffer);
        _exit(7);
    }
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    withdraw(&request);
    free(buffer);
}

struct task {
    double *result;
    char stack[8184];
};
static _Alignas(4096) double *sealed[1024];

SCENARIO(pointers_in_pages_that_are_closed)
{
    struct task *tasks = aligned_alloc(4096, 4 * sizeof *tasks);
    memset(tasks, 0, 4 * sizeof *tasks);
    tasks[3].result = calloc(10, sizeof(double));
    REQUIRE(mprotect(&tasks[1], 4096, PROT_NONE) == 0 && mprotect(sealed, 4096, PROT_NONE) == 0);
    OFFER(tasks[3].result, 10, MPI_DOUBLE);
    int *piece = (int *)(tasks[3].result + 4);
    OFFER(piece, 2, MPI_INT);
    REQUIRE(mprotect(&tasks[1], 4096, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(mprotect(sealed, 4096, PROT_READ | PROT_WRITE) == 0);
    keep(tasks);
}

/* The second is likely to be loaded where the first was. */
SCENARIO(libraries_that_come_and_go)
{
    const char *const names[] = {"./plugin_short.so", "./plugin_long.so"};
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(names[i], RTLD_NOW);
        REQUIRE(library);
        ((void (*)(void))dlsym(library, "share"))();
        dlclose(library);
    }
}

/* Last of all, since nothing is known of the heap from here on. */
SCENARIO(a_library_that_goes_around_malloc)
{
    void *library = dlopen("./plugin_short.so", RTLD_NOW | RTLD_DEEPBIND);
    void *(*allocate)(size_t) = dlsym(library, "allocate");
    void (*release)(void *) = dlsym(library, "release");
    OFFER(allocate(4000), 1000, MPI_INT);
    release(malloc(3001));
    OFFER(allocate(3008), 3008, MPI_BYTE);
}
