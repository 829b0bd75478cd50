#include "comm/open_mpi.h"

#include <string.h>

/* The start of mca_base_component_t, unchanged since version 2.0. */
struct component {
    int version[3];
    char project[16];
    int project_version[3];
    char framework[32];
    int framework_version[3];
    char name[64];
};

extern const struct component mca_pml_base_selected_component
    __attribute__((weak, visibility("default")));

bool runs_on(const char *layer_name)
{
    const struct component *layer = &mca_pml_base_selected_component;
    return layer && strcmp(layer->framework, "pml") == 0 && strcmp(layer->name, layer_name) == 0;
}

int mca_base_var_find_by_name(const char *name, int *index)
    __attribute__((weak, visibility("default")));
int mca_base_var_get_value(int index, const void *value, void *source, const char **file)
    __attribute__((weak, visibility("default")));

/* Not through MPI_T, which loads every component, and so also lists those that are not in use. */
const void *find_setting(const char *name)
{
    const void *value = NULL;
    int index;
    if (mca_base_var_find_by_name && mca_base_var_get_value &&
        mca_base_var_find_by_name(name, &index) == 0)
        mca_base_var_get_value(index, (const void *)&value, NULL, NULL);
    return value;
}

/* The place depends on how Open MPI was built, so the world is searched for its own handler. */
size_t find_handler_word(void)
{
    size_t found = 0;
#if OMPI_MAJOR_VERSION == 4 || OMPI_MAJOR_VERSION == 5
    enum { WORDS_OF_THE_WORLD = 512 / sizeof(void *) }; /* part of their ABI */
    MPI_Errhandler handler;
    if (PMPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler) != MPI_SUCCESS)
        return 0;
    for (size_t word = 1; word < WORDS_OF_THE_WORLD && !found; word++)
        found = handler_in_word(MPI_COMM_WORLD, word) == handler ? word : 0;
    PMPI_Errhandler_free(&handler);
#endif
    return found;
}
