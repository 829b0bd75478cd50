#include "symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int open_with_build_id(const char *path, const unsigned char *id, int length)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const void *own_id;
    const bool is_same = elf && dwelf_elf_gnu_build_id(elf, &own_id) == length &&
                         memcmp(own_id, id, (size_t)length) == 0;
    elf_end(elf);
    if (!is_same)
        close(file);
    return is_same ? file : -1;
}

int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    const char *binary, const char *link, GElf_Word checksum, char **found)
{
    static const struct {
        const char *root, *subfolder;
    } places[] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    const unsigned char *id;
    GElf_Addr address;
    const int length = dwfl_module_build_id(module, &id, &address);
    if (length <= 0) /* then libdw has nothing to ask a server for */
        return dwfl_standard_find_debuginfo(module, data, name, base, binary, link, checksum,
                                            found);
    int file =
        dwfl_build_id_find_debuginfo(module, data, name, base, binary, link, checksum, found);
    for (size_t i = 0; file < 0 && binary && i < sizeof places / sizeof *places; i++) {
        char path[PATH_MAX];
        const char *own_name = basename(binary);
        snprintf(path, sizeof path, "%s%.*s%s%s%s", places[i].root, (int)(own_name - binary),
                 binary, places[i].subfolder, link ? link : own_name, link ? "" : ".debug");
        if ((file = open_with_build_id(path, id, length)) >= 0)
            *found = strdup(path);
    }
    return file;
}
