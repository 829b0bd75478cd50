#include "support.hpp"

#include <boost/multi_array.hpp>

#include <array>
#include <complex>
#include <span>

struct with_destructor {
    int id;
    ~with_destructor() { id = -1; }

    template <class Archive>
    void serialize(Archive &archive, unsigned)
    {
        archive &id;
    }
};
BOOST_IS_MPI_DATATYPE(with_destructor)

BOOST_FIXTURE_TEST_SUITE(containers, job)

BOOST_AUTO_TEST_CASE(a_scalar_is_one_element)
{
    CHECK_SAME(on_the_wire(7), ints{7});
}

BOOST_AUTO_TEST_CASE(selections_of_a_c_array_travel_in_row_major_order)
{
    const int a[3][3] = {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}};
    CHECK_SAME(on_the_wire(a), counting(9));
    CHECK_SAME(on_the_wire(ms::rows(a, 1, 3)), counting(6, 3));
    CHECK_SAME(on_the_wire(ms::cols(a, 1, 2)), ints{1, 4, 7});
    CHECK_SAME(on_the_wire(ms::block(a, 0, 2, 1, 3)), ints{1, 2, 4, 5});
    CHECK_SAME(on_the_wire(ms::rows(ms::rows(a, 1, 3), 1, 2)), ints{6, 7, 8});
    CHECK_SAME(on_the_wire(ms::runs(a, {{2, 3}, {0, 1}})), ints{6, 7, 8, 0, 1, 2});
    CHECK_SAME(ms::count(ms::cols(a, 0, 2)), 6U);
}

BOOST_AUTO_TEST_CASE(fixed_arrays_nest_inside_other_containers)
{
    const std::array<std::array<int, 2>, 2> nested = {{{0, 1}, {2, 3}}};
    const std::vector<std::array<int, 3>> points = {{0, 1, 2}, {3, 4, 5}};
    const std::array<int[2], 2> mixed[2] = {{{{0, 1}, {2, 3}}}, {{{4, 5}, {6, 7}}}};
    CHECK_SAME(on_the_wire(ms::cols(nested, 1, 2)), ints{1, 3});
    CHECK_SAME(on_the_wire(ms::cols(points, 2, 3)), ints{2, 5});
    CHECK_SAME(on_the_wire(ms::dim(mixed, 2, 1, 2)), ints{1, 3, 5, 7});
}

BOOST_AUTO_TEST_CASE(a_vector_counts_its_size_and_not_its_capacity)
{
    ints v = {1, 2};
    v.reserve(30);
    CHECK_SAME(on_the_wire(v), ints{1, 2});
    CHECK_SAME(on_the_wire(ints()), ints{});
    CHECK_REFUSED("[0, 30)", on_the_wire(ms::rows(v, 0, 30)));
    CHECK_REFUSED("int[5][6]", on_the_wire(ms::view(v, 5, 6)));
}

BOOST_AUTO_TEST_CASE(a_temporary_span_can_be_written_through)
{
    ints v(4);
    copy(ints{5, 6}, std::span(v).subspan(1, 2));
    CHECK_SAME(v, ints{0, 5, 6, 0});
    CHECK_SAME(on_the_wire(std::span<const int, 2>(v.data(), 2)), ints{0, 5});
}

BOOST_AUTO_TEST_CASE(a_view_gives_a_shape_to_a_pointer_or_a_vector)
{
    const ints v = counting(8);
    const int a[2][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}};
    const int(*const to_rows)[4] = a;
    CHECK_SAME(on_the_wire(ms::cols(ms::view(v.data(), 4, 2), 1, 2)), ints{1, 3, 5, 7});
    CHECK_SAME(on_the_wire(ms::dim(ms::view(v, 2, 2U, 2L), 1, 1, 2)), ints{2, 3, 6, 7});
    CHECK_SAME(on_the_wire(ms::cols(ms::view(to_rows, 2), 3, 4)), ints{3, 7});
    CHECK_REFUSED("-1", on_the_wire(ms::view(v.data(), -1)));
}

BOOST_AUTO_TEST_CASE(nested_vectors_travel_flat_and_must_be_equally_long)
{
    std::vector<ints> m(3, ints(2));
    copy(counting(6), m);
    CHECK_SAME(m, std::vector<ints>{{0, 1}, {2, 3}, {4, 5}});
    CHECK_SAME(on_the_wire(ms::cols(m, 1, 2)), ints{1, 3, 5});
    CHECK_SAME(on_the_wire(ms::runs(m, {{2, 3}, {0, 1}})), ints{4, 5, 0, 1});
    CHECK_SAME(on_the_wire(std::vector<ints>()), ints{});
    const std::vector<ints> no_rows;
    CHECK_SAME(on_the_wire(ms::cols(no_rows, 0, 2)), ints{});
    m[2].pop_back();
    CHECK_REFUSED("row 2", on_the_wire(m));
}

BOOST_AUTO_TEST_CASE(row_pointers_travel_flat)
{
    int first[2] = {0, 1}, second[2] = {2, 3};
    int *table[2] = {second, first};
    CHECK_SAME(on_the_wire(ms::row_ptrs(table, 2, 2)), ints{2, 3, 0, 1});
}

BOOST_AUTO_TEST_CASE(a_multi_array_counts_from_zero_whatever_its_bases)
{
    boost::multi_array<int, 2> m(boost::extents[3][2]);
    m.reindex(1);
    copy(counting(6), m);
    CHECK_SAME(m[3][2], 5);
    CHECK_SAME(on_the_wire(ms::rows(m, 0, 1)), ints{0, 1});
    CHECK_SAME(on_the_wire(m[2]), ints{2, 3});
    copy(ints{8, 9}, boost::multi_array_ref<int, 2>(m.data(), boost::extents[1][2]));
    CHECK_SAME(m[1][2], 9);
}

BOOST_AUTO_TEST_CASE(a_multi_array_in_another_order_is_refused)
{
    boost::multi_array<int, 2> fortran(boost::extents[3][2], boost::fortran_storage_order());
    CHECK_REFUSED("row-major", on_the_wire(fortran));

    const std::size_t order[2] = {1, 0};
    const bool ascending[2] = {false, true};
    boost::multi_array<int, 2> flipped(boost::extents[3][2],
                                       boost::general_storage_order<2>(order, ascending));
    CHECK_REFUSED("row-major", on_the_wire(flipped));

    boost::multi_array<int, 2> plain(boost::extents[3][2]);
    CHECK_REFUSED("row-major",
                  on_the_wire(plain[boost::indices[boost::multi_array_types::index_range()][0]]));
}

BOOST_AUTO_TEST_CASE(runs_keep_their_own_ranges)
{
    const ints v = counting(20);
    std::vector<std::pair<int, int>> ranges = {{4, 6}, {1, 2}};
    const auto selected = ms::runs(v, ranges);
    ranges.assign(50, {0, 0});
    const std::vector<ms::slice<const int>> copies(2, selected);
    CHECK_SAME(on_the_wire(copies[1]), ints{4, 5, 1});
}

BOOST_AUTO_TEST_CASE(c_macros_make_slices_in_cxx_too)
{
    int a[2][2] = {{0, 1}, {2, 3}};
    int *p = a[0], *table[2] = {a[1], a[0]};
    CHECK_SAME(on_the_wire(ms::cols(MPS_ARRAY(a), 0, 1)), ints{0, 2});
    CHECK_SAME(on_the_wire(MPS_ROW_PTRS(table, 2, 1)), ints{2, 0});
    CHECK_REFUSED("of a,", on_the_wire(ms::rows(MPS_ARRAY(a), 0, 3)));
    mps_sendrecv(MPS_PTR(p, 1), 0, 0, MPS_VALUE(a[1][1]), 0, 0, self, MPI_STATUS_IGNORE);
    CHECK_SAME(a[1][1], 0);
}

BOOST_AUTO_TEST_CASE(c_macros_take_cs_complex_numbers_and_packed_members)
{
    __extension__ double _Complex z[1] = {{1, 2}};
    const std::vector<std::complex<double>> expected = {{1, 2}};
    CHECK_SAME(on_the_wire<std::complex<double>>(MPS_ARRAY(z), MPI_C_DOUBLE_COMPLEX), expected);

    struct __attribute__((packed, aligned(4))) {
        int one, two[2];
    } tight = {1, {2, 3}};
    CHECK_SAME(on_the_wire(MPS_ARRAY(tight.two)), ints{2, 3});
}

BOOST_AUTO_TEST_CASE(complex_numbers_and_enums_have_their_own_types)
{
    using complexes = std::vector<std::complex<double>>;
    enum class colour : short { red = 3 };
    const complexes z = {{1, 2}, {3, 4}};
    CHECK_SAME(on_the_wire<std::complex<double>>(z, MPI_C_DOUBLE_COMPLEX), z);
    CHECK_SAME(on_the_wire<short>(colour::red, MPI_SHORT), std::vector<short>{3});
}

BOOST_AUTO_TEST_CASE(a_struct_keeps_the_members_that_serialize_omits)
{
    const particle from[2][2] = {{{1, 2, 3, 4}, {5, 6, 7, 8}}, {{9, 10, 11, 12}, {13, 14, 15, 16}}};
    std::vector<particle> to(2, {-1, -1, -1, -1});
    copy(ms::cols(from, 1, 2), to);
    BOOST_CHECK(to[0].id == 6 && to[0].mass == 7 && to[1].id == 14 && to[1].mass == 15);
    BOOST_CHECK(to[0].mark == -1 && to[1].cached == -1);
}

BOOST_AUTO_TEST_CASE(a_boost_datatype_may_have_a_destructor)
{
    const with_destructor from[2] = {{1}, {2}};
    std::vector<with_destructor> to(2);
    copy(from, to);
    CHECK_SAME(to[1].id, 2);
}

BOOST_AUTO_TEST_CASE(typed_gives_any_struct_a_datatype)
{
    struct point {
        int x, y;
    };
    const point points[2] = {{1, 2}, {3, 4}};
    CHECK_SAME(on_the_wire(ms::typed(ms::rows(points, 1, 2), MPI_2INT)), ints{3, 4});
    CHECK_REFUSED("extent", on_the_wire(ms::typed(points, MPI_INT)));
}

BOOST_AUTO_TEST_SUITE_END()
