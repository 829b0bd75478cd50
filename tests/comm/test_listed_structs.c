/* Listed structs that are only padded go through a buffer, so the library itself must spare the
 * holes. */
#include "ring.h"
#include "spy.h"

enum { MOST_SIZE = 144, MOST_LISTED = 700, SLOT = 5, REPEATS = STEPS_TO_A_PLAN, UNTOUCHED = 0xFF };

static unsigned char listed_out[MOST_LISTED * SLOT * MOST_SIZE], listed_in[sizeof listed_out];

typedef struct {
    int size, first, members; /* in bytes */
    int run_count;
    MPI_Datatype type;
    mps_range runs[MOST_LISTED];
} listing;

static listing make_listing(int size, int first, int members, int run_count, int longest)
{
    listing l = {size, first, members, run_count, MPI_DATATYPE_NULL, {{0, 0}}};
    MPI_Datatype stretch;
    MPI_Type_create_indexed_block(1, members, &first, MPI_UNSIGNED_CHAR, &stretch);
    MPI_Type_create_resized(stretch, 0, size, &l.type);
    MPI_Type_commit(&l.type);
    MPI_Type_free(&stretch);
    for (int i = 0; i < run_count; i++) {
        const int start = SLOT * (11 * i % run_count) + i % 2;
        l.runs[i] = (mps_range){start, start + (i == 3 ? 0 : 1 + i % longest)};
    }
    return l;
}

static mps_slice listed(const listing *l, unsigned char *bytes, int run_count)
{
    const mps_slice all =
        mps_describe(bytes, "structs", MPS_STRUCT, (size_t)l->size, 0, 1,
                     (ptrdiff_t[]){(ptrdiff_t)l->run_count * SLOT}, sizeof listed_in);
    return mps_runs(mps_typed(all, l->type), l->runs, (size_t)run_count);
}

static size_t bytes_of(const listing *l)
{
    return (size_t)l->run_count * SLOT * (size_t)l->size;
}

static void refill(const listing *l, int step)
{
    for (size_t i = 0; i < bytes_of(l); i++)
        listed_out[i] = (unsigned char)((i + (size_t)step) % 251);
    memset(listed_in, UNTOUCHED, bytes_of(l));
}

/* The members of the first runs have arrived, and nothing else has changed. */
static void assert_only_members_arrived(const listing *l, int run_count, bool may_be_anything)
{
    static unsigned char expected[sizeof listed_in];
    memset(expected, UNTOUCHED, bytes_of(l));
    for (int i = 0; i < run_count; i++) {
        for (ptrdiff_t row = l->runs[i].lo; row < l->runs[i].hi; row++) {
            const ptrdiff_t at = row * l->size + l->first;
            memcpy(&expected[at], may_be_anything ? &listed_in[at] : &listed_out[at],
                   (size_t)l->members);
        }
    }
    assert_int_equal(memcmp(listed_in, expected, bytes_of(l)), 0);
}

static void pass_listed_structs(listing *l, way how)
{
    const int n = l->run_count;
    for (int step = 0; step < REPEATS; step++) {
        refill(l, step);
        assert_ok(pass_on(how, listed(l, listed_out, n), listed(l, listed_in, n), 0, WORLD));
        assert_only_members_arrived(l, n, false);
    }
    refill(l, 0);
    const ptrdiff_t bytes = (ptrdiff_t)mps_count(listed(l, listed_in, n)) * l->members;
    const mps_slice too_long = mps_rows(MPS_ARRAY(listed_out), 0, how % 2 ? bytes + 1 : 4 * bytes);
    assert_refused(pass_on(how, too_long, listed(l, listed_in, n), 0, WORLD), MPI_ERR_TRUNCATE,
                   "too long");
    assert_only_members_arrived(l, n, true);
}

TEST(listed_structs_get_their_members_and_nothing_else)
{
    static const int structs[][3] = {{8, 0, 5},   {16, 0, 8},   {24, 0, 17},
                                     {32, 0, 28}, {32, 4, 28},  {40, 0, 33},
                                     {72, 0, 64}, {144, 0, 65}, {144, 0, 1}};
    static const int run_counts[] = {2, 20, MOST_LISTED};
    for (size_t i = 0; i < LENGTH(structs) * LENGTH(run_counts); i++) {
        const int *form = structs[i / LENGTH(run_counts)];
        listing l = make_listing(form[0], form[1], form[2], run_counts[i % LENGTH(run_counts)],
                                 i % 2 ? 1 : 3);
        for (way how = 0; how < WAYS; how++)
            pass_listed_structs(&l, how);
        MPI_Type_free(&l.type);
    }
}

/* MPI may give the handle of the freed datatype to the next, which has no holes. */
TEST(a_short_message_fills_the_first_structs_even_if_their_datatype_is_gone)
{
    for (int n = 0; n <= MOST_LISTED; n += MOST_LISTED / 7) {
        listing l = make_listing(32, 0, 28, MOST_LISTED, 2);
        mps_request request;
        MPI_Datatype successor;
        refill(&l, n);
        assert_ok(mps_irecv_upto(listed(&l, listed_in, MOST_LISTED), PREVIOUS, 0, WORLD, &request));
        assert_ok(mps_send(listed(&l, listed_out, n), NEXT, 0, WORLD));
        MPI_Type_free(&l.type);
        MPI_Type_contiguous(32, MPI_UNSIGNED_CHAR, &successor);
        MPI_Type_commit(&successor);
        assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
        MPI_Type_free(&successor);
        assert_only_members_arrived(&l, n, false);
    }
}

static bool is_packed_once_it_repeats(int members, int longest)
{
    listing l = make_listing(32, 4, members, MOST_LISTED, longest);
    const int n = MOST_LISTED;
    for (int step = 0; step < REPEATS; step++)
        assert_ok(
            pass_on(BY_WAITALL, listed(&l, listed_out, n), listed(&l, listed_in, n), 0, WORLD));
    MPI_Type_free(&l.type);
    return spy.posted_buffer != listed_out;
}

TEST(short_runs_of_padded_structs_are_packed)
{
    assert_true(is_packed_once_it_repeats(28, 1));
#ifdef OPEN_MPI
    assert_false(is_packed_once_it_repeats(28, 4));
    assert_false(is_packed_once_it_repeats(12, 1));
#endif
}

TEST(so_are_longer_ones_that_keep_changing)
{
    listing l = make_listing(32, 0, 28, MOST_LISTED, 4);
    int commits = 0;
    for (int n = MOST_LISTED - 20; n < MOST_LISTED; n++) {
        const mps_slice s = listed(&l, listed_out, n);
        const mps_slice flat = mps_rows(MPS_ARRAY(listed_in), 0, (ptrdiff_t)mps_count(s) * 28);
        commits = n < MOST_LISTED - 10 ? spy.commits : commits;
        assert_ok(n % 2 ? pass_on(BY_SENDRECV, s, flat, 0, WORLD)
                        : pass_on(BY_SENDRECV, flat, s, 0, WORLD));
    }
    assert_int_equal(spy.commits, commits);
    MPI_Type_free(&l.type);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listed_structs_get_their_members_and_nothing_else),
        cmocka_unit_test(a_short_message_fills_the_first_structs_even_if_their_datatype_is_gone),
        cmocka_unit_test(short_runs_of_padded_structs_are_packed),
        cmocka_unit_test(so_are_longer_ones_that_keep_changing),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
