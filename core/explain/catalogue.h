/* All that is on the search path, loaded. */
#ifndef CORE_EXPLAIN_CATALOGUE_H
#define CORE_EXPLAIN_CATALOGUE_H

#include "explain/table.h"
#include "job/plan.h"

/* A module, or a product type. */
struct item {
    struct item *next; /* by name */
    const char *name;  /* "plugin.thing" */
    const hr_module *module;
    const hr_product_type *type;
};

struct catalogue {
    struct plan plan;
    struct page page;
    const struct plugin **plugins; /* up to a NULL */
    struct item *modules, *types;
};

/* Takes a zeroed one. A plugin that cannot be loaded is a warning. Close it either way. */
bool catalogue_open(struct catalogue *catalogue, const hr_job_options *options, FILE *out);
hr_status catalogue_close(struct catalogue *catalogue);

const struct item *item_find(const struct item *items, const char *name);

#endif
