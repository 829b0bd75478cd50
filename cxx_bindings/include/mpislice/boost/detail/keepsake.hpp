// A list of runs or a table of rows, shared by the slices that point into it. It is not a
// std::shared_ptr, whose members are not always inlined: a call to one makes the compiler build the
// whole slice in memory and copy it, even where there is no list.
#ifndef MPISLICE_BOOST_DETAIL_KEEPSAKE_HPP
#define MPISLICE_BOOST_DETAIL_KEEPSAKE_HPP

#include <mpislice/boost/detail/recycling.hpp>
#include <mpislice/boost/error.hpp>

#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

namespace mpislice::detail {

class keepsake {
public:
    MPISLICE_INLINE keepsake() = default;

    // Room for `count` items, which also keeps `earlier` alive.
    template <class Item>
    MPISLICE_INLINE static keepsake with_room_for(std::size_t count, keepsake earlier)
    {
        std::size_t bytes = 0;
        if (__builtin_mul_overflow(count, sizeof(Item), &bytes) ||
            __builtin_add_overflow(bytes, sizeof(header), &bytes))
            throw std::bad_array_new_length();
        void *const memory = spare_blocks::take(bytes);
        keepsake made;
        made.list_ = new (memory) header{{1}, bytes, std::exchange(earlier.list_, nullptr)};
        return made;
    }

    MPISLICE_INLINE keepsake(const keepsake &other) noexcept : list_(other.list_)
    {
        if (list_)
            list_->owners.fetch_add(1, std::memory_order_relaxed);
    }

    MPISLICE_INLINE keepsake(keepsake &&other) noexcept : list_(other.list_)
    {
        other.list_ = nullptr;
    }

    MPISLICE_INLINE keepsake &operator=(keepsake other) noexcept
    {
        other.list_ = std::exchange(list_, other.list_);
        return *this;
    }

    MPISLICE_INLINE ~keepsake()
    {
        if (list_)
            release(list_);
    }

    MPISLICE_INLINE explicit operator bool() const { return list_ != nullptr; }

    template <class Item>
    MPISLICE_INLINE Item *items() const
    {
        return reinterpret_cast<Item *>(list_ + 1);
    }

    // Not counting what it keeps alive.
    std::size_t footprint() const { return spare_blocks::block_size_for(list_->bytes); }

private:
    struct header {
        std::atomic<std::size_t> owners;
        std::size_t bytes;
        header *earlier;
    };

    // The only owner has no other thread to race with, and skips the locked instruction.
    __attribute__((noinline)) static void release(header *list) noexcept
    {
        while (list && (list->owners.load(std::memory_order_acquire) == 1 ||
                        list->owners.fetch_sub(1, std::memory_order_acq_rel) == 1)) {
            header *const earlier = list->earlier;
            spare_blocks::give_back(list, list->bytes);
            list = earlier;
        }
    }

    header *list_ = nullptr;
};

} // namespace mpislice::detail

#endif
