/* Random structs with holes before, between and behind their members, in random slices. */
#include "ring.h"
#include "specimen.h"
#include "spy.h"

#include <stddef.h>

enum { MOST_MEMBERS = 7, MOST_STRUCTS = 3000, SPECIMENS = 120 };

typedef struct {
    element_kind kind;
    int member_count;
    struct {
        int offset, bytes;
    } members[MOST_MEMBERS]; /* in the order of the datatype */
} form;

static form random_form(dice *d)
{
    form f = {.member_count = 1 + (int)roll(d, roll(d, 2) ? 2 : MOST_MEMBERS)};
    int end = (int)roll(d, 2) * (int)roll(d, 9), offsets[MOST_MEMBERS], lengths[MOST_MEMBERS];
    for (int i = 0; i < f.member_count; i++) {
        f.members[i].offset = end;
        f.members[i].bytes = 1 + (int)roll(d, roll(d, 3) ? 18 : 80);
        end += f.members[i].bytes + (int)roll(d, 6);
        f.kind.sent_bytes += (size_t)f.members[i].bytes;
    }
    shuffle(d, f.members, (size_t)f.member_count, sizeof *f.members);
    for (int i = 0; i < f.member_count; i++) {
        offsets[i] = f.members[i].offset;
        lengths[i] = f.members[i].bytes;
    }
    MPI_Datatype tight;
    f.kind.size = (size_t)end + ((size_t)end == f.kind.sent_bytes);
    MPI_Type_indexed(f.member_count, lengths, offsets, MPI_UNSIGNED_CHAR, &tight);
    MPI_Type_create_resized(tight, 0, (MPI_Aint)f.kind.size, &f.kind.datatype);
    MPI_Type_commit(&f.kind.datatype);
    MPI_Type_free(&tight);
    return f;
}

/* Adjacent structs, whose holes differ from the specimen's. */
typedef struct {
    unsigned char *bytes;
    mps_slice slice;
} source;

static source make_source(const form *f, size_t count)
{
    const size_t bytes = count * f->kind.size;
    source s = {calloc(bytes + 1, 1), MPS_NONE};
    assert_non_null(s.bytes);
    s.slice = mps_typed(mps_describe(s.bytes, "source", MPS_STRUCT, f->kind.size, 0, 1,
                                     (ptrdiff_t[]){(ptrdiff_t)count}, bytes),
                        f->kind.datatype);
    return s;
}

/* Gives the source new contents, and expects the members of its first structs to arrive. */
static void renew(const form *f, const source *from, specimen *to, size_t count, dice *d)
{
    const size_t salt = roll(d, 251);
    for (size_t i = 0; i < to->count * f->kind.size; i++)
        from->bytes[i] = (unsigned char)((i + salt) % 251);
    for (size_t i = 0; i < count; i++)
        for (int m = 0; m < f->member_count; m++)
            memcpy((char *)expected_at(to, i) + f->members[m].offset,
                   from->bytes + i * f->kind.size + f->members[m].offset,
                   (size_t)f->members[m].bytes);
}

static void assert_as_expected(const specimen *s)
{
    assert_int_equal(memcmp(s->memory, s->expected, s->bytes), 0);
}

static void for_each_specimen(void (*attempt)(const form *, const source *, specimen *, dice *))
{
    for (uint64_t seed = 0; seed < SPECIMENS; seed++) {
        dice d = {seed};
        form f = random_form(&d);
        shape selected = random_shape(&d);
        while (count_of_shape(selected) > MOST_STRUCTS)
            selected = random_shape(&d);
        specimen s = make_specimen(&d, f.kind, selected);
        const source from = make_source(&f, s.count);
        attempt(&f, &from, &s, &d);
        verify_specimen(&s);
        free(from.bytes);
        MPI_Type_free(&f.kind.datatype);
    }
}

static void receive_repeatedly(const form *f, const source *from, specimen *to, dice *d)
{
    const way how = (way)roll(d, WAYS);
    for (int step = 0; step < STEPS_TO_A_PLAN; step++) {
        renew(f, from, to, to->count, d);
        assert_ok(pass_on(how, from->slice, to->slice, 0, WORLD));
        assert_as_expected(to);
    }
}

TEST(a_receive_fills_the_members_and_spares_the_holes)
{
    for_each_specimen(receive_repeatedly);
}

static void receive_fewer(const form *f, const source *from, specimen *to, dice *d)
{
    const size_t count = roll(d, to->count + 1);
    mps_request request;
    renew(f, from, to, count, d);
    assert_ok(mps_irecv_upto(to->slice, PREVIOUS, 0, WORLD, &request));
    assert_ok(mps_send(mps_rows(from->slice, 0, (ptrdiff_t)count), NEXT, 0, WORLD));
    assert_ok(mps_wait(&request, MPI_STATUS_IGNORE));
}

TEST(so_does_one_that_falls_short)
{
    for_each_specimen(receive_fewer);
}

static void receive_one_too_many(const form *f, const source *from, specimen *to, dice *d)
{
    const way how = (way)roll(d, WAYS);
    const ptrdiff_t bytes = (ptrdiff_t)((to->count + 1) * f->kind.sent_bytes);
    unsigned char *longer = calloc((size_t)bytes, 1); /* Open MPI cuts it only if it has no holes */
    for (int step = 0; step < STEPS_TO_A_PLAN; step++)
        assert_ok(pass_on(how, from->slice, to->slice, 0, WORLD));
    assert_refused(pass_on(how, MPS_PTR(longer, bytes), to->slice, 0, WORLD), MPI_ERR_TRUNCATE,
                   "too long");
    renew(f, from, to, to->count, d);
    assert_ok(pass_on(how, from->slice, to->slice, 0, WORLD));
    free(longer);
}

TEST(one_struct_too_many_is_refused)
{
    for_each_specimen(receive_one_too_many);
}

static void broadcast(const form *f, const source *from, specimen *to, dice *d)
{
    for (int root = 0; root < ranks; root++) {
        renew(f, from, to, root == rank ? 0 : to->count, d);
        assert_ok(mps_bcast(root == rank ? from->slice : to->slice, root, WORLD));
        assert_as_expected(to);
    }
}

static void exchange_with_all(const form *f, const source *from, specimen *to, dice *d)
{
    mps_slice out[2] = {MPS_NONE, MPS_NONE}, in[2] = {MPS_NONE, MPS_NONE};
    out[NEXT] = from->slice;
    in[PREVIOUS] = to->slice;
    for (int step = 0; step < 4; step++) {
        renew(f, from, to, to->count, d);
        assert_ok(mps_alltoall(out, in, (size_t)ranks, WORLD));
        assert_as_expected(to);
    }
}

TEST(collectives_spare_the_holes_too)
{
    for_each_specimen(broadcast);
    for_each_specimen(exchange_with_all);
}

/* ---- Routes ---- */

enum { ROWS = 300, COLUMNS = 100 };

typedef struct {
    int id;
    double mass;
} particle;

static particle sent[ROWS][COLUMNS], received[ROWS][COLUMNS];
static MPI_Datatype particle_type;

static mps_slice columns_of(particle (*grid)[COLUMNS], int width)
{
    return mps_cols(mps_typed(MPS_PTR(grid, ROWS), particle_type), 0, width);
}

static bool is_packed_once_it_repeats(mps_slice out, mps_slice in)
{
    for (int step = 0; step < STEPS_TO_A_PLAN; step++)
        assert_ok(pass_on(BY_WAITALL, out, in, 0, WORLD));
    return spy.posted_buffer != sent;
}

TEST(only_narrow_blocks_are_packed)
{
    assert_true(is_packed_once_it_repeats(columns_of(sent, 3), columns_of(received, 3)));
    assert_false(is_packed_once_it_repeats(columns_of(sent, 80), columns_of(received, 80)));
    assert_int_equal(is_packed_once_it_repeats(columns_of(sent, 1), columns_of(received, 1)),
                     !UNDER_OPEN_MPI);
    assert_int_equal(is_packed_once_it_repeats(mps_rows(columns_of(sent, 2), 0, 31),
                                               mps_rows(columns_of(received, 2), 0, 31)),
                     !UNDER_OPEN_MPI);
}

TEST(a_list_gets_a_datatype_only_if_it_lasts)
{
    mps_range runs[ROWS];
    for (int i = 0; i < ROWS; i++)
        runs[i] = (mps_range){7 * i % ROWS, 7 * i % ROWS + 1};
    for (size_t n = 20; n <= ROWS; n += ROWS - 20) {
        const int commits = spy.commits;
        for (size_t fewer = 1; fewer < 10; fewer++)
            assert_ok(pass_on(BY_WAITALL, mps_runs(columns_of(sent, 1), runs, n - fewer),
                              mps_runs(columns_of(received, 1), runs + fewer, n - fewer), 0,
                              WORLD));
        assert_int_equal(spy.commits, commits);
        assert_int_equal(is_packed_once_it_repeats(mps_runs(columns_of(sent, 1), runs, n),
                                                   mps_runs(columns_of(received, 1), runs, n)),
                         !UNDER_OPEN_MPI);
    }
}

static int make_datatype(__attribute__((unused)) void **state)
{
    MPI_Type_create_struct(2, (int[]){1, 1},
                           (MPI_Aint[]){offsetof(particle, id), offsetof(particle, mass)},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &particle_type);
    return MPI_Type_commit(&particle_type);
}

static int free_datatype(__attribute__((unused)) void **state)
{
    return MPI_Type_free(&particle_type);
}

#define WITH_DATATYPE(test) cmocka_unit_test_setup_teardown(test, make_datatype, free_datatype)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_DATATYPE(only_narrow_blocks_are_packed),
        WITH_DATATYPE(a_list_gets_a_datatype_only_if_it_lasts),
        cmocka_unit_test(a_receive_fills_the_members_and_spares_the_holes),
        cmocka_unit_test(so_does_one_that_falls_short),
        cmocka_unit_test(one_struct_too_many_is_refused),
        cmocka_unit_test(collectives_spare_the_holes_too),
    };
    return run_suite(tests, LENGTH(tests), MPI_THREAD_SINGLE);
}
