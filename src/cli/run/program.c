#include "cli/run/program.h"

#include "cli/memory.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns 0, or the error that starting the file would give. */
static int why_not_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static char *find_in(const char *folders, const char *name)
{
    while (folders) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        if (snprintf(path, sizeof path, "%.*s/%s", length ? length : 1, length ? folders : ".",
                     name) < (int)sizeof path &&
            why_not_runnable(path) == 0)
            return allocated(strdup(path));
        folders = folders[length] ? folders + length + 1 : NULL;
    }
    return NULL;
}

char *program_find(const char *name)
{
    if (!strchr(name, '/')) {
        char *path = find_in(getenv("PATH"), name);
        path = path ? path : find_in(".", name);
        if (!path)
            complain("cannot run %s: no such program on the PATH or in this folder", name);
        return path;
    }
    int error = why_not_runnable(name);
    if (error)
        complain("cannot run %s: %s", name, strerror(error));
    return error ? NULL : allocated(strdup(name));
}

struct binary_facts {
    bool is_elf, has_loader, has_sanitizer;
    int word_class, machine;
};

/* AddressSanitizer and its kin insist on being the only ones to stand in for malloc. */
static bool mentions_sanitizer(Elf *elf)
{
    static const char *const entries[] = {"__asan_init", "__tsan_init", "__msan_init",
                                          "liblsan.so.0"};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        const Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        for (size_t i = 0; names && names->d_buf && i < sizeof entries / sizeof *entries; i++)
            if (memmem(names->d_buf, names->d_size, entries[i], strlen(entries[i]) + 1))
                return true;
    }
    return false;
}

static struct binary_facts read_facts(const char *path)
{
    struct binary_facts facts = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return facts;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (elf && gelf_getehdr(elf, &header)) {
        facts = (struct binary_facts){true, false, mentions_sanitizer(elf),
                                      header.e_ident[EI_CLASS], header.e_machine};
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            facts.has_loader |= segment.p_type == PT_INTERP;
    }
    elf_end(elf);
    close(file);
    return facts;
}

static bool changes_identity(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

bool program_accepts_preload(const char *path)
{
    struct binary_facts program = read_facts(path), self = read_facts("/proc/self/exe");
    if (!program.is_elf) /* a script, which hands the library on to what it starts */
        return true;
    if (self.is_elf && (program.word_class != self.word_class || program.machine != self.machine))
        complain("cannot check %s: it is built for another kind of processor", path);
    else if (!program.has_loader)
        complain("cannot check %s: it is statically linked, so no library can be preloaded into "
                 "it. Link it without -static.",
                 path);
    else if (program.has_sanitizer)
        complain("cannot check %s: its sanitizer and mpislice both need to replace malloc. Build "
                 "it without -fsanitize=address, leak, thread or memory.",
                 path);
    else if (changes_identity(path))
        complain("cannot check %s: it is set-user-ID or set-group-ID, so no library can be "
                 "preloaded into it",
                 path);
    else
        return true;
    return false;
}
