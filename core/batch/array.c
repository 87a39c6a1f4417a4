/* Hands a request for arrays to the plugin that knows their format. */
#include "batch/batch.h"

#include <hetreco/array.h>

/* Conditions load one at a time, so they alone may add to the plan. */
static const hr_plugin *find_reader(hr_batch *batch, const char *format)
{
    const struct node *node = batch->call.node;
    struct plan *plan = node->setup.plan;
    if (node->section->kind != SECTION_CONDITIONS) {
        hr_fail(batch, "%s calls hr_read_arrays, which is for conditions", node->type);
        return NULL;
    }
    const struct plugin *plugin = loader_plugin(&plan->loader, format, node->section->origin);
    if (!plugin || !plugin->descriptor.read_arrays) {
        hr_fail(batch, "%s needs a plugin '%s' that reads arrays", node->type, format);
        return NULL;
    }
    provenance_add(plan, region_format(&plan->region, "plugin.%s", format),
                   plugin->descriptor.version);
    return &plugin->descriptor;
}

bool hr_read_arrays(hr_batch *batch, const char *format, const char *path, const char *group,
                    hr_array *arrays, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (arrays[i].rows == HR_ANY_ROWS && arrays[i].values)
            hr_fail(batch, "%s asks for any number of rows of %s, in memory of its own",
                    batch->call.node->type, arrays[i].name);
    const hr_plugin *reader = hr_failed(batch) ? NULL : find_reader(batch, format);
    if (reader)
        reader->read_arrays(batch, path, group, arrays, count);
    return !hr_failed(batch);
}
