#include "json_conditions.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>

json_object *json_conditions_read(hr_batch *batch, const char *path)
{
    size_t size;
    struct json_fault fault;
    const char *text = hr_read_file(batch, path, &size);
    json_object *root = text ? json_file_parse(text, size, &fault) : NULL;
    if (text && !root)
        hr_fail(batch, "%s:%u: %s", path, fault.line, fault.cause);
    return root;
}

bool json_key_is_pattern_for(const char *key, const char *name)
{
    return fnmatch(key, name, 0) == 0;
}

const char *json_conditions_find_key(json_object *root, const char *name, json_key_test *test)
{
    const struct json_object_iterator end = json_object_iter_end(root);
    for (struct json_object_iterator at = json_object_iter_begin(root);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        if (test(json_object_iter_peek_name(&at), name))
            return json_object_iter_peek_name(&at);
    return NULL;
}

size_t json_conditions_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

bool json_conditions_number(json_object *value, float *number)
{
    const json_type type = json_object_get_type(value);
    const double wide = json_object_get_double(value);
    const bool is_number =
        type == json_type_double || type == json_type_int || type == json_type_boolean;
    const bool fits = is_number && fabs(wide) <= FLT_MAX;
    *number = fits ? (float)wide : 0;
    return fits;
}
