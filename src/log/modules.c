#include "log/modules.h"

#include "log/text.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapping {
    uintptr_t start, end, offset;
    bool is_readable, is_code;
    const char *path;
};

/* The last mapping of a file's first page, which holds the ELF header if there is one. */
struct file_start {
    uintptr_t start, end;
    int module;
    char path[PATH_MAX];
};

static uintptr_t parse_hex(const char *digits)
{
    uintptr_t number = 0;
    for (; (*digits >= '0' && *digits <= '9') || (*digits >= 'a' && *digits <= 'f'); digits++)
        number = number * 16 + (uintptr_t)(*digits <= '9' ? *digits - '0' : *digits - 'a' + 10);
    return number;
}

static const char *next_field(const char *field)
{
    field += strcspn(field, " ");
    return field + strspn(field, " ");
}

/* A line is "start-end permissions offset device inode path". */
static struct mapping parse_mapping(const char *line)
{
    const char *dash = strchr(line, '-');
    const char *permissions = next_field(line), *offset = next_field(permissions);
    return (struct mapping){.start = parse_hex(line),
                            .end = dash ? parse_hex(dash + 1) : 0,
                            .offset = parse_hex(offset),
                            .is_readable = permissions[0] == 'r',
                            .is_code = *offset && permissions[2] == 'x',
                            .path = next_field(next_field(next_field(offset)))};
}

static void read_build_id(struct module *module, const ElfW(Phdr) * notes)
{
    size_t padding = notes->p_align == 8 ? 7 : 3;
    const unsigned char *bytes = (const unsigned char *)(module->bias + notes->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_filesz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(bytes + at);
        size_t value = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            value + note->n_descsz <= notes->p_filesz && note->n_descsz <= MAX_BUILD_ID_BYTES &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            struct text id = text_in(module->build_id, sizeof module->build_id);
            for (size_t i = 0; i < note->n_descsz; i++)
                text_add_hex(&id, bytes[value + i], 2);
        }
        at = (value + note->n_descsz + padding) & ~padding;
    }
}

static bool read_headers(struct module *module, const struct file_start *file)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file->start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > file->end - file->start)
        return false;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(file->start + header->e_phoff);
    for (int i = header->e_phnum - 1; i >= 0; i--)
        if (segments[i].p_type == PT_LOAD)
            module->bias = file->start - (segments[i].p_vaddr - segments[i].p_offset);
    module->build_id[0] = '\0';
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            read_build_id(module, &segments[i]);
    return true;
}

static int add_module(struct module_map *map, const struct file_start *file)
{
    if (map->count == MAX_MODULES || !read_headers(&map->modules[map->count], file))
        return NO_MODULE;
    struct module *module = &map->modules[map->count];
    memcpy(module->path, file->path, sizeof module->path);
    struct stat status;
    module->modified_ns = 0;
    if (stat(module->path, &status) == 0) {
        module->modified_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    } else {
        char *suffix = strrchr(module->path, ' ');
        if (suffix && strcmp(suffix, " (deleted)") == 0)
            *suffix = '\0';
    }
    return map->count++;
}

static void visit_mapping(struct module_map *map, const struct backtrace *trace,
                          struct file_start *file, struct mapping mapping)
{
    if (mapping.path[0] != '/' && strcmp(mapping.path, "[vdso]") != 0)
        return;
    /* Some linkers map the first page of a small file more than once; the lowest is the base. */
    bool is_mapped_again = mapping.start == file->end && strcmp(mapping.path, file->path) == 0;
    if (mapping.offset == 0 && mapping.is_readable && !is_mapped_again) {
        struct text path = text_in(file->path, sizeof file->path);
        text_add(&path, mapping.path);
        file->start = mapping.start;
        file->end = mapping.end;
        file->module = NO_MODULE;
    }
    if (!mapping.is_code || strcmp(mapping.path, file->path) != 0)
        return;
    for (size_t frame = 0; frame < backtrace_kept(trace); frame++) {
        uintptr_t address = backtrace_address(trace, frame);
        if (address < mapping.start || address >= mapping.end)
            continue;
        if (file->module == NO_MODULE)
            file->module = add_module(map, file);
        map->module_of_frame[frame] = file->module;
    }
}

void map_modules(struct module_map *map, const struct backtrace *trace)
{
    map->count = 0;
    for (size_t frame = 0; frame < MAX_FRAMES; frame++)
        map->module_of_frame[frame] = NO_MODULE;
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct file_start file = {.module = NO_MODULE};
    char chunk[1024], line[PATH_MAX];
    size_t length = 0;
    for (ssize_t count; (count = read(fd, chunk, sizeof chunk)) != 0;) {
        if (count < 0 && errno != EINTR)
            break;
        for (ssize_t i = 0; i < count; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                visit_mapping(map, trace, &file, parse_mapping(line));
            } else if (length < sizeof line - 1) {
                line[length++] = chunk[i];
            }
        }
    }
    close(fd);
}
