#include "shim/objects/bypass.h"

#include "shim/binaries.h"
#include "shim/blind_spots.h"
#include "shim/memory.h"

#include <fnmatch.h>
#include <gelf.h>

/* Where the loader writes the address of an allocation function that a library imports. */
static struct import {
    const struct binary *binary;
    const uintptr_t *slot;
} * imports;
static size_t import_count;

static void note_relocations(const struct binary *binary, Elf *elf, Elf_Scn *section,
                             size_t symbol_table)
{
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    Elf_Scn *table = elf_getscn(elf, symbol_table);
    if (!gelf_getshdr(table, &header) || header.sh_type != SHT_DYNSYM)
        return;
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        uintptr_t slot = binary->bias + relocation.r_offset;
        const char *name = index && gelf_getsym(symbols, index, &symbol)
                               ? elf_strptr(elf, header.sh_link, symbol.st_name)
                               : NULL;
        if (name && *name != '_' && slot >= binary->writable_start && slot < binary->end &&
            fnmatch("@(@(m|c|re|aligned_)alloc|?(posix_)memalign|free)", name, FNM_EXTMATCH) == 0)
            APPEND(imports, import_count, (struct import){binary, (const uintptr_t *)slot});
    }
}

bool heap_is_bypassed(void)
{
    static struct binary *last_read;
    static bool is_bypassed;
    struct binary *binary = binaries();
    for (binary = last_read ? last_read->next : binary; binary; binary = binary->next) {
        if (binary->came_later && binary->is_loaded && binary->origin != ORIGIN_MPI)
            visit_sections(binary, SHT_RELA, note_relocations);
        last_read = binary;
    }
    for (size_t i = 0; i < import_count && !is_bypassed; i++) {
        const struct binary *importer = imports[i].binary;
        const struct binary *definer = importer->is_loaded ? binary_at(*imports[i].slot) : NULL;
        is_bypassed = definer && definer != importer && definer->origin == ORIGIN_RUNTIME;
    }
    return is_bypassed ||
           (binary_at((uintptr_t)free) == first_binary && may_miss(BLIND_TO_ALLOCATIONS));
}
