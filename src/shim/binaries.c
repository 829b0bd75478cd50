#include "shim/binaries.h"

#include "shim/interpose.h"
#include "shim/memory.h"

#include <link.h>
#include <string.h>

uintptr_t unload_count;

struct binary *first_binary;
static unsigned long long known_loads;
static uintptr_t known_unloads;

EXPORT int dlclose(void *library)
{
    int error = NEXT(dlclose)(library);
    __atomic_add_fetch(&unload_count, 1, __ATOMIC_RELAXED);
    return error;
}

static bool is_same_build(const struct binary *binary, Dwfl_Module *module)
{
    const unsigned char *id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    if (length <= 0 || address == 0)
        return true;
    address += binary->bias;
    return address >= binary->start && address + (size_t)length <= binary->end &&
           memcmp(id, (const void *)address, (size_t)length) == 0;
}

static struct binary locate(const struct dl_phdr_info *info)
{
    struct binary binary = {.start = UINTPTR_MAX, .bias = info->dlpi_addr, .is_loaded = true};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = binary.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            binary.start = start < binary.start ? start : binary.start;
            binary.end = end > binary.end ? end : binary.end;
            if (!(segment->p_flags & PF_W) && end > binary.writable_start)
                binary.writable_start = end;
        }
    }
    return binary;
}

static int note_binary(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct binary found = locate(info), **link = &first_binary;
    for (; *link; link = &(*link)->next) {
        struct binary *known = *link;
        bool is_executable = !*info->dlpi_name;
        if (known->start == found.start && known->end == found.end &&
            (is_executable || strcmp(known->path, info->dlpi_name) == 0) &&
            (!known->module || is_same_build(known, known->module))) {
            known->is_loaded = true;
            return 0;
        }
    }
    found.path = *info->dlpi_name ? copy_text(info->dlpi_name) : realpath("/proc/self/exe", NULL);
    found.path = found.path ? found.path : "the program";
    found.came_later = known_loads != 0;
    found.origin = origin_of_module(found.path);
    *link = allocate(1, sizeof **link);
    **link = found;
    return 0;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

static bool refresh(void)
{
    unsigned long long loads = 0;
    known_unloads = unload_count;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == known_loads)
        return false;
    for (struct binary *binary = first_binary; binary; binary = binary->next)
        binary->is_loaded = false;
    dl_iterate_phdr(note_binary, NULL);
    known_loads = loads;
    return true;
}

struct binary *binaries(void)
{
    refresh();
    return first_binary;
}

static struct binary *search(uintptr_t address)
{
    struct binary *binary = first_binary;
    while (binary && !(binary->is_loaded && address >= binary->start && address < binary->end))
        binary = binary->next;
    return binary;
}

struct binary *binary_at(uintptr_t address)
{
    if (known_unloads != unload_count)
        refresh();
    struct binary *binary = search(address);
    return binary || !refresh() ? binary : search(address);
}

static Dwfl *open_same_build(const struct binary *binary, Dwfl_Module **module)
{
    Dwfl *session = symbols_open_file(binary->path, module);
    if (!session || is_same_build(binary, *module))
        return session;
    dwfl_end(session);
    *module = NULL;
    return NULL;
}

Dwfl_Module *binary_module(struct binary *binary)
{
    if (!binary->is_opened) {
        binary->is_opened = true;
        open_same_build(binary, &binary->module);
    }
    return binary->module;
}

void visit_sections(const struct binary *binary, GElf_Word type, section_visitor *visit)
{
    Dwfl_Module *module;
    GElf_Addr bias;
    GElf_Shdr header;
    Dwfl *session = open_same_build(binary, &module);
    Elf *elf = session ? dwfl_module_getelf(module, &bias) : NULL;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            visit(binary, elf, section, header.sh_link);
    dwfl_end(session);
}
