/* Each collective against a serial oracle, on random slices. In some trials some ranks make the
 * plain MPI call instead, and in some the ranks form two unequal groups. */
#include "mpi_suite.h"
#include "specimen.h"
#include "spy.h"

enum { MOST_RANKS = 16 };

static int trials = 200;
static size_t fixed_bytes; /* of each message, if not 0 */

typedef struct {
    dice shared, own;
    MPI_Comm comm;
    bool is_inter, is_plain, is_in_place;
    int me, first_local, locals, first_peer, peers; /* groups are ranges of world ranks */
    int root, root_argument;                        /* in the world, and as MPI wants it */
    element_kind kind;
    uint64_t seed;
    int posts;
} trial;

static MPI_Comm inter = MPI_COMM_NULL;

static trial begin_trial(uint64_t seed)
{
    trial t = {{seed}, {seed << 8 | (uint64_t)rank}, WORLD, .seed = seed, .posts = spy.posts};
    const int split = (ranks + 2) / 3;
    t.is_inter = ranks > 1 && !fixed_bytes && roll(&t.shared, 3) == 0;
    t.is_in_place = !t.is_inter && roll(&t.shared, 3) == 0;
    t.is_plain = roll(&t.shared, 3) == 0 && !t.is_in_place && roll(&t.own, 2);
    t.kind = fixed_bytes ? unsigned_element() : random_element(&t.shared);
    t.root = t.root_argument = (int)roll(&t.shared, (size_t)ranks);
    t.locals = t.peers = ranks;
    if (t.is_inter) {
        const bool is_low = rank < split;
        if (inter == MPI_COMM_NULL) {
            MPI_Comm group;
            MPI_Comm_split(WORLD, is_low, rank, &group);
            MPI_Intercomm_create(group, 0, WORLD, is_low ? split : 0, 0, &inter);
            MPI_Comm_free(&group);
        }
        t.comm = inter;
        t.first_local = is_low ? 0 : split;
        t.first_peer = is_low ? split : 0;
        t.locals = is_low ? split : ranks - split;
        t.peers = ranks - t.locals;
        t.root_argument = (t.root < split) != is_low ? t.root - t.first_peer
                          : t.root == rank           ? MPI_ROOT
                                                     : MPI_PROC_NULL;
    }
    t.me = rank - t.first_local;
    return t;
}

static void end_trial(const trial *t, const char *mpi_call)
{
    assert_int_equal(spy.posts, t->posts + 1);
    assert_string_equal(spy.last, mpi_call);
    assert_int_equal(spy.twice_read, 0);
}

static bool talks_to_root(const trial *t)
{
    return t->root_argument != MPI_ROOT && t->root_argument != MPI_PROC_NULL;
}

static uint64_t message(int from, int to)
{
    return (uint64_t)from * 64 + (uint64_t)to;
}

static size_t length(const trial *t, int from, int to)
{
    dice d = {t->seed << 16 | message(from, to)};
    if (fixed_bytes)
        return fixed_bytes / t->kind.size / (from == to && from == MOST_RANKS ? 1 : (size_t)ranks);
    return roll(&d, 5) ? count_of_shape(random_shape(&d)) : 0;
}

enum { ALL = MOST_RANKS };

static specimen with_count(trial *t, size_t count)
{
    return make_specimen(&t->own, t->kind, shape_with_count(&t->own, count));
}

static specimen to_send(trial *t, int from, int to)
{
    specimen s = with_count(t, length(t, from, to));
    fill_specimen(&s, message(from, to));
    return s;
}

static specimen to_receive(trial *t, int from, int to)
{
    specimen s = with_count(t, length(t, from, to));
    expect_message(&s, message(from, to), s.count);
    return s;
}

/* Specimens, with the flat copy and the counts that a plain call needs. */
typedef struct {
    int n;
    specimen specimens[MOST_RANKS];
    mps_slice slices[MOST_RANKS];
    int counts[MOST_RANKS], at[MOST_RANKS];
    unsigned char *flat;
} side;

static void add(side *s, const trial *t, specimen part)
{
    const size_t first = s->n ? (size_t)s->at[s->n - 1] + (size_t)s->counts[s->n - 1] : 0;
    s->flat = realloc(s->flat, (first + part.count + 1) * part.kind.size);
    for (size_t i = 0; t->is_plain && i < part.count; i++)
        memcpy(s->flat + (first + i) * part.kind.size, part.at[i], part.kind.size);
    s->at[s->n] = (int)first;
    s->counts[s->n] = (int)part.count;
    s->slices[s->n] = part.count == 0 && !t->is_inter && t->seed % 2 ? MPS_NONE : part.slice;
    s->specimens[s->n++] = part;
}

static void verify(side *s, const trial *t)
{
    for (int part = 0; part < s->n; part++) {
        specimen *p = &s->specimens[part];
        for (size_t i = 0; t->is_plain && i < p->count; i++)
            memcpy(p->at[i], s->flat + (s->at[part] + i) * p->kind.size, p->kind.size);
        verify_specimen(p);
    }
    free(s->flat);
}

/* What a rank gives for an argument that it does not use: ignored, however bad. */
static mps_slice nonsense(void)
{
    static int unused[2];
    return mps_rows(MPS_ARRAY(unused), -1, 99);
}

static mps_slice only(const side *s)
{
    return s->n ? s->slices[0] : nonsense();
}

#define EACH_TRIAL(t)                                                                              \
    for (trial t = begin_trial(0); (t).seed < (uint64_t)trials; (t) = begin_trial((t).seed + 1))

TEST(bcast_gives_every_rank_the_roots_elements)
{
    EACH_TRIAL (t) {
        side data = {0};
        if (rank == t.root || talks_to_root(&t))
            add(&data, &t, rank == t.root ? to_send(&t, ALL, ALL) : to_receive(&t, ALL, ALL));
        assert_ok(t.is_plain ? MPI_Bcast(data.flat, data.counts[0], t.kind.datatype,
                                         t.root_argument, t.comm)
                             : mps_bcast(only(&data), t.root_argument, t.comm));
        verify(&data, &t);
        end_trial(&t, "MPI_Bcast");
    }
}

TEST(scatter_gives_each_rank_its_part)
{
    EACH_TRIAL (t) {
        side parts = {0}, mine = {0};
        const bool is_in_place = rank == t.root && t.is_in_place;
        for (int i = 0; rank == t.root && i < t.peers; i++)
            add(&parts, &t, to_send(&t, rank, t.first_peer + i));
        if (talks_to_root(&t) && !is_in_place)
            add(&mine, &t, to_receive(&t, t.root, rank));
        assert_ok(t.is_plain
                      ? MPI_Scatterv(parts.flat, parts.counts, parts.at, t.kind.datatype, mine.flat,
                                     mine.counts[0], t.kind.datatype, t.root_argument, t.comm)
                      : mps_scatter(parts.n ? parts.slices : NULL, (size_t)parts.n,
                                    is_in_place ? parts.slices[t.me] : only(&mine), t.root_argument,
                                    t.comm));
        verify(&parts, &t);
        verify(&mine, &t);
        end_trial(&t, "MPI_Scatterv");
    }
}

static void prepare_gather(trial *t, int to, bool has_parts, side *parts, side *mine)
{
    for (int from = t->first_peer; has_parts && from < t->first_peer + t->peers; from++)
        add(parts, t,
            from == rank && t->is_in_place ? to_send(t, from, to) : to_receive(t, from, to));
    if (!(has_parts && t->is_in_place) && (to == ALL || talks_to_root(t)))
        add(mine, t, to_send(t, rank, to));
}

TEST(gather_fills_the_roots_parts)
{
    EACH_TRIAL (t) {
        side parts = {0}, mine = {0};
        prepare_gather(&t, t.root, rank == t.root, &parts, &mine);
        assert_ok(t.is_plain
                      ? MPI_Gatherv(mine.flat, mine.counts[0], t.kind.datatype, parts.flat,
                                    parts.counts, parts.at, t.kind.datatype, t.root_argument,
                                    t.comm)
                      : mps_gather(parts.n && t.is_in_place ? parts.slices[t.me] : only(&mine),
                                   parts.slices, (size_t)parts.n, t.root_argument, t.comm));
        verify(&parts, &t);
        verify(&mine, &t);
        end_trial(&t, "MPI_Gatherv");
    }
}

TEST(allgather_fills_every_ranks_parts)
{
    EACH_TRIAL (t) {
        side parts = {0}, mine = {0};
        prepare_gather(&t, ALL, true, &parts, &mine);
        assert_ok(t.is_plain
                      ? MPI_Allgatherv(mine.flat, mine.counts[0], t.kind.datatype, parts.flat,
                                       parts.counts, parts.at, t.kind.datatype, t.comm)
                      : mps_allgather(t.is_in_place ? parts.slices[t.me] : only(&mine),
                                      parts.slices, (size_t)parts.n, t.comm));
        verify(&parts, &t);
        verify(&mine, &t);
        end_trial(&t, "MPI_Allgatherv");
    }
}

static specimen to_swap(trial *t, int peer)
{
    specimen s = with_count(t, length(t, rank < peer ? rank : peer, rank < peer ? peer : rank));
    fill_specimen(&s, message(rank, peer));
    expect_message(&s, message(peer, rank), s.count);
    return s;
}

TEST(alltoall_swaps_a_part_with_every_rank)
{
    EACH_TRIAL (t) {
        side out = {0}, in = {0};
        for (int peer = t.first_peer; peer < t.first_peer + t.peers; peer++) {
            add(&in, &t, t.is_in_place ? to_swap(&t, peer) : to_receive(&t, peer, rank));
            if (!t.is_in_place)
                add(&out, &t, to_send(&t, rank, peer));
        }
        /* One that repeats keeps plans. In place, an odd number of swaps is like one. */
        for (int left = t.seed % 4 == 0 && !fixed_bytes ? 5 : 1; left > 0; left--) {
            t.posts = spy.posts;
            assert_ok(t.is_plain ? MPI_Alltoallv(out.flat, out.counts, out.at, t.kind.datatype,
                                                 in.flat, in.counts, in.at, t.kind.datatype, t.comm)
                                 : mps_alltoall(t.is_in_place ? in.slices : out.slices, in.slices,
                                                (size_t)in.n, t.comm));
        }
        verify(&out, &t);
        verify(&in, &t);
        end_trial(&t, "MPI_Alltoallv");
    }
}

/* The user's operation: exclusive or of the bytes that the datatype covers. */
static void xor_bytes(void *in, void *inout, int *count, MPI_Datatype *type)
{
    MPI_Aint lower, extent;
    int size;
    MPI_Type_get_extent(*type, &lower, &extent);
    MPI_Type_size(*type, &size);
    for (MPI_Aint i = 0; i < *count; i++)
        for (int byte = 0; byte < size; byte++)
            ((unsigned char *)inout)[i * extent + byte] ^=
                ((const unsigned char *)in)[i * extent + byte];
}

static MPI_Op operation_for(const trial *t)
{
    static MPI_Op own = MPI_OP_NULL;
    if (own == MPI_OP_NULL)
        MPI_Op_create(xor_bytes, true, &own);
    return t->kind.element == MPS_UNSIGNED ? MPI_SUM : own;
}

static specimen contribution(trial *t)
{
    specimen s = with_count(t, length(t, ALL, ALL));
    fill_specimen(&s, message(rank, ALL));
    return s;
}

/* Expects `count` elements, from `at` on, to become the reduction of those from `first` on. */
static void expect_reduction(const trial *t, specimen *s, size_t at, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned result[4] = {0};
        for (int peer = t->first_peer; peer < t->first_peer + t->peers; peer++) {
            unsigned value[4] = {0};
            write_value(value, t->kind, message(peer, ALL), first + i);
            for (int word = 0; word < 4; word++)
                result[word] = t->kind.element == MPS_UNSIGNED ? result[word] + value[word]
                                                               : result[word] ^ value[word];
        }
        memcpy(expected_at(s, at + i), result, t->kind.sent_bytes);
    }
}

static void prepare_reduction(trial *t, bool gives, bool gets, side *in, side *out)
{
    if (gives && !(gets && t->is_in_place))
        add(in, t, contribution(t));
    if (!gets)
        return;
    add(out, t, t->is_in_place ? contribution(t) : with_count(t, length(t, ALL, ALL)));
    expect_reduction(t, out->specimens, 0, 0, out->specimens->count);
}

TEST(reduce_combines_at_the_root)
{
    EACH_TRIAL (t) {
        side in = {0}, out = {0};
        char ignored = 0; /* MPICH refuses a null buffer, even where it reads none */
        prepare_reduction(&t, talks_to_root(&t), rank == t.root, &in, &out);
        assert_ok(t.is_plain ? MPI_Reduce(in.n ? (char *)in.flat : &ignored, out.flat,
                                          in.n ? in.counts[0] : out.counts[0], t.kind.datatype,
                                          operation_for(&t), t.root_argument, t.comm)
                             : mps_reduce(only(out.n && t.is_in_place ? &out : &in), only(&out),
                                          operation_for(&t), t.root_argument, t.comm));
        verify(&in, &t);
        verify(&out, &t);
        end_trial(&t, "MPI_Reduce");
    }
}

TEST(allreduce_combines_on_every_rank)
{
    EACH_TRIAL (t) {
        side in = {0}, out = {0};
        prepare_reduction(&t, true, true, &in, &out);
        assert_ok(t.is_plain ? MPI_Allreduce(in.flat, out.flat, in.counts[0], t.kind.datatype,
                                             operation_for(&t), t.comm)
                             : mps_allreduce(only(t.is_in_place ? &out : &in), only(&out),
                                             operation_for(&t), t.comm));
        verify(&in, &t);
        verify(&out, &t);
        end_trial(&t, "MPI_Allreduce");
    }
}

TEST(reduce_scatter_gives_each_rank_its_part_of_the_result)
{
    EACH_TRIAL (t) {
        side in = {0}, out = {0};
        size_t counts[MOST_RANKS], first = 0, left = length(&t, ALL, ALL);
        int narrow[MOST_RANKS];
        for (int i = 0; i < t.locals; i++) {
            counts[i] = i == t.locals - 1 ? left : roll(&t.shared, left / 2 + 1);
            narrow[i] = (int)counts[i];
            left -= counts[i];
            first += i < t.me ? counts[i] : 0;
        }
        add(&in, &t, contribution(&t));
        if (!t.is_in_place)
            add(&out, &t, with_count(&t, counts[t.me]));
        side *result = t.is_in_place ? &in : &out;
        expect_reduction(&t, result->specimens, 0, first, counts[t.me]);
        assert_ok(t.is_plain ? MPI_Reduce_scatter(in.flat, out.flat, narrow, t.kind.datatype,
                                                  operation_for(&t), t.comm)
                             : mps_reduce_scatter(only(&in), only(result), counts, (size_t)t.locals,
                                                  operation_for(&t), t.comm));
        verify(&in, &t);
        verify(&out, &t);
        end_trial(&t, "MPI_Reduce_scatter");
    }
}

TEST(a_type_that_is_chosen_by_its_precision_takes_mpis_operations)
{
    MPI_Datatype real;
    double sum = 1;
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real);
    const mps_slice typed = mps_typed(MPS_VALUE(sum), real);
    assert_ok(mps_allreduce(typed, typed, MPI_SUM, WORLD));
    assert_true(sum == ranks);
}

/* With the argument "megabyte", each collective moves 1 MB: enough for Open MPI to cut it into
 * segments on 16 ranks. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bcast_gives_every_rank_the_roots_elements),
        cmocka_unit_test(scatter_gives_each_rank_its_part),
        cmocka_unit_test(gather_fills_the_roots_parts),
        cmocka_unit_test(allgather_fills_every_ranks_parts),
        cmocka_unit_test(alltoall_swaps_a_part_with_every_rank),
        cmocka_unit_test(reduce_combines_at_the_root),
        cmocka_unit_test(allreduce_combines_on_every_rank),
        cmocka_unit_test(reduce_scatter_gives_each_rank_its_part_of_the_result),
        cmocka_unit_test(a_type_that_is_chosen_by_its_precision_takes_mpis_operations),
    };
    if (argc > 1 && strcmp(argv[1], "megabyte") == 0) {
        fixed_bytes = 1 << 20;
        trials = 3;
    }
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
