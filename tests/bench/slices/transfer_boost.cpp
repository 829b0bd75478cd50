// The C++ contenders: slices through the bindings, and plain Boost.MPI, which has no strided form
// and so packs by hand.
#include "transfer.h"

#include <boost/mpi/nonblocking.hpp>
#include <mpislice/boost.hpp>

#include <array>
#include <type_traits>

namespace ms = mpislice;

namespace {

const boost::mpi::communicator &world()
{
    static const boost::mpi::communicator instance;
    return instance;
}

template <class Step>
auto for_element_of(const region &r, Step step)
{
    switch (r.element_size) {
    case 1:
        return step(static_cast<unsigned char *>(nullptr));
    case 4:
        return step(static_cast<float *>(nullptr));
    case 8:
        return step(static_cast<double *>(nullptr));
    default:
        return step(static_cast<long double *>(nullptr));
    }
}

template <class Element, region_form Form>
MPISLICE_INLINE auto slice_of(const region &r, char *bytes)
{
    auto *array = reinterpret_cast<Element *>(bytes);
    const int *extent = r.extent;
    const int *lo = r.start;
    const int *n = r.length;
    if constexpr (Form == RUNS)
        return ms::runs(ms::view(array, extent[0]), r.runs, static_cast<std::size_t>(r.run_count));
    else if constexpr (Form == MATRIX)
        return ms::block(ms::view(array, extent[1], extent[2]), lo[1], lo[1] + n[1], lo[2],
                         lo[2] + n[2]);
    else
        return ms::dim(ms::block(ms::view(array, extent[0], extent[1], extent[2]), lo[0],
                                 lo[0] + n[0], lo[1], lo[1] + n[1]),
                       2, lo[2], lo[2] + n[2]);
}

template <class Element, region_form Form>
void round_trip(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    for (int sender = 0; sender < 2; sender++) {
        const region &r = *region_of(&t, turn, sender);
        if (t.is_blocking && sender == rank)
            ms::send(world(), peer, 0, slice_of<Element, Form>(r, t.arrays[0]));
        else if (t.is_blocking)
            ms::recv(world(), peer, 0, slice_of<Element, Form>(r, t.arrays[0]));
        else if (sender == rank)
            ms::isend(world(), peer, 0, slice_of<Element, Form>(r, t.arrays[0])).wait();
        else
            ms::irecv(world(), peer, 0, slice_of<Element, Form>(r, t.arrays[0])).wait();
    }
}

template <class Element, region_form Form>
void exchange(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    const region &in = *region_of(&t, turn, peer);
    const region &out = *region_of(&t, turn, rank);
    if (t.is_blocking) {
        ms::sendrecv(world(), peer, 0, slice_of<Element, Form>(out, array_to_send(&t, turn)), peer,
                     0, slice_of<Element, Form>(in, array_to_fill(&t, turn)));
        return;
    }
    std::array<ms::request, 2> requests{
        ms::irecv(world(), peer, 0, slice_of<Element, Form>(in, array_to_fill(&t, turn))),
        ms::isend(world(), peer, 0, slice_of<Element, Form>(out, array_to_send(&t, turn)))};
    ms::wait_all(requests);
}

template <class Element, region_form Form>
step_function *step_for(bool is_exchange)
{
    return is_exchange ? exchange<Element, Form> : round_trip<Element, Form>;
}

} // namespace

step_function *step_of_cxx_slices(const region *r, bool is_exchange)
{
    return for_element_of(*r, [&](auto *pointer) {
        using element = std::remove_pointer_t<decltype(pointer)>;
        return r->form == RUNS     ? step_for<element, RUNS>(is_exchange)
               : r->form == MATRIX ? step_for<element, MATRIX>(is_exchange)
                                   : step_for<element, BOX>(is_exchange);
    });
}

void round_trip_of_boost(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    for_element_of(*t.regions, [&](auto *pointer) {
        auto *flat = reinterpret_cast<decltype(pointer)>(t.is_contiguous ? t.arrays[0] : t.flat[0]);
        for (int sender = 0; sender < 2; sender++) {
            const region *r = region_of(&t, turn, sender);
            if (sender == rank && !t.is_contiguous)
                pack_by_hand(r, t.arrays[0], t.flat[0]);
            if (t.is_blocking && sender == rank)
                world().send(peer, 0, flat, r->count);
            else if (t.is_blocking)
                world().recv(peer, 0, flat, r->count);
            else if (sender == rank)
                world().isend(peer, 0, flat, r->count).wait();
            else
                world().irecv(peer, 0, flat, r->count).wait();
            if (sender != rank && !t.is_contiguous)
                unpack_by_hand(r, t.arrays[0], t.flat[0]);
        }
    });
}

void exchange_of_boost(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    for_element_of(*t.regions, [&](auto *pointer) {
        const region *sent = region_of(&t, turn, rank);
        const region *received = region_of(&t, turn, peer);
        char *in = t.is_contiguous ? array_to_fill(&t, turn) : t.flat[1];
        char *out = t.is_contiguous ? array_to_send(&t, turn) : t.flat[0];
        auto receiving =
            world().irecv(peer, 0, reinterpret_cast<decltype(pointer)>(in), received->count);
        if (!t.is_contiguous)
            pack_by_hand(sent, array_to_send(&t, turn), out);
        auto sending =
            world().isend(peer, 0, reinterpret_cast<decltype(pointer)>(out), sent->count);
        receiving.wait();
        if (!t.is_contiguous)
            unpack_by_hand(received, array_to_fill(&t, turn), in);
        sending.wait();
    });
}
