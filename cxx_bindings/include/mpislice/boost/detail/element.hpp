// Which C++ types are elements, and the datatypes of those that Boost.MPI describes.
#ifndef MPISLICE_BOOST_DETAIL_ELEMENT_HPP
#define MPISLICE_BOOST_DETAIL_ELEMENT_HPP

#include <boost/mpi/datatype.hpp>
#include <boost/serialization/utility.hpp> // a std::pair's members
#include <mpislice/boost/error.hpp>
#include <mpislice/describe.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <new>
#include <type_traits>

namespace mpislice::detail {

template <class T>
inline constexpr bool never = false;

template <class T>
using plain = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
inline constexpr bool is_struct = !std::is_void_v<T> && mps_element_of<T>() == MPS_STRUCT;

template <class T>
inline constexpr bool has_datatype = !is_struct<T> || boost::mpi::is_mpi_datatype<plain<T>>::value;

// Stands in for a T, which need not have a default constructor.
template <class T>
struct zeroed {
    T &get() { return *std::launder(reinterpret_cast<T *>(bytes)); }
    alignas(T) unsigned char bytes[sizeof(T)] = {};
};

inline void free_at_finalize(MPI_Datatype *type)
{
    const auto release = [](MPI_Comm, int, void *value, void *) {
        return MPI_Type_free(static_cast<MPI_Datatype *>(value));
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, type);
    MPI_Comm_free_keyval(&key);
}

// Boost's datatype spans only the members that serialize() lists. If that leaves out the first or
// the last, an array of T would be walked with the wrong stride.
inline void stretch_to(MPI_Aint size, MPI_Datatype *type)
{
    MPI_Aint lower = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(*type, &lower, &extent);
    if (lower == 0 && extent == size)
        return;
    MPI_Type_create_resized(*type, 0, size, type);
    MPI_Type_commit(type);
    free_at_finalize(type);
}

// Boost's cache of datatypes has no lock of its own.
inline std::mutex boost_datatype_lock;

// MPI_DATATYPE_NULL while MPI is not running; the call is then refused for that reason.
template <class T>
MPI_Datatype boost_datatype()
{
    static MPI_Datatype type = MPI_DATATYPE_NULL;
    static std::atomic<bool> is_built{false};
    if (is_built.load(std::memory_order_acquire))
        return type;
    const std::lock_guard<std::mutex> lock(boost_datatype_lock);
    if (!is_built && mpi_is_running()) {
        type = boost::mpi::get_mpi_datatype<T>(std::make_unique<zeroed<T>>()->get());
        stretch_to(sizeof(T), &type);
        is_built = true;
    }
    return type;
}

} // namespace mpislice::detail

#endif
