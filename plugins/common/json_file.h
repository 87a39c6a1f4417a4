/* JSON files, as CMS's are: with comments and NaN. Each plugin that reads some compiles this in. */
#ifndef PLUGINS_COMMON_JSON_FILE_H
#define PLUGINS_COMMON_JSON_FILE_H

#include <json.h>

struct json_fault {
    unsigned line;
    char cause[128];
};

/* Takes a whole file, followed by a zero byte, which must hold one object with no key
 * repeated. The caller puts the
 * result. If that is NULL, `fault` says why. */
json_object *json_file_parse(const char *text, size_t size, struct json_fault *fault);

#endif
