/* `hetreco list`: one table for each kind of thing that a job can name. */
#include "base/path.h"
#include "base/suggest.h"
#include "explain/catalogue.h"

#include <string.h>

static void list_plugins(struct catalogue *catalogue)
{
    struct table table = table_begin(&catalogue->page, "plugin", "version", "purpose", "file");
    const char *install = loader_install_folder(&catalogue->plan.loader);
    for (const struct plugin **each = catalogue->plugins; *each; each++) {
        const hr_plugin *plugin = &(*each)->descriptor;
        table_add(&table, plugin->name, plugin->version, plugin->help,
                  path_is_in((*each)->path, install) ? NULL : (*each)->path);
    }
    table_print(&table);
}

static void list_modules(struct catalogue *catalogue)
{
    struct table table = table_begin(&catalogue->page, "type", "section", "purpose", NULL);
    for (const struct item *item = catalogue->modules; item; item = item->next)
        table_add(&table, item->name, section_words[item->module->kind], item->module->help, NULL);
    table_print(&table);
}

static void list_products(struct catalogue *catalogue)
{
    struct table table = table_begin(&catalogue->page, "product type", "columns", NULL, NULL);
    for (const struct item *item = catalogue->types; item; item = item->next) {
        const char *columns = "";
        for (uint32_t c = 0; c < item->type->column_count; c++)
            columns = list_append(&catalogue->plan.region, columns, item->type->columns[c].name);
        table_add(&table, item->name, columns, NULL, NULL);
    }
    table_print(&table);
}

static void list_chains(struct catalogue *catalogue)
{
    struct plan *plan = &catalogue->plan;
    struct table table = table_begin(&catalogue->page, "chain to include", "file", NULL, NULL);
    for (const struct plugin **each = catalogue->plugins; *each; each++) {
        const char *plugin = (*each)->descriptor.name;
        const char *rest = loader_list(&plan->loader, plugin, "", ".ini");
        for (struct slice name; list_next(&rest, &name);) {
            const char *chain =
                region_format(&plan->region, "%s/%.*s.ini", plugin, name.length, name.text);
            table_add(&table, chain, chain ? loader_find(&plan->loader, chain) : NULL, NULL, NULL);
        }
    }
    if (table.first == table.last)
        page_paragraph(&catalogue->page, "No plugin has a chain to include.");
    table_print(&table);
}

static void list_backends(struct catalogue *catalogue)
{
    struct table table = table_begin(&catalogue->page, "backend", NULL, NULL, NULL);
    const char *rest = loader_backend_names(&catalogue->plan.loader);
    for (struct slice name; list_next(&rest, &name);)
        table_add(&table, slice_keep(&catalogue->plan.region, name), NULL, NULL, NULL);
    table_print(&table);
}

static const struct {
    const char *name;
    void (*print)(struct catalogue *catalogue);
} parts[] = {
    {"plugins", list_plugins}, {"modules", list_modules},   {"products", list_products},
    {"chains", list_chains},   {"backends", list_backends},
};

hr_status hr_list(const hr_job_options *options, const char *part, FILE *out)
{
    struct catalogue catalogue = {0};
    if (!catalogue_open(&catalogue, options, out))
        return catalogue_close(&catalogue);
    struct suggestion nearest = {.mistyped = part ? part : ""};
    bool is_known = false;
    for (size_t i = 0; i < HR_COUNT(parts); i++) {
        suggest(&nearest, slice_of(parts[i].name));
        if (part && strcmp(part, parts[i].name) != 0)
            continue;
        is_known = true;
        parts[i].print(&catalogue);
    }
    if (!is_known)
        log_mistake(&catalogue.plan.log, NOWHERE, "there is no list of '%s'%s", part, nearest.text);
    return catalogue_close(&catalogue);
}
