/* The data-product registry. A type "x.thing" is owned by the plugin x, which lists it. */
#include "data/type.h"
#include "plugin/loader.h"

#include <string.h>

static struct slice owner_of(const char *type_name)
{
    return (struct slice){(int)strcspn(type_name, "."), type_name};
}

static const struct plugin *loaded_owner(const struct loader *loader, const char *type_name)
{
    const struct plugin *plugin = loader->plugins;
    while (plugin && !slice_is(owner_of(type_name), plugin->descriptor.name))
        plugin = plugin->next;
    return plugin;
}

const hr_owned_type *registry_find(const struct loader *loader, const char *type_name)
{
    const struct plugin *owner = loaded_owner(loader, type_name);
    for (size_t i = 0; owner && i < owner->descriptor.types.count; i++) {
        const hr_owned_type *product = &owner->descriptor.types.table[i];
        if (strcmp(product->type->name, type_name) == 0)
            return product;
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

static bool units_differ(const hr_column *a, const hr_column *b)
{
    return a->unit && b->unit && *a->unit && *b->unit && strcmp(a->unit, b->unit) != 0;
}

static void compare(struct diagnostics *log, const struct declaration *ours,
                    const struct declaration *theirs, struct origin origin)
{
    const char *our_path = ours->plugin->path, *their_path = theirs->plugin->path;
    for (uint32_t i = 0; i < ours->type->column_count; i++) {
        const hr_column *column = &ours->type->columns[i];
        const int same = type_find_column(theirs->type, slice_of(column->name));
        const hr_column *other = same == NO_COLUMN ? column : &theirs->type->columns[same];
        if (!columns_agree(column, other))
            log_mistake(log, origin, "the column '%s' of %s is %s in %s, but %s in %s",
                        column->name, ours->type->name, column_shape(column).text, our_path,
                        column_shape(other).text, their_path);
        else if (units_differ(column, other))
            log_warning(log, "the column '%s' of %s has the unit '%s' in %s, but '%s' in %s",
                        column->name, ours->type->name, column->unit, our_path, other->unit,
                        their_path);
    }
}

/* Each source file of a plugin has its own copy of a declaration. */
static bool is_copy(const struct declaration *a, const struct declaration *b)
{
    return a->plugin == b->plugin && types_agree(a->type, b->type);
}

static void declare(struct loader *loader, const struct plugin *plugin, const hr_product_type *type,
                    struct origin origin)
{
    const struct declaration ours = {loader->declarations, type, plugin};
    for (const struct declaration *other = ours.next; other; other = other->next)
        if (strcmp(other->type->name, type->name) == 0 && is_copy(&ours, other))
            return;
    for (const struct declaration *other = ours.next; other; other = other->next)
        if (strcmp(other->type->name, type->name) == 0)
            compare(loader->region->log, &ours, other, origin);
    struct declaration *kept = region_alloc(loader->region, 1, sizeof *kept);
    if (kept) {
        *kept = ours;
        loader->declarations = kept;
    }
}

void registry_admit(struct loader *loader, const struct plugin *user, const hr_product_type *type,
                    struct origin origin)
{
    if (!loaded_owner(loader, type->name))
        load_owner(loader, type->name, origin);
    const struct plugin *owner = loaded_owner(loader, type->name);
    const hr_owned_type *owned = registry_find(loader, type->name);
    if (owner && owned)
        declare(loader, owner, owned->type, origin);
    declare(loader, user, type, origin);
}
