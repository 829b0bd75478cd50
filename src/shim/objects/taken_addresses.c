#include "shim/objects/taken_addresses.h"

#include "shim/interpose.h"

#include <mpi.h>

enum { MOST_ADDRESSES = 1024 };

static uintptr_t addresses[MOST_ADDRESSES];
static size_t address_count;

EXPORT int MPI_Get_address(const void *location, MPI_Aint *address)
{
    size_t index = __atomic_fetch_add(&address_count, 1, __ATOMIC_RELAXED);
    if (index < MOST_ADDRESSES)
        __atomic_store_n(&addresses[index], (uintptr_t)location, __ATOMIC_RELAXED);
    return PMPI_Get_address(location, address);
}

bool may_have_taken_address(uintptr_t start, size_t size)
{
    size_t count = __atomic_load_n(&address_count, __ATOMIC_RELAXED);
    if (count > MOST_ADDRESSES)
        return true;
    for (size_t i = 0; i < count; i++)
        if (__atomic_load_n(&addresses[i], __ATOMIC_RELAXED) - start <= size)
            return true;
    return false;
}
