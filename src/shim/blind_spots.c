#include "shim/blind_spots.h"

#include "shim/binaries.h"
#include "shim/memory.h"

#include <fnmatch.h>
#include <gelf.h>
#include <mpi.h>
#include <string.h>
#include <strings.h>

/* What follows MPI_ in a name. `unwrapped` calls are missed however they are made, and `wrapped`
 * ones only if they bypass the C interface. */
static const struct {
    const char *wrapped, *unwrapped;
} calls[BLIND_TO_ALLOCATIONS] = {
    [BLIND_TO_REQUESTS] = {"@(wait*|test|test_|test_f08*|testa*|testsome*|request_free*)", ""},
    [BLIND_TO_DATATYPES] = {"type_@(commit|contiguous|*vector|*indexed|struct|create_|dup)*",
                            "@(type_@(*_c|get_contents|create_f90*|hvector|hindexed|struct)|"
                            "file_get_view)"},
    [BLIND_TO_COMMUNICATORS] = {"@(comm_@(dup|idup|split|create)|*@(cart|graph)_@(create|sub)|"
                                "intercomm_)*",
                                "*comm_@(spawn*|accept|connect|join|idup_with_info|*_from_group*)"},
    [BLIND_TO_OPERATIONS] = {"op_create*", "op_create_c"},
    [BLIND_TO_MESSAGES] = {"*@(send|recv|barrier|bcast|gather|scatter|alltoall|reduce|scan)*",
                           "@(*@(send|recv|bcast|gather|scatter|alltoall|reduce|scan)*_c|"
                           "*@(barrier|bcast|gather|scatter|alltoall|reduce|scan)*_init|"
                           "p@(send|recv)_init)"},
};

static bool is_blind[BLIND_SPOTS];

static bool bypasses_c_interface(const char *name)
{
    bool is_c = strncmp(name, "MPI_", 4) == 0 && name[5] >= 'a' && name[5] <= 'z';
#ifdef MPICH /* whose Fortran bindings call MPI_, but for those of the mpi_f08 module */
    return !is_c && (strncasecmp(name, "PMPI_", 5) == 0 || strcasestr(name, "_f08"));
#else
    return !is_c;
#endif
}

static void note_import(const char *name)
{
    is_blind[BLIND_TO_ALLOCATIONS] |=
        fnmatch("@(?(__)?(s)brk|__libc_*alloc|__libc_memalign)", name, FNM_EXTMATCH) == 0;
    const char *suffix = name + (name[0] == 'P' || name[0] == 'p');
    if (strncasecmp(suffix, "MPI_", 4) != 0 || !suffix[4])
        return;
    suffix += 4;
    for (int spot = 0; spot < BLIND_TO_ALLOCATIONS; spot++)
        is_blind[spot] |=
            fnmatch(calls[spot].unwrapped, suffix, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ||
            (bypasses_c_interface(name) &&
             fnmatch(calls[spot].wrapped, suffix, FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

static void note_imports(const struct binary *binary, Elf *elf, Elf_Scn *section, size_t names)
{
    (void)binary;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF)
            note_import(name);
    }
}

bool may_miss(enum blind_spot spot)
{
    static struct binary *last_read;
    struct binary *binary = binaries();
    for (binary = last_read ? last_read->next : binary; binary; binary = binary->next) {
        if (binary->origin == ORIGIN_USER && binary->is_loaded)
            visit_sections(binary, SHT_DYNSYM, note_imports);
        last_read = binary;
    }
    return is_blind[spot];
}
