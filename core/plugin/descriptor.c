/* Takes in what a plugin exports. Its structs may be shorter than ours, and its author may have
 * erred; after this the core need think of neither. */
#include "data/type.h"
#include "plugin/loader.h"
#include "plugin/params.h"

#include <stdlib.h>
#include <string.h>

static const char CORE_KEYS[] = "type, backend, keep, select, valid";

struct review {
    struct region *region;
    const struct plugin *plugin;
    struct origin origin;
};

static void copy_grown(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    memset(ours, 0, our_size);
    memcpy(ours, theirs, our_size < their_size ? our_size : their_size);
}

static void *copy_table(struct region *region, size_t count, size_t our_size, const void *theirs,
                        size_t their_size)
{
    char *ours = region_alloc(region, count, our_size);
    for (size_t i = 0; ours && i < count; i++)
        copy_grown(ours + i * our_size, our_size, (const char *)theirs + i * their_size,
                   their_size);
    return ours;
}

/* Each *_fault function returns NULL, or the end of a sentence. */
static const char *type_fault(const hr_product_type *type)
{
    const char *dot = type && type->name ? strchr(type->name, '.') : NULL;
    if (!dot || dot == type->name || !dot[1])
        return "needs a type with a name of the form \"plugin.thing\"";
    if (type->column_count > MAX_VIEW_COLUMNS)
        return "has a type with more than 128 columns";
    if (type_find_column(type, slice_of("offsets")) != NO_COLUMN)
        return "has a column 'offsets', a name that event files need for themselves";
    return NULL;
}

static const char *product_fault(const hr_owned_type *product, const char *plugin)
{
    const char *fault = type_fault(product->type);
    if (fault)
        return fault;
    const char *name = product->type->name;
    if (!plugin || !name_belongs_to(name, plugin))
        return "is listed, but its name does not start with the plugin's";
    return product->check && !product->rule ? "has a .check, but no .rule that explains it" : NULL;
}

static bool is_number_or_empty(const char *text, const char *end)
{
    char copy[64], *rest;
    snprintf(copy, sizeof copy, "%.*s", (int)(end - text), text);
    strtod(copy, &rest);
    return *rest == '\0';
}

static bool is_range(const char *text)
{
    const char *dots = strstr(text, "..");
    return dots && is_number_or_empty(text, dots) &&
           is_number_or_empty(dots + 2, strchr(dots, '\0'));
}

/* What has no effect today would have to have none for good, so it is refused. */
static const char *idle_member_fault(const hr_module *module, const hr_field *field)
{
    const bool is_port = field->kind == HR_FIELD_INPUT || field->kind == HR_FIELD_OUTPUT;
    if ((field->range || field->choices) && !field_is_param(field))
        return "has a .range or .choices, which are for parameters";
    if ((field->rows_of || field->rows_per_event > 0) && !is_port)
        return "has .rows_of or .rows_per_event, which are for HR_INPUT and HR_OUTPUT";
    if (field->shares && field->kind != HR_FIELD_OUTPUT)
        return "has .shares, which is for HR_OUTPUT";
    if (field->rejects && field->kind != HR_FIELD_PROBLEM)
        return "has .rejects, which is for HR_PROBLEM";
    if (field->is_divisible && (field->kind != HR_FIELD_FILES || module->kind != HR_KIND_SOURCE))
        return "has .is_divisible, which is for the HR_FILES of a source";
    if (field->is_written && (field->kind != HR_FIELD_PATH || module->kind != HR_KIND_OUTPUT))
        return "is a file to write, which only an output may have";
    return NULL;
}

static const char *param_fault(const hr_field *field)
{
    const bool is_number = field->kind >= HR_FIELD_I32 && field->kind <= HR_FIELD_F64;
    const bool is_enum = (field->kind == HR_FIELD_U32 || field->kind == HR_FIELD_I32) &&
                         field->size == sizeof(uint32_t);
    if (list_has(CORE_KEYS, field->name))
        return "has the name of one of the core's keys";
    if (field->choices && !is_enum)
        return "has .choices, but is not an enum";
    if (field->range && (!is_number || !is_range(field->range)))
        return "may have a .range only if it is a number, and in the form \"LOW..HIGH\"";
    return NULL;
}

static const char *port_fault(const hr_module *module, const hr_field *field)
{
    const bool is_output = module->kind == HR_KIND_OUTPUT;
    const bool sets_rows = field->rows_of || field->rows_per_event > 0;
    if (field->kind == HR_FIELD_SUMS && module->kind != HR_KIND_ALGORITHM)
        return "is sums, which only an algorithm may have";
    if (field->kind == HR_FIELD_INPUT && module->kind != HR_KIND_ALGORITHM && !is_output)
        return "is an input, which only an algorithm or an output may have";
    if (is_output && (field->kind == HR_FIELD_OUTPUT || sets_rows))
        return "makes a product or sets its rows, which an output cannot";
    if (field->rows_of && field->rows_per_event > 0)
        return "has both .rows_of and .rows_per_event";
    if (field->kind != HR_FIELD_CONDITIONS && module->kind != HR_KIND_CONDITIONS &&
        field->fallback && !*field->fallback)
        return "needs a default label, unless the module has '.kind = HR_KIND_CONDITIONS'";
    if (field->shares && !field->rows_of)
        return "has .shares, but no .rows_of to take them from";
    return field->kind == HR_FIELD_SUMS ? NULL : type_fault(field->type);
}

static const char *field_fault(const hr_module *module, const hr_field *field)
{
    if (!field->name || field->kind > HR_FIELD_SUMS ||
        field->offset + field->size > module->fields.self_size)
        return "was not made by a field macro for this HR_SELF";
    for (const hr_field *earlier = module->fields.table; earlier < field; earlier++)
        if (earlier->name && strcmp(earlier->name, field->name) == 0)
            return "is listed twice";
    const char *fault = idle_member_fault(module, field);
    if (fault)
        return fault;
    if (field->kind == HR_FIELD_PROBLEM)
        return module->kind == HR_KIND_OUTPUT ? "is a problem, which an output cannot have" : NULL;
    return field_is_param(field) ? param_fault(field) : port_fault(module, field);
}

static const char *module_fault(const hr_module *const *earlier, const hr_module *module)
{
    if (module->size < offsetof(hr_module, run) + sizeof module->run)
        return "lacks '.size = sizeof(hr_module)'";
    if (!module->name || !is_plain_name(module->name))
        return "needs a .name of letters, digits, _ and -";
    for (; *earlier; earlier++)
        if ((*earlier)->name && strcmp((*earlier)->name, module->name) == 0)
            return "is listed twice, or has another's .name";
    if (module->kind > HR_KIND_OUTPUT)
        return "has an unknown .kind";
    if (!module->run && module->kind != HR_KIND_OUTPUT)
        return "has no .run";
    if (!module->next != (module->kind != HR_KIND_SOURCE))
        return "must have both or neither of .next and '.kind = HR_KIND_SOURCE'";
    if ((module->run_cpu || module->on_host) && module->kind != HR_KIND_ALGORITHM)
        return "has .run_cpu or .on_host, which are for algorithms";
    if (module->open && module->kind == HR_KIND_CONDITIONS)
        return "has .open, which conditions cannot";
    if (module->concurrent && module->kind != HR_KIND_SOURCE)
        return "has .concurrent, which is for sources";
    if (module->finish && module->kind != HR_KIND_OUTPUT)
        return "has .finish, which is for outputs";
    return NULL;
}

/* `earlier` ends with NULL. */
static const hr_module *adopt_module(const struct review *review, const hr_module *const *earlier,
                                     const hr_module *theirs)
{
    struct diagnostics *log = review->region->log;
    const char *path = review->plugin->path;
    hr_module *module = region_alloc(review->region, 1, sizeof *module);
    if (!module)
        return NULL;
    copy_grown(module, sizeof *module, theirs, theirs->size);
    const char *name = theirs->name ? theirs->name : "";
    const char *fault = module_fault(earlier, module);
    if (fault)
        log_mistake(log, review->origin, "%s: the module '%s' %s", path, name, fault);

    hr_fields *fields = &module->fields;
    fields->table = copy_table(review->region, fields->count, sizeof(hr_field), fields->table,
                               fields->field_size);
    for (size_t i = 0; !fault && fields->table && i < fields->count; i++) {
        const hr_field *field = &fields->table[i];
        const char *its_fault = field_fault(module, field);
        if (its_fault)
            log_mistake(log, review->origin, "%s: the field '%s' of the module '%s' %s", path,
                        field->name ? field->name : "", name, its_fault);
    }
    return module;
}

static void adopt_modules(const struct review *review, hr_modules *modules)
{
    const hr_module **ours = region_alloc(review->region, modules->count + 1, sizeof(hr_module *));
    size_t count = 0;
    for (size_t i = 0; ours && i < modules->count; i++)
        if (modules->table[i] && (ours[count] = adopt_module(review, ours, modules->table[i])))
            count++;
    *modules = (hr_modules){ours, count};
}

static void adopt_types(const struct review *review, hr_owned_types *types)
{
    types->table = copy_table(review->region, types->count, sizeof(hr_owned_type), types->table,
                              types->type_size);
    for (size_t i = 0; types->table && i < types->count; i++) {
        const hr_owned_type *product = &types->table[i];
        const char *fault = product_fault(product, review->plugin->descriptor.name);
        const char *name = product->type && product->type->name ? product->type->name : "";
        if (fault)
            log_mistake(review->region->log, review->origin, "%s: the product '%s' %s",
                        review->plugin->path, name, fault);
    }
}

bool descriptor_adopt(struct region *region, struct plugin *plugin, const hr_plugin *theirs,
                      struct origin origin)
{
    struct diagnostics *log = region->log;
    if (theirs->abi_version > HR_ABI_VERSION) {
        log_mistake(log, origin,
                    "%s was built for ABI version %u; this hetreco has version %d, so rebuild the "
                    "plugin with it",
                    plugin->path, theirs->abi_version, HR_ABI_VERSION);
        return false;
    }
    if (theirs->abi_version == 0 || theirs->size == 0) {
        log_mistake(log, origin,
                    "%s: hetreco_plugin lacks '.abi_version = HR_ABI_VERSION' or "
                    "'.size = sizeof(hr_plugin)'",
                    plugin->path);
        return false;
    }
    const unsigned earlier_errors = log->errors;
    const struct review review = {region, plugin, origin};
    copy_grown(&plugin->descriptor, sizeof plugin->descriptor, theirs, theirs->size);
    adopt_types(&review, &plugin->descriptor.types);
    adopt_modules(&review, &plugin->descriptor.modules);
    return log->errors == earlier_errors;
}
