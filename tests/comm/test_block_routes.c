/* Which ends pack a block under Open MPI on Zen 5, on both sides of a rule's limits. 2 ranks. */
#include "ring.h"
#include "spy.h"

enum { PAGE = 4096, MOST_BYTES = 30 << 20 };

typedef enum { NEITHER, SENDER, RECEIVER, BOTH } packers;
typedef enum { ONE_WAY, RECEIVE_FIRST, SEND_FIRST } form;

typedef struct {
    ptrdiff_t rows, width, stride, first_column;
} block;

static _Alignas(PAGE) char out[MOST_BYTES], in[MOST_BYTES];
static int sending_line, receiving_line;

static void take_new_lines(void)
{
    receiving_line = sending_line + 1;
    sending_line += 2;
}

static mps_slice slice_in(char *array, block b)
{
    return mps_cols(MPS_PTR(array, b.rows, b.stride), b.first_column, b.first_column + b.width);
}

/* Only a staged receive is restarted. */
static bool was_packed(const char *array)
{
    return strcmp(spy.last, "MPI_Start") == 0 ||
           (uintptr_t)spy.posted_buffer - (uintptr_t)array >= MOST_BYTES;
}

static packers post_send(block b, mps_request *request)
{
    const mps_slice s = slice_in(out, b);
    assert_ok(
        mps_isend_at(mps_site_at(__FILE__, sending_line, MPS_RETURN), &s, NEXT, 0, WORLD, request));
    return was_packed(out) ? SENDER : NEITHER;
}

static packers post_receive(block b, mps_request *request)
{
    const mps_slice s = slice_in(in, b);
    assert_ok(mps_irecv_at(mps_site_at(__FILE__, receiving_line, MPS_RETURN), &s, NEXT, 0, WORLD,
                           request));
    return was_packed(in) ? RECEIVER : NEITHER;
}

static packers take_step(form how, block b)
{
    static int step;
    const ptrdiff_t last = (b.rows - 1) * b.stride + b.first_column + b.width - 1;
    mps_request requests[2] = {MPS_REQUEST_NULL, MPS_REQUEST_NULL};
    unsigned ends = NEITHER;
    step = step % 100 + 2;
    out[last] = (char)(step + rank);
    for (int turn = 0; turn < 2; turn++) {
        const bool sends = turn == (how == ONE_WAY ? rank : how == RECEIVE_FIRST);
        ends |= sends ? post_send(b, &requests[turn]) : post_receive(b, &requests[turn]);
        if (how == ONE_WAY || turn == 1)
            assert_ok(mps_waitall(2, requests, MPI_STATUSES_IGNORE));
    }
    assert_int_equal(in[last], step + NEXT);
    return (packers)ends;
}

static void assert_packed_by(packers expected, form how, block b)
{
    take_new_lines();
    take_step(how, (block){100, 50, 99, 0}); /* shows the lines which form they have */
    const packers found = take_step(how, b);
    if (UNDER_OPEN_MPI)
        assert_int_equal(found, expected);
}

TEST(a_column_from_16_bytes_wide_goes_in_place_once_it_outgrows_the_tlb)
{
    assert_packed_by(BOTH, ONE_WAY, (block){3583, 16, 4112, 0});
    assert_packed_by(NEITHER, ONE_WAY, (block){3584, 16, 4112, 0});
    assert_packed_by(BOTH, ONE_WAY, (block){1791, 24, 4112, 0});
    assert_packed_by(NEITHER, ONE_WAY, (block){1792, 24, 4112, 0});
    assert_packed_by(BOTH, ONE_WAY, (block){7167, 15, 4112, 0});
    assert_packed_by(NEITHER, ONE_WAY, (block){7168, 15, 4112, 0});
}

TEST(or_the_cache_sets_of_its_stride)
{
    assert_packed_by(BOTH, ONE_WAY, (block){4095, 16, 512, 0});
    assert_packed_by(NEITHER, ONE_WAY, (block){4096, 16, 512, 0});
}

TEST(one_from_12_bytes_wide_does_from_256_kb_unless_it_is_dense)
{
    assert_packed_by(BOTH, ONE_WAY, (block){21845, 12, 72, 0});
    assert_packed_by(NEITHER, ONE_WAY, (block){21846, 12, 72, 0});
    assert_packed_by(BOTH, ONE_WAY, (block){24000, 11, 72, 0});
    assert_packed_by(BOTH, ONE_WAY, (block){21846, 12, 60, 0});
}

TEST(a_block_from_48_bytes_wide_and_48_kb_is_packed_only_by_its_sender)
{
    for (form how = ONE_WAY; how <= RECEIVE_FIRST; how++) {
        assert_packed_by(BOTH, how, (block){1023, 48, 200, 0});
        assert_packed_by(SENDER, how, (block){1024, 48, 200, 0});
        assert_packed_by(BOTH, how, (block){1100, 47, 200, 0});
    }
}

TEST(a_column_across_the_ends_of_pages_is_packed_from_24_bytes_wide)
{
    assert_packed_by(BOTH, RECEIVE_FIRST, (block){2000, 24, 8192, PAGE - 8});
    assert_packed_by(NEITHER, RECEIVE_FIRST, (block){2000, 23, 8192, PAGE - 8});
    assert_packed_by(BOTH, ONE_WAY, (block){1024, 24, 8192, PAGE - 8});
    assert_packed_by(NEITHER, ONE_WAY, (block){1025, 24, 8192, PAGE - 8});
}

TEST(a_large_exchange_goes_in_place_if_it_is_wide)
{
    assert_packed_by(NEITHER, RECEIVE_FIRST, (block){9000, 96, 1000, 0});
    assert_packed_by(BOTH, RECEIVE_FIRST, (block){9000, 47, 1000, 0});
}

TEST(a_small_block_is_packed_if_many_rows_share_a_cache_set)
{
    take_new_lines();
    for (int step = 0; step < 3; step++) {
        const packers of_few = step > 0 && has_fences() ? NEITHER : BOTH;
        assert_int_equal(take_step(ONE_WAY, (block){15, 200, 4096, 0}), of_few);
        assert_int_equal(take_step(ONE_WAY, (block){17, 128, 4096, 0}), BOTH);
    }
}

typedef struct {
    double mass;
    int cell;
    float charge;
} particle;

enum { PARTICLE_ROWS = 3, PARTICLE_WIDTH = 50, PARTICLE_STRIDE = 52 };

/* Sends `rows` rows to a receive of PARTICLE_ROWS, and returns the receive's result. */
static int exchange_particles(MPI_Datatype type, int rows, unsigned *ends)
{
    const mps_slice from = mps_cols(MPS_PTR((particle *)out, rows, PARTICLE_STRIDE), 0,
                                    PARTICLE_WIDTH),
                    into = mps_cols(MPS_PTR((particle *)in, PARTICLE_ROWS, PARTICLE_STRIDE), 0,
                                    PARTICLE_WIDTH);
    mps_request receiving, sending;
    assert_ok(mps_irecv(mps_typed(into, type), NEXT, 0, WORLD, &receiving));
    *ends = was_packed(in) ? RECEIVER : NEITHER;
    assert_ok(mps_isend(mps_typed(from, type), NEXT, 0, WORLD, &sending));
    *ends |= was_packed(out) ? SENDER : NEITHER;
    assert_ok(mps_wait(&sending, MPI_STATUS_IGNORE));
    return mps_wait(&receiving, MPI_STATUS_IGNORE);
}

TEST(a_small_block_of_structs_goes_in_place_too_and_stops_a_long_message)
{
    enum { BYTES = sizeof(particle[PARTICLE_ROWS + 1][PARTICLE_STRIDE]) };
    MPI_Datatype type;
    unsigned ends;
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){offsetof(particle, mass), offsetof(particle, cell),
                                        offsetof(particle, charge)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, MPI_FLOAT}, &type);
    MPI_Type_commit(&type);
    memset(in, 0, BYTES);
    for (int step = 0; step < 4; step++) {
        const bool is_too_long = step == 3;
        memset(out, 1 + step, BYTES);
        assert_int_equal(exchange_particles(type, PARTICLE_ROWS + is_too_long, &ends),
                         is_too_long ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        assert_int_equal(ends & RECEIVER, step > 0 && has_fences() ? NEITHER : RECEIVER);
        assert_int_equal(ends & SENDER,
                         step > 0 && !is_too_long && has_fences() ? NEITHER : SENDER);
        for (size_t i = 0; i < BYTES; i++) {
            const size_t index = i / sizeof(particle);
            if (index / PARTICLE_STRIDE == PARTICLE_ROWS ||
                index % PARTICLE_STRIDE >= PARTICLE_WIDTH)
                assert_int_equal(in[i], 0);
            else if (!is_too_long)
                assert_int_equal(in[i], 1 + step);
        }
    }
    MPI_Type_free(&type);
}

/* Its receiver packs it only in an exchange. */
static const block fickle = {300, 32, 2048, 0};

TEST(a_modest_plan_follows_its_lines_into_an_exchange)
{
    take_new_lines();
    for (form how = ONE_WAY; how <= RECEIVE_FIRST && UNDER_OPEN_MPI; how++) {
        for (int step = 0; step < 6; step++)
            take_step(how, fickle);
        assert_int_equal(take_step(how, fickle), how == ONE_WAY ? SENDER : BOTH);
    }
}

/* The rule packs this send, so only a trial leaves it in place. */
TEST(a_modest_receive_goes_on_telling_a_send_on_trial_of_the_exchange)
{
    const block tried = {256, 48, 2048, 0};
    take_new_lines();
    for (int step = 0; step < 7 && UNDER_OPEN_MPI; step++)
        assert_int_equal(take_step(RECEIVE_FIRST, tried), step < 4 ? SENDER : NEITHER);
}

static int readings;

/* By this clock every message mostly waits, so that trials end in the rule's route. */
static double counting_clock(void)
{
    static double now;
    readings++;
    return ++now;
}

TEST(and_one_that_is_on_trial_only_one_way)
{
    const block tried = {20, 300, 4096, 0};
    take_new_lines();
    for (int step = 0; step < 6; step++)
        take_step(step < 2 ? ONE_WAY : RECEIVE_FIRST, tried);
    readings = 0;
    for (int step = 0; step < 6; step++)
        take_step(RECEIVE_FIRST, tried);
    assert_int_equal(readings, 0);
}

TEST(a_line_learns_of_an_exchange_from_one_that_knew_of_it)
{
    if (!UNDER_OPEN_MPI)
        return;
    take_new_lines();
    take_step(SEND_FIRST, fickle);
    receiving_line += 1000;
    take_step(SEND_FIRST, fickle);
    assert_true(take_step(RECEIVE_FIRST, fickle) & RECEIVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_from_16_bytes_wide_goes_in_place_once_it_outgrows_the_tlb),
        cmocka_unit_test(or_the_cache_sets_of_its_stride),
        cmocka_unit_test(one_from_12_bytes_wide_does_from_256_kb_unless_it_is_dense),
        cmocka_unit_test(a_block_from_48_bytes_wide_and_48_kb_is_packed_only_by_its_sender),
        cmocka_unit_test(a_column_across_the_ends_of_pages_is_packed_from_24_bytes_wide),
        cmocka_unit_test(a_large_exchange_goes_in_place_if_it_is_wide),
        cmocka_unit_test(a_small_block_is_packed_if_many_rows_share_a_cache_set),
        cmocka_unit_test(a_small_block_of_structs_goes_in_place_too_and_stops_a_long_message),
        cmocka_unit_test(a_modest_plan_follows_its_lines_into_an_exchange),
        cmocka_unit_test(a_modest_receive_goes_on_telling_a_send_on_trial_of_the_exchange),
        cmocka_unit_test(and_one_that_is_on_trial_only_one_way),
        cmocka_unit_test(a_line_learns_of_an_exchange_from_one_that_knew_of_it),
    };
    spy.clock = counting_clock;
    setenv("MPISLICE_TUNING", "zen5", 1);
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
