// The C++ contenders: slices through the bindings, and plain Boost.MPI, which has no strided form
// and so packs by hand.
#include "transfer.h"

#include <boost/mpi/nonblocking.hpp>
#include <mpislice/boost.hpp>

#include <array>

namespace ms = mpislice;

namespace {

const boost::mpi::communicator &world()
{
    static const boost::mpi::communicator instance;
    return instance;
}

template <class Step>
void for_element_of(const transfer &t, Step step)
{
    switch (t.regions->element_size) {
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

template <class Element>
MPISLICE_INLINE auto slice_of(const region &r, Element *array)
{
    const int *extent = r.extent;
    const int *lo = r.start;
    const int *n = r.length;
    if (r.runs)
        return ms::runs(ms::view(array, extent[0]), r.runs, static_cast<std::size_t>(r.run_count));
    if (extent[0] == 1)
        return ms::block(ms::view(array, extent[1], extent[2]), lo[1], lo[1] + n[1], lo[2],
                         lo[2] + n[2]);
    return ms::dim(ms::block(ms::view(array, extent[0], extent[1], extent[2]), lo[0], lo[0] + n[0],
                             lo[1], lo[1] + n[1]),
                   2, lo[2], lo[2] + n[2]);
}

} // namespace

void round_trip_of_cxx_slices(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    for_element_of(t, [&](auto *pointer) {
        auto *array = reinterpret_cast<decltype(pointer)>(t.arrays[0]);
        for (int sender = 0; sender < 2; sender++) {
            const region &r = *region_of(&t, turn, sender);
            if (t.is_blocking && sender == rank)
                ms::send(world(), peer, 0, slice_of(r, array));
            else if (t.is_blocking)
                ms::recv(world(), peer, 0, slice_of(r, array));
            else if (sender == rank)
                ms::isend(world(), peer, 0, slice_of(r, array)).wait();
            else
                ms::irecv(world(), peer, 0, slice_of(r, array)).wait();
        }
    });
}

void exchange_of_cxx_slices(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    for_element_of(t, [&](auto *pointer) {
        auto *in = reinterpret_cast<decltype(pointer)>(array_to_fill(&t, turn));
        auto *out = reinterpret_cast<decltype(pointer)>(array_to_send(&t, turn));
        std::array<ms::request, 2> requests{
            ms::irecv(world(), peer, 0, slice_of(*region_of(&t, turn, peer), in)),
            ms::isend(world(), peer, 0, slice_of(*region_of(&t, turn, rank), out))};
        ms::wait_all(requests);
    });
}

void round_trip_of_boost(void *state, unsigned turn)
{
    const auto &t = *static_cast<const transfer *>(state);
    for_element_of(t, [&](auto *pointer) {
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
    for_element_of(t, [&](auto *pointer) {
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
