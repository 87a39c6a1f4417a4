#include "explain/catalogue.h"

#include <string.h>

const struct item *item_find(const struct item *items, const char *name)
{
    while (items && strcmp(items->name, name) != 0)
        items = items->next;
    return items;
}

/* Of two with one name, the first stays. */
static void add_item(struct region *region, struct item **link, struct item item)
{
    if (!item.name || item_find(*link, item.name))
        return;
    while (*link && strcmp((*link)->name, item.name) < 0)
        link = &(*link)->next;
    struct item *kept = region_alloc(region, 1, sizeof *kept);
    if (!kept)
        return;
    *kept = item;
    kept->next = *link;
    *link = kept;
}

static void add_type(struct catalogue *catalogue, const hr_product_type *type)
{
    add_item(&catalogue->plan.region, &catalogue->types,
             (struct item){.name = type->name, .type = type});
}

static void add_module(struct catalogue *catalogue, const hr_plugin *plugin,
                       const hr_module *module)
{
    struct region *region = &catalogue->plan.region;
    const char *name = region_format(region, "%s.%s", plugin->name, module->name);
    add_item(region, &catalogue->modules, (struct item){.name = name, .module = module});
    for (size_t i = 0; i < module->fields.count; i++) {
        const hr_field *field = &module->fields.table[i];
        if (field->type && !field_takes_any(field))
            add_type(catalogue, field->type);
    }
}

static bool load_plugins(struct catalogue *catalogue)
{
    struct plan *plan = &catalogue->plan;
    const char *names = loader_plugin_names(&plan->loader);
    const struct plugin **next = catalogue->plugins =
        region_alloc(&plan->region, list_length(names) + 1, sizeof(struct plugin *));
    plan->log.is_lenient = true;
    for (struct slice item; next && list_next(&names, &item);) {
        const char *name = slice_keep(&plan->region, item);
        if (name && (*next = loader_plugin(&plan->loader, name, NOWHERE)))
            next++;
    }
    plan->log.is_lenient = false;
    return next;
}

bool catalogue_open(struct catalogue *catalogue, const hr_job_options *options, FILE *out)
{
    struct plan *plan = &catalogue->plan;
    plan_init(plan, options);
    catalogue->page = (struct page){.out = out, .region = &plan->region};
    if (!loader_set_path(&plan->loader, NULL, 0) || !load_plugins(catalogue))
        return false;

    /* Owners come first: a module may declare a type with only the columns that it reads. */
    add_type(catalogue, &hr_problem_rows_type);
    for (const struct plugin **plugin = catalogue->plugins; *plugin; plugin++)
        for (size_t i = 0; i < (*plugin)->descriptor.types.count; i++)
            add_type(catalogue, (*plugin)->descriptor.types.table[i].type);
    for (const struct plugin **plugin = catalogue->plugins; *plugin; plugin++)
        for (size_t i = 0; i < (*plugin)->descriptor.modules.count; i++)
            add_module(catalogue, &(*plugin)->descriptor, (*plugin)->descriptor.modules.table[i]);
    return plan->log.status == HR_OK;
}

hr_status catalogue_close(struct catalogue *catalogue)
{
    return plan_destroy(&catalogue->plan);
}
