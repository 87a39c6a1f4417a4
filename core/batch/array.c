/* Hands a request for arrays to the plugin that knows their format. */
#include "batch/batch.h"

#include <hetreco/array.h>

#include <string.h>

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

/* The caller's structs may be shorter than ours, so the reader works on copies. */
bool hr_read_arrays_(hr_batch *batch, const char *format, const char *path, const char *group,
                     hr_array *arrays, size_t count, size_t array_size)
{
    const hr_plugin *reader = hr_failed(batch) ? NULL : find_reader(batch, format);
    const size_t shared_size = array_size < sizeof *arrays ? array_size : sizeof *arrays;
    hr_array *copies = batch_zeroed(batch, count, sizeof *copies);
    hr_array **list = batch_zeroed(batch, count, sizeof(hr_array *));
    for (size_t i = 0; i < count && !hr_failed(batch); i++) {
        list[i] = memcpy(&copies[i], (char *)arrays + i * array_size, shared_size);
        if (copies[i].rows == HR_ANY_ROWS && copies[i].values)
            hr_fail(batch, "%s asks for any number of rows of %s, in memory of its own",
                    batch->call.node->type, copies[i].name);
    }
    if (!reader || hr_failed(batch))
        return false;
    reader->read_arrays(batch, path, group, list, count);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)arrays + i * array_size, &copies[i], shared_size);
    return !hr_failed(batch);
}
