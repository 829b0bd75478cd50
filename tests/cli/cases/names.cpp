// Fails in the user's own code, within namespaces that belong to others.
#include <mpislice/failure.h>

#include "hooks.hpp"

namespace physics {

template <typename T> struct grid {
    __attribute__((noinline)) void relax(T *cell)
    {
        auto visit = [&] { std::hash<cell_key>()(cell_key{cell}); }; // lambda
        std::function<void()> step = visit;
        step(); // relax
    }
};

} // namespace physics

int *volatile nowhere;

int main()
{
    mps_watch_signals();
    physics::grid<int>().relax(nowhere); // main
}
