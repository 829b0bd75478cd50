/* Structs whose datatype leaves bytes out. Some are a guard against long messages by themselves. */
#include "ring.h"

enum { MEMBERS = 4, MOST = 600, LONG = 20000, REPEATS = 5, UNTOUCHED = -1 };

typedef struct {
    int member[MEMBERS];
} record;

/* Each bit of `sent` stands for a member. */
static MPI_Datatype type_with(unsigned sent)
{
    int places[MEMBERS] = {0}, n = 0;
    for (int i = 0; i < MEMBERS; i++)
        if (sent >> i & 1)
            places[n++] = i;
    MPI_Datatype members, type;
    MPI_Type_create_indexed_block(n, 1, places, MPI_INT, &members);
    MPI_Type_create_resized(members, 0, sizeof(record), &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&members);
    return type;
}

static record records[LONG];
static int flat[LONG];

static void assert_untouched(int first, int end)
{
    for (int i = first * MEMBERS; i < end * MEMBERS; i++)
        assert_int_equal(records[i / MEMBERS].member[i % MEMBERS], UNTOUCHED);
}

/* The slice moves on at each repeat, so a plan that is kept must serve another address. */
static void for_each_receive(void (*attempt)(way how, unsigned sent, mps_slice in, int first,
                                             int n))
{
    static const int counts[] = {1, 2, 3, MOST};
    for (unsigned sent = 0; sent < (1 << MEMBERS) - 1; sent++) {
        MPI_Datatype type = type_with(sent);
        for (size_t i = 0; i < LENGTH(counts) * WAYS * REPEATS; i++) {
            const int first = 1 + (int)(i % REPEATS), n = counts[i / REPEATS / WAYS];
            memset(records, UNTOUCHED, sizeof records);
            attempt((way)(i / REPEATS % WAYS), sent,
                    mps_rows(mps_typed(MPS_ARRAY(records), type), first, first + n), first, n);
            assert_untouched(0, first);
            assert_untouched(first + n, 2 * MOST);
        }
        MPI_Type_free(&type);
    }
}

static void receive_exactly(way how, unsigned sent, mps_slice in, int first, int n)
{
    const int length = n * __builtin_popcount(sent);
    for (int i = 0; i < length; i++)
        flat[i] = i + first;
    assert_ok(pass_on(how, mps_rows(MPS_ARRAY(flat), 0, length), in, 0, WORLD));
    for (int i = 0, next = first; i < n * MEMBERS; i++)
        assert_int_equal(records[first + i / MEMBERS].member[i % MEMBERS],
                         sent >> i % MEMBERS & 1 ? next++ : UNTOUCHED);
}

TEST(a_message_fills_the_members_that_are_sent_and_no_others)
{
    for_each_receive(receive_exactly);
}

static void receive_too_much(way how, unsigned sent, mps_slice in, int first, int n)
{
    const int length = first % 2 ? LONG : n * MEMBERS;
    assert_refused(pass_on(how, mps_rows(MPS_ARRAY(flat), 0, length), in, 0, WORLD),
                   MPI_ERR_TRUNCATE, "too long");
    for (int i = 0; i < n * MEMBERS; i++)
        if (!(sent >> i % MEMBERS & 1))
            assert_int_equal(records[first + i / MEMBERS].member[i % MEMBERS], UNTOUCHED);
}

TEST(a_long_message_reaches_neither_the_holes_nor_past_the_slice)
{
    for_each_receive(receive_too_much);
}

/* A plan that fails is not kept, so the long message comes after good ones. */
static void receive_too_much_at_last(way how, unsigned sent, mps_slice in, int first, int n)
{
    (first < REPEATS ? receive_exactly : receive_too_much)(how, sent, in, first, n);
}

TEST(nor_does_one_that_meets_a_kept_plan)
{
    for_each_receive(receive_too_much_at_last);
}

TEST(nor_one_that_meets_a_column_or_no_rows_of_structs_that_send_nothing)
{
    MPI_Datatype type = type_with(0);
    const mps_slice grid = mps_typed(MPS_PTR(records, 4, 2), type);
    const mps_slice slices[] = {mps_cols(grid, 0, 1), mps_rows(grid, 0, 0)};
    memset(records, UNTOUCHED, sizeof records);
    for (size_t i = 0; i < LENGTH(slices) * WAYS; i++)
        assert_refused(pass_on((way)(i % WAYS), MPS_ARRAY(flat), slices[i / WAYS], 0, WORLD),
                       MPI_ERR_TRUNCATE, "too long");
    assert_untouched(0, LONG);
    MPI_Type_free(&type);
}

/* MPI may give the freed handle to the next datatype. No fence serves a rank's own message. */
TEST(a_datatype_that_sends_nothing_is_not_taken_for_its_successor)
{
    for (int step = 0; step < 4 * REPEATS; step++) {
        const int length = step / REPEATS % 2;
        MPI_Datatype type = type_with((unsigned)length);
        assert_ok(mps_sendrecv(mps_rows(MPS_ARRAY(flat), 0, length), rank, 0,
                               mps_typed(MPS_VALUE(records[0]), type), rank, 0, WORLD,
                               MPI_STATUS_IGNORE));
        MPI_Type_free(&type);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_fills_the_members_that_are_sent_and_no_others),
        cmocka_unit_test(a_long_message_reaches_neither_the_holes_nor_past_the_slice),
        cmocka_unit_test(nor_does_one_that_meets_a_kept_plan),
        cmocka_unit_test(nor_one_that_meets_a_column_or_no_rows_of_structs_that_send_nothing),
        cmocka_unit_test(a_datatype_that_sends_nothing_is_not_taken_for_its_successor),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
