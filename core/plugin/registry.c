/* The data-product registry. A type "x.thing" is owned by the plugin x, which lists it. */
#include "data/type.h"
#include "plugin/loader.h"

#include <string.h>

static struct slice owner_of(const char *type_name)
{
    return (struct slice){(int)strcspn(type_name, "."), type_name};
}

const hr_product *registry_find(const struct loader *loader, const char *type_name)
{
    for (const struct plugin *plugin = loader->plugins; plugin; plugin = plugin->next) {
        const hr_product *const *product = plugin->descriptor.products;
        if (!product || !slice_is(owner_of(type_name), plugin->descriptor.name))
            continue;
        for (; *product; product++)
            if (strcmp((*product)->type->name, type_name) == 0)
                return *product;
    }
    return NULL;
}

static void load_owner(struct loader *loader, const char *type_name, struct origin origin)
{
    const char *name = slice_keep(loader->region, owner_of(type_name));
    const char *file = name ? region_format(loader->region, "%s.so", name) : NULL;
    if (file && loader_find(loader, file))
        loader_plugin(loader, name, origin);
}

void registry_admit(struct loader *loader, const hr_product_type *type, struct origin origin)
{
    struct diagnostics *log = loader->region->log;
    if (type->column_count > MAX_VIEW_COLUMNS)
        log_mistake(log, origin, "%s has more than %d columns", type->name, MAX_VIEW_COLUMNS);
    if (!registry_find(loader, type->name))
        load_owner(loader, type->name, origin);
    const hr_product *owned = registry_find(loader, type->name);
    if (!owned)
        return;
    for (uint32_t i = 0; i < type->column_count; i++) {
        const hr_column *column = &type->columns[i];
        const int same = type_find_column(owned->type, slice_of(column->name));
        if (same != NO_COLUMN && !columns_agree(column, &owned->type->columns[same]))
            log_mistake(log, origin, "this module and the owner of %s disagree on its column '%s'",
                        type->name, column->name);
    }
}
