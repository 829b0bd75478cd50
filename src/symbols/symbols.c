#include "symbols/symbols.h"

#include "symbols/debug_files.h"

#include <dwarf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1 /* else libiberty declares its own */
#include <demangle.h>

enum { MAX_NESTING = 32 };

/* ---- Sessions ---- */

Dwfl *symbols_open_file(const char *path, Dwfl_Module **module)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_debug_file};
    Dwfl *session = dwfl_begin(&callbacks);
    const int file = open(path, O_RDONLY | O_CLOEXEC); /* libdw's own would outlive exec */
    *module = session && file >= 0 ? dwfl_report_elf(session, path, path, file, 0, true) : NULL;
    if (!*module && file >= 0)
        close(file);
    if (*module && dwfl_report_end(session, NULL, NULL) == 0)
        return session;
    dwfl_end(session);
    *module = NULL;
    return NULL;
}

/* ---- Scopes ---- */

Dwarf_Die *symbols_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    /* That look-up needs .debug_aranges, which clang does not emit. */
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

static bool is_function(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static bool is_class(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_namespace(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_namespace || dwarf_tag(die) == DW_TAG_module;
}

static bool is_code(Dwarf_Die *die)
{
    return is_function(die) || dwarf_tag(die) == DW_TAG_lexical_block;
}

/* The linker moves a function that it discards to address 0, where it may cover real code. */
static bool holds(Dwarf_Die *die, Dwarf_Addr pc)
{
    Dwarf_Addr start;
    return is_code(die) && dwarf_haspc(die, pc) > 0 && (dwarf_lowpc(die, &start) != 0 || start > 0);
}

/* Most functions lie in the unit or its namespaces. Lambdas and OpenMP regions lie within other
 * functions, and a search that goes `everywhere` is much slower. */
static bool find_scope(Dwarf_Die *parent, Dwarf_Addr pc, bool everywhere, int depth,
                       Dwarf_Die *found)
{
    Dwarf_Die child;
    if (depth > MAX_NESTING || dwarf_child(parent, &child) != 0)
        return false;
    do {
        if (holds(&child, pc)) {
            *found = child;
            return true;
        }
        bool may_hold =
            is_namespace(&child) || (everywhere && (is_class(&child) || is_code(&child)));
        if (may_hold && find_scope(&child, pc, everywhere, depth + 1, found))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

size_t symbols_scopes(Dwarf_Die *unit, Dwarf_Addr pc, Dwarf_Die scopes[MAX_SCOPES])
{
    Dwarf_Die split;
    uint8_t type;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        unit = &split;
    if (!find_scope(unit, pc, false, 0, scopes) && !find_scope(unit, pc, true, 0, scopes))
        return 0;
    size_t count = 1;
    while (count < MAX_SCOPES && find_scope(&scopes[count - 1], pc, false, 0, &scopes[count]))
        count++;
    return count;
}

/* ---- Names ---- */

char *symbols_demangle(const char *symbol)
{
    char *name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    return name ? name : strndup(symbol, strcspn(symbol, "@"));
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    for (int hops = 0; hops < MAX_NESTING; hops++)
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&die, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &die))
            break;
    return die;
}

/* DIEs have no link to their parents, but lie in the file in the order of a walk of their tree. */
static bool find_enclosing(Dwarf_Die *die, Dwarf_Die *enclosing)
{
    Dwarf_Die at, next;
    bool is_found = false;
    Dwarf_Off target = dwarf_dieoffset(die);
    if (!dwarf_diecu(die, &at, NULL, NULL))
        return false;
    while (dwarf_child(&at, &next) == 0) {
        do
            at = next;
        while (dwarf_siblingof(&at, &next) == 0 && dwarf_dieoffset(&next) <= target);
        if (dwarf_dieoffset(&at) >= target)
            break;
        if (is_namespace(&at) || is_class(&at) || is_function(&at)) {
            *enclosing = at;
            is_found = true;
        }
    }
    return is_found;
}

/* gcc gives no linkage name to a function that is local to its unit. */
static char *qualified_name(Dwarf_Die *die, int depth)
{
    const char *symbol = string_of(die, DW_AT_linkage_name);
    if (symbol && strncmp(symbol, "_Z", 2) == 0)
        return symbols_demangle(symbol);
    const char *name = string_of(die, DW_AT_name);
    if (!name && depth == 0)
        return NULL;
    if (!name)
        name = is_namespace(die) ? "(anonymous namespace)" : "{unnamed}";
    Dwarf_Die declaration = declaration_of(*die), enclosing;
    if (depth == MAX_NESTING || !find_enclosing(&declaration, &enclosing))
        return strdup(name);
    char *prefix = qualified_name(&enclosing, depth + 1), *whole;
    if (!prefix || asprintf(&whole, "%s::%s", prefix, name) < 0)
        whole = NULL;
    free(prefix);
    return whole;
}

char *symbols_function_name(Dwarf_Die *function)
{
    return qualified_name(function, 0);
}

/* In a stripped binary the nearest symbol is often another function's. */
static char *symbol_at(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? symbols_demangle(name) : NULL;
}

/* ---- Frames ---- */

static void set_line(struct source_frame *frame, Dwarf_Die *unit, const char *file, int line)
{
    if (!file)
        return;
    const char *folder = string_of(unit, DW_AT_comp_dir), *unit_name = dwarf_diename(unit);
    size_t length = folder ? strlen(folder) : 0;
    bool is_in_folder = folder && strncmp(file, folder, length) == 0 && file[length] == '/';
    bool was_given_in_full = unit_name && unit_name[0] == '/';
    frame->file = strdup(is_in_folder && !was_given_in_full ? file + length + 1 : file);
    frame->line = line;
    if (file[0] == '/' || !folder || is_in_folder)
        frame->path = strdup(file);
    else if (asprintf(&frame->path, "%s/%s", folder, file) < 0)
        frame->path = NULL;
}

static void set_line_of_address(struct source_frame *frame, Dwarf_Die *unit, Dwarf_Addr pc)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, pc);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        set_line(frame, unit, dwarf_linesrc(row, NULL, NULL), line);
}

static void set_line_of_call(struct source_frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line = 0;
    Dwarf_Files *files;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        set_line(frame, unit, dwarf_filesrc(files, file, NULL, NULL), (int)line);
}

/* Keeps the functions among the scopes, from the innermost one that is not inlined. */
static size_t keep_functions(Dwarf_Die *scopes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram)
            kept = 0;
        if (is_function(&scopes[i]))
            scopes[kept++] = scopes[i];
    }
    return kept;
}

/* Split DWARF may leave lines but no scopes. A header's line in a function of the user's is then
 * that of an inlined callee, which has no frame. */
static void drop_line_of_unknown_callee(struct source_frame *frame, const char *module_path)
{
    if (frame->origin == ORIGIN_USER || !frame->function || is_private_function(frame->function) ||
        origin_of_frame(module_path, frame->function, NULL) != ORIGIN_USER)
        return;
    free(frame->file);
    free(frame->path);
    *frame = (struct source_frame){.function = frame->function, .origin = ORIGIN_USER};
}

size_t symbols_resolve(Dwfl_Module *module, Dwarf_Addr address, struct source_frame **frames)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die functions[MAX_SCOPES], *unit = symbols_unit(module, address, &bias);
    size_t known =
        unit ? keep_functions(functions, symbols_scopes(unit, address - bias, functions)) : 0;
    size_t count = known > 0 ? known : 1;
    *frames = calloc(count, sizeof **frames);
    if (!*frames)
        return 0;
    const char *module_path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        struct source_frame *frame = &(*frames)[i];
        frame->is_inlined = i + 1 < count;
        if (known > 0)
            frame->function = symbols_function_name(&functions[known - 1 - i]);
        if (!frame->function && !frame->is_inlined)
            frame->function = symbol_at(module, address);
        if (i > 0)
            set_line_of_call(frame, unit, &functions[known - i]);
        else if (unit)
            set_line_of_address(frame, unit, address - bias);
        frame->origin = origin_of_frame(module_path, frame->function, frame->path);
    }
    if (known == 0)
        drop_line_of_unknown_callee(*frames, module_path);
    return count;
}

void symbols_free_frames(struct source_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(frames[i].function);
        free(frames[i].file);
        free(frames[i].path);
    }
    free(frames);
}
