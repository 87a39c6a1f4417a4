/* What HGCal's conditions files in JSON have in common. */
#ifndef PLUGINS_HGCAL_JSON_CONDITIONS_H
#define PLUGINS_HGCAL_JSON_CONDITIONS_H

#include "../../common/json_file.h"

#include <hetreco/io.h>

/* The file's one object, for the caller to put; or NULL, and the batch fails. */
json_object *json_conditions_read(hr_batch *batch, const char *path);

/* Whether a key of such an object stands for `name`. */
typedef bool json_key_test(const char *key, const char *name);
bool json_key_is_pattern_for(const char *key, const char *name);

/* The first key that does, even if a later one is exact; or NULL. */
const char *json_conditions_find_key(json_object *root, const char *name, json_key_test *test);

/* 0 for anything but an array. */
size_t json_conditions_length(json_object *array);

/* False unless the value is a number or a boolean, and finite as a float. */
bool json_conditions_number(json_object *value, float *number);

#endif
