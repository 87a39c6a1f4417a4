/* `hetreco describe`, and with it the manual's reference: all from the plugins' declarations. */
#include "base/suggest.h"
#include "explain/catalogue.h"

#include <string.h>

enum { PLUGIN_LEVEL = 2, ITEM_LEVEL = 3 };

static const char *kind_of_value(struct region *region, const hr_field *field)
{
    static const char *const words[] = {
        [HR_FIELD_BOOL] = "true or false", [HR_FIELD_I32] = "integer", [HR_FIELD_U32] = "integer",
        [HR_FIELD_U64] = "integer",        [HR_FIELD_F32] = "number",  [HR_FIELD_F64] = "number",
        [HR_FIELD_TEXT] = "text",          [HR_FIELD_PATH] = "path",   [HR_FIELD_FILES] = "files",
    };
    const size_t capacity = param_capacity(field);
    if (field->choices)
        return region_format(region, "`%s`", field->choices);
    if (capacity > 1)
        return region_format(region, "%s%zu %ss", field->is_list ? "up to " : "", capacity,
                             words[field->kind]);
    return words[field->kind];
}

static const char *range_of_value(struct region *region, const hr_field *field)
{
    const bool is_unsigned = field->kind == HR_FIELD_U32 || field->kind == HR_FIELD_U64;
    if (!field->range)
        return is_unsigned && !field->choices ? "from 0" : NULL;
    const char *low = field->range, *dots = strstr(low, ".."), *high = dots + 2;
    if (dots == low)
        return region_format(region, "at most %s", high);
    return region_format(region, "from %.*s%s%s", (int)(dots - low), low, *high ? " to " : "",
                         high);
}

static void describe_keys(const struct page *page, const hr_fields *fields)
{
    struct region *region = page->region;
    struct table table = table_begin(page, "key", "default", "value", "meaning");
    for (const hr_field *field = fields->table; field < fields->table + fields->count; field++) {
        if (!field_is_param(field))
            continue;
        const char *value =
            list_append(region, kind_of_value(region, field), range_of_value(region, field));
        if (field->unit)
            value = list_append(region, value, region_format(region, "in %s", field->unit));
        table_add(&table, page_code(page, field->name),
                  field->fallback ? page_code(page, field->fallback) : "required", value,
                  field->help);
    }
    table_print(&table);
}

static bool has_port(const hr_module *module, const char *type, bool makes)
{
    for (size_t i = 0; i < module->fields.count; i++) {
        const hr_field *field = &module->fields.table[i];
        if (field->type && field_is_made(field) == makes && strcmp(field->type->name, type) == 0)
            return true;
    }
    return false;
}

/* The modules that make a type, or those that read it. */
static const char *users_of(const struct catalogue *catalogue, const char *type, bool makes)
{
    const struct page *page = &catalogue->page;
    const char *users = "";
    for (const struct item *item = catalogue->modules; item; item = item->next)
        if (has_port(item->module, type, makes))
            users = list_append(page->region, users, page_code(page, item->name));
    return users;
}

static const char *remark_on_port(const struct catalogue *catalogue, const hr_fields *fields,
                                  const hr_field *field)
{
    struct region *region = catalogue->page.region;
    if (field->kind == HR_FIELD_CONDITIONS) {
        const char *makers = users_of(catalogue, field->type->name, true);
        return *makers ? region_format(region, "from %s", makers) : NULL;
    }
    if (field->rows_per_event > 0)
        return region_format(region, "%u row%s an event", field->rows_per_event,
                             field->rows_per_event > 1 ? "s" : "");
    for (const hr_field *model = fields->table; model < fields->table + fields->count; model++)
        if (field->rows_of && strcmp(model->name, field->rows_of) == 0)
            return region_format(region, "a row for each of `%s`",
                                 model->kind == HR_FIELD_CONDITIONS ? model->type->name
                                                                    : model->name);
    return NULL;
}

static const char *label_of_port(const struct page *page, const hr_field *field)
{
    if (field->fallback)
        return page_code(page, field->fallback);
    return field_is_made(field) ? "the section's name" : "required";
}

static void describe_ports(const struct catalogue *catalogue, const hr_module *module)
{
    const struct page *page = &catalogue->page;
    const hr_fields *fields = &module->fields;
    struct table table = table_begin(page, "port", "default label", "type", "remarks");
    for (const hr_field *field = fields->table; field < fields->table + fields->count; field++) {
        if (field_is_param(field) || field->kind == HR_FIELD_PROBLEM)
            continue;
        const bool is_sums = field->kind == HR_FIELD_SUMS;
        const char *type = is_sums ? "sums" : page_code(page, field->type->name);
        const char *remarks =
            list_append(page->region, field->help, remark_on_port(catalogue, fields, field));
        if (field->kind == HR_FIELD_CONDITIONS)
            table_add(&table, "conditions", NULL, type, remarks);
        else if (module->kind == HR_KIND_CONDITIONS)
            table_add(&table, "makes", NULL, type, remarks);
        else
            table_add(&table, page_code(page, field->name), label_of_port(page, field),
                      field_takes_any(field) ? "any" : type, remarks);
    }
    table_print(&table);
}

static void describe_problems(const struct page *page, const hr_fields *fields)
{
    struct table table = table_begin(page, "problem", "the event", "cause", NULL);
    for (const hr_field *field = fields->table; field < fields->table + fields->count; field++)
        if (field->kind == HR_FIELD_PROBLEM)
            table_add(&table, page_code(page, field->name), field->rejects ? "is bad" : "goes on",
                      field->help, NULL);
    table_print(&table);
}

static void describe_module(const struct catalogue *catalogue, const struct item *item)
{
    const struct page *page = &catalogue->page;
    const hr_module *module = item->module;
    page_heading(page, ITEM_LEVEL, item->name, section_words[module->kind]);
    page_paragraph(page, module->help);
    describe_keys(page, &module->fields);
    describe_ports(catalogue, module);
    describe_problems(page, &module->fields);
}

static void name_users(const struct catalogue *catalogue, const char *type, bool makes)
{
    const struct page *page = &catalogue->page;
    const char *users = users_of(catalogue, type, makes);
    if (*users)
        page_paragraph(page,
                       region_format(page->region, "%s by %s.", makes ? "Made" : "Read", users));
}

static void describe_columns(const struct catalogue *catalogue, const hr_product_type *type)
{
    const struct page *page = &catalogue->page;
    const hr_owned_type *owned = registry_find(&catalogue->plan.loader, type->name);
    page_heading(page, ITEM_LEVEL, type->name, "product type");
    struct table table = table_begin(page, "column", "type", "unit", "meaning");
    for (const hr_column *column = type->columns; column < type->columns + type->column_count;
         column++)
        table_add(&table, page_code(page, column->name), page_code(page, column_shape(column).text),
                  column->unit, column->help);
    table_print(&table);
    if (owned && owned->check)
        page_paragraph(
            page,
            region_format(page->region, "The rule for what comes from outside: %s.", owned->rule));
}

static void describe_plugin(const struct catalogue *catalogue, const hr_plugin *plugin)
{
    page_heading(&catalogue->page, PLUGIN_LEVEL, plugin->name, "plugin");
    page_paragraph(&catalogue->page, plugin->help);
    for (const struct item *item = catalogue->modules; item; item = item->next)
        if (name_belongs_to(item->name, plugin->name))
            describe_module(catalogue, item);
    for (const struct item *item = catalogue->types; item; item = item->next)
        if (name_belongs_to(item->name, plugin->name))
            describe_columns(catalogue, item->type);
}

/* A module and a product type may have one name. */
static bool describe_items(const struct catalogue *catalogue, const char *name)
{
    const struct item *module = item_find(catalogue->modules, name);
    const struct item *named_type = item_find(catalogue->types, name);
    if (module)
        describe_module(catalogue, module);
    for (const struct item *type = catalogue->types; module && type; type = type->next)
        if (type != named_type && (has_port(module->module, type->name, false) ||
                                   has_port(module->module, type->name, true)))
            describe_columns(catalogue, type->type);
    if (named_type) {
        describe_columns(catalogue, named_type->type);
        name_users(catalogue, name, true);
        name_users(catalogue, name, false);
    }
    return module || named_type;
}

static bool describe_section(struct catalogue *catalogue, const char *name)
{
    struct loader *loader = &catalogue->plan.loader;
    const bool is_job = strcmp(name, "job") == 0;
    if (!is_job && !list_has(loader_backend_names(loader), name))
        return false;
    const struct backend *backend = is_job ? NULL : loader_backend(loader, name, NOWHERE);
    if (is_job || backend) {
        page_heading(&catalogue->page, ITEM_LEVEL, name, is_job ? "section" : "backend");
        describe_keys(&catalogue->page, is_job ? &job_fields : &backend->fields);
    }
    return true;
}

static void suggest_items(struct suggestion *nearest, const struct item *items)
{
    for (; items; items = items->next)
        suggest(nearest, slice_of(items->name));
}

static void describe(struct catalogue *catalogue, const char *name)
{
    struct suggestion nearest = {.mistyped = name};
    for (const struct plugin **plugin = catalogue->plugins; *plugin; plugin++) {
        suggest(&nearest, slice_of((*plugin)->descriptor.name));
        if (strcmp((*plugin)->descriptor.name, name) == 0) {
            describe_plugin(catalogue, &(*plugin)->descriptor);
            return;
        }
    }
    if (describe_items(catalogue, name) || describe_section(catalogue, name))
        return;
    suggest_items(&nearest, catalogue->types);
    suggest_items(&nearest, catalogue->modules);
    log_mistake(&catalogue->plan.log, NOWHERE,
                "there is no plugin, module, product type or backend '%s'%s", name, nearest.text);
}

hr_status hr_describe(const hr_job_options *options, const char *name, hr_style style, FILE *out)
{
    struct catalogue catalogue = {0};
    if (catalogue_open(&catalogue, options, out)) {
        catalogue.page.is_markdown = style == HR_AS_MARKDOWN;
        describe(&catalogue, name);
    }
    return catalogue_close(&catalogue);
}
