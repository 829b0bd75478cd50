#include "shim/large_stack.h"
#include "shim/memory.h"
#include "shim/objects/pushed_arguments.h"

#include <dwarf.h>
#include <string.h>

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

enum { LANGUAGE_CXX_17 = 0x2a, LANGUAGE_CXX_20, LANGUAGE_C_17 }; /* newer than some headers */

static bool is_cxx(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20;
}

bool is_c_or_cxx(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C_17 || is_cxx(unit);
}

static void read_lines(void *unit)
{
    Dwarf_Files *files;
    dwarf_getsrcfiles(unit, &files, NULL);
}

/* libdw reads them once for each unit. */
static bool get_files(Dwarf_Die *unit, Dwarf_Files **files)
{
    static struct map units_read;
    if (!map_get(&units_read, (uintptr_t)unit->cu)) {
        run_on_large_stack(read_lines, unit);
        map_put(&units_read, (uintptr_t)unit->cu, unit->cu);
    }
    return dwarf_getsrcfiles(unit, files, NULL) == 0;
}

/* dwarf_decl_file takes file 0, which DWARF 5 allows and clang uses, for "none". */
static const char *file_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        !get_files(&unit, &files))
        return NULL;
    const char *path = dwarf_filesrc(files, index, NULL, NULL), *unit_name = dwarf_diename(&unit);
    const char *folder = string_of(&unit, DW_AT_comp_dir);
    size_t length = folder && unit_name && unit_name[0] != '/' ? strlen(folder) : 0;
    bool is_in_folder = path && length && strncmp(path, folder, length) == 0 && path[length] == '/';
    return is_in_folder ? path + length + 1 : path;
}

void variable_read(struct variable *variable, Dwarf_Die *die)
{
    variable->die = *die;
    variable->name = string_of(die, DW_AT_name);
    variable->file = file_of(die);
    dwarf_decl_line(die, &variable->line);
    variable->type = declared_type_of(die, NULL);
    variable->is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter;
}

static void read_producer(struct locals *locals)
{
    const char *producer = string_of(&locals->unit, DW_AT_producer), *level = NULL;
    locals->is_from_clang = producer && strstr(producer, "clang");
    if (locals->is_from_clang) { /* which describes calls only when it optimises */
        locals->is_optimised = dwarf_hasattr(&locals->function, DW_AT_call_all_calls) ||
                               dwarf_hasattr(&locals->function, DW_AT_GNU_all_call_sites);
        return;
    }
    for (const char *at = producer; at && (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    locals->is_optimised = level ? *level != '0' : !producer || !strstr(producer, " -");
}

/* A variable that is declared further down has no value yet, and another may be using its slot. */
static bool is_declared_by(const struct variable *variable, const struct source_frame *frame)
{
    return variable->is_parameter || !frame || !frame->line || variable->line <= frame->line;
}

static void read_scope(struct locals *locals, Dwarf_Die *scope, Dwarf_Die lifetime,
                       const struct source_frame *frame)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
            continue;
        struct variable variable = {.is_optimised = locals->is_optimised,
                                    .scope = lifetime,
                                    .block = *scope,
                                    .frame = frame};
        variable_read(&variable, &child);
        if (variable.name && variable.type.element && is_declared_by(&variable, frame))
            APPEND(locals->variables, locals->count, variable);
    }
}

static Dwarf_Die lifetime_of(const struct locals *locals, Dwarf_Die *scope)
{
    while (locals->is_optimised && dwarf_tag(scope) == DW_TAG_lexical_block)
        scope--;
    return dwarf_tag(scope) == DW_TAG_subprogram ? (Dwarf_Die){0} : *scope;
}

static void read_locals(struct locals *locals, const struct code *code)
{
    Dwarf_Addr address = code->address - 1 - code->binary->bias, bias;
    Dwarf_Die *unit = symbols_unit(code->binary->module, address, &bias), scopes[MAX_SCOPES];
    size_t count = unit ? symbols_scopes(unit, address - bias, scopes) : 0;
    locals->has_debug_information = count > 0;
    size_t first = count;
    while (first > 0 && dwarf_tag(&scopes[--first]) != DW_TAG_subprogram)
        continue;
    if (count == 0 || dwarf_tag(&scopes[first]) != DW_TAG_subprogram ||
        !dwarf_diecu(&scopes[first], &locals->unit, NULL, NULL) || !is_c_or_cxx(&locals->unit))
        return;
    locals->function = scopes[first];
    locals->pc = address - bias;
    locals->is_cxx = is_cxx(&locals->unit);
    read_producer(locals);
#ifdef __x86_64__
    if (locals->is_from_clang && locals->is_optimised)
        locals->pushed_bytes = pushed_argument_bytes(code, &locals->function, locals->pc);
#endif
    for (size_t frame = 0; count-- > first;) {
        read_scope(locals, &scopes[count], lifetime_of(locals, &scopes[count]),
                   frame < code->frame_count ? &code->frames[frame] : NULL);
        frame += dwarf_tag(&scopes[count]) == DW_TAG_inlined_subroutine;
    }
}

const struct locals *locals_at(struct code *code)
{
    if (!code->locals) {
        code->locals = allocate(1, sizeof *code->locals);
        if (code->frame_count > 0)
            read_locals(code->locals, code);
    }
    return code->locals;
}

static void read_others(struct locals *locals, Dwarf_Die *scope)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        struct variable variable = {.is_optimised = true, .block = *scope};
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            read_others(locals, &child);
        else if (tag == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_location))
            variable_read(&variable, &child);
        /* Nobody sends MPI's own handles and statuses. */
        if (variable.name && variable.type.size > 0 &&
            strncmp(variable.type.element->name, "MPI_", 4) != 0)
            APPEND(locals->others, locals->other_count, variable);
    }
}

void read_other_locals(struct code *code)
{
    if (!code->locals->has_others)
        read_others(code->locals, &code->locals->function);
    code->locals->has_others = true;
}
