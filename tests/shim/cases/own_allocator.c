/* Correct. Its own `free` passes the checker by, which still sees `aligned_alloc`. */
#include <mpi.h>
#include <stdlib.h>

void *__libc_malloc(size_t bytes);
void __libc_free(void *memory);

void *malloc(size_t bytes)
{
    return __libc_malloc(bytes);
}

void free(void *memory)
{
    __libc_free(memory);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    free(aligned_alloc(16, 40000));
    char *longer = malloc(80000);
    MPI_Bcast(longer, 80000, MPI_CHAR, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
