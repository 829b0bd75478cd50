// Storage for the lists that the bindings build for a call: runs, rows, parts and requests. Each
// thread keeps the blocks that it frees, so an exchange that repeats stops allocating.
#ifndef MPISLICE_BOOST_DETAIL_RECYCLING_HPP
#define MPISLICE_BOOST_DETAIL_RECYCLING_HPP

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace mpislice::detail {

class spare_blocks {
public:
    static void *take(std::size_t bytes)
    {
        if (bytes > most_kept)
            return ::operator new(bytes);
        const int order = order_of(bytes);
        block *const spare = kept.first[order];
        if (!spare)
            return allocate(size_of(order));
        kept.first[order] = spare->next;
        kept.room += size_of(order);
        return spare;
    }

    static void give_back(void *memory, std::size_t bytes) noexcept
    {
        const int order = order_of(bytes);
        // Full shelves start again, or sizes that are no longer used would keep them full.
        if (bytes <= most_kept && size_of(order) > kept.room)
            free_all();
        if (bytes > most_kept || size_of(order) > kept.room) {
            ::operator delete(memory);
            return;
        }
        kept.first[order] = new (memory) block{kept.first[order]};
        kept.room -= size_of(order);
    }

    static std::size_t block_size_for(std::size_t bytes)
    {
        return bytes > most_kept ? bytes : size_of(order_of(bytes));
    }

private:
    static constexpr int highest_order = 24;
    static constexpr std::size_t most_kept = std::size_t{1} << highest_order;

    struct block {
        block *next;
    };

    // It has no destructor, so a static slice can still be freed after the thread's cleanup.
    struct shelves {
        block *first[highest_order + 1];
        std::size_t room;
        bool has_cleanup;
    };

    struct cleanup {
        ~cleanup()
        {
            free_all();
            kept.room = 0;
        }
    };

    // Blocks come in powers of two, from 64 bytes.
    static int order_of(std::size_t bytes) { return 64 - __builtin_clzll((bytes - 1) | 63U); }
    static std::size_t size_of(int order) { return std::size_t{1} << order; }

    __attribute__((cold, noinline)) static void free_all() noexcept
    {
        for (int order = 0; order <= highest_order; order++) {
            for (block *&first = kept.first[order]; first; kept.room += size_of(order))
                ::operator delete(std::exchange(first, first->next));
        }
    }

    __attribute__((cold, noinline)) static void *allocate(std::size_t bytes)
    {
        if (!std::exchange(kept.has_cleanup, true)) {
            static thread_local const cleanup at_thread_exit;
            kept.room = most_kept;
        }
        return ::operator new(bytes);
    }

    static inline thread_local shelves kept = {};
};

template <class T>
struct recycling_allocator {
    using value_type = T;

    recycling_allocator() = default;

    template <class Other>
    recycling_allocator(const recycling_allocator<Other> &) noexcept
    {
    }

    T *allocate(std::size_t n) { return static_cast<T *>(spare_blocks::take(n * sizeof(T))); }
    void deallocate(T *items, std::size_t n) { spare_blocks::give_back(items, n * sizeof(T)); }

    friend bool operator==(recycling_allocator, recycling_allocator) { return true; }
    friend bool operator!=(recycling_allocator, recycling_allocator) { return false; }
};

template <class T>
using recycled_vector = std::vector<T, recycling_allocator<T>>;

// Uninitialised items for the length of one call. A few of them lie on the stack.
template <class T>
class scratch_array {
public:
    explicit scratch_array(std::size_t size)
        : size_(size), data_(size <= few ? few_ : recycling_allocator<T>().allocate(size))
    {
    }

    scratch_array(const scratch_array &) = delete;
    scratch_array &operator=(const scratch_array &) = delete;

    ~scratch_array()
    {
        if (size_ > few)
            recycling_allocator<T>().deallocate(data_, size_);
    }

    T *data() const { return data_; }
    T &operator[](std::size_t index) const { return data_[index]; }
    std::size_t size() const { return size_; }

private:
    static constexpr std::size_t few = 16;

    std::size_t size_;
    T *data_;
    T few_[few];
};

} // namespace mpislice::detail

#endif
