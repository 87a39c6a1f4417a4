/* select.lumis: events in the luminosity blocks of a certification file,
 * {"RUN": [[FIRST, LAST], ...], ...}. */
#include "../common/json_file.h"
#include "by_id.h"

#include <ctype.h>
#include <stdlib.h>

#define HR_SELF struct by_id
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "CMS's certified-luminosity JSON"),
    MASK_FIELDS,
};

static bool read_block(json_object *pair, size_t end, uint64_t *block)
{
    json_object *value = json_object_array_get_idx(pair, end);
    const double number = json_object_get_double(value);
    const bool is_number =
        json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double);
    if (!is_number || !(number >= 0 && number <= UINT32_MAX))
        return false;
    *block = (uint32_t)number;
    return (double)*block == number;
}

static bool read_pair(json_object *pair, struct id_range *range)
{
    return json_object_is_type(pair, json_type_array) && json_object_array_length(pair) == 2 &&
           read_block(pair, 0, &range->first[ID_LUMI]) &&
           read_block(pair, 1, &range->last[ID_LUMI]) &&
           range->first[ID_LUMI] <= range->last[ID_LUMI];
}

static bool read_run(hr_setup *setup, struct by_id *m, const char *key, json_object *pairs)
{
    char *end;
    const uint64_t run = strtoull(key, &end, 10);
    if (!isdigit((unsigned char)*key) || *end || run > UINT32_MAX ||
        !json_object_is_type(pairs, json_type_array)) {
        hr_refuse(setup, "file", "%s: at '%.40s': expected \"RUN\": [[FIRST, LAST], ...]", m->file,
                  key);
        return false;
    }
    for (size_t i = 0; i < json_object_array_length(pairs); i++) {
        json_object *pair = json_object_array_get_idx(pairs, i);
        struct id_range range = {.ignored = 1u << ID_EVENT, .first = {run}, .last = {run}};
        if (!read_pair(pair, &range)) {
            hr_refuse(setup, "file", "%s: run %s: %.40s is not a range of blocks [FIRST, LAST]",
                      m->file, key, json_object_to_json_string(pair));
            return false;
        }
        if (!id_set_add(&m->set, range)) {
            hr_setup_fail(setup, "%s: out of memory", m->file);
            return false;
        }
    }
    return true;
}

static void read_runs(hr_setup *setup, struct by_id *m, json_object *root)
{
    const struct json_object_iterator end = json_object_iter_end(root);
    for (struct json_object_iterator at = json_object_iter_begin(root);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        if (!read_run(setup, m, json_object_iter_peek_name(&at), json_object_iter_peek_value(&at)))
            return;
    if (m->set.count == 0)
        hr_setup_warn(setup, "%s lists no luminosity block", m->file);
}

static void open_file(hr_setup *setup, void *self)
{
    struct by_id *m = self;
    size_t size;
    struct json_fault fault;
    const char *text = hr_setup_file(setup, "file", &size);
    json_object *root = text ? json_file_parse(text, size, &fault) : NULL;
    if (root)
        read_runs(setup, m, root);
    else if (text)
        hr_refuse(setup, "file", "%s:%u: %s", m->file, fault.line, fault.cause);
    json_object_put(root);
    id_set_sort(&m->set);
}

const hr_module select_lumis_module = {
    .size = sizeof(hr_module),
    .name = "lumis",
    .help = "Selects the events of certified luminosity blocks",
    .fields = HR_FIELDS(fields),
    .open = open_file,
    .run = by_id_run,
    .destroy = by_id_destroy,
    .on_host = true,
};
