#include <functional>

struct cell_key {
    volatile int *cell;
};

namespace boost::serialization {
inline void serialize(cell_key key)
{
    *key.cell = 1; // serialize
}
} // namespace boost::serialization

template <> struct std::hash<cell_key> {
    std::size_t operator()(cell_key key) const
    {
        boost::serialization::serialize(key); // hash
        return 0;
    }
};
