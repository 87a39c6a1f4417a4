#include "json_file.h"

#include "text_file.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 32 };

static json_object *refuse(struct json_fault *fault, const char *cause, const char *detail)
{
    snprintf(fault->cause, sizeof fault->cause, "%s%s", cause, detail);
    return NULL;
}

json_object *json_file_parse(const char *text, size_t size, struct json_fault *fault)
{
    fault->line = 1;
    if (strlen(text) != size)
        return refuse(fault, "not JSON: it is not UTF-8 text", "");
    size -= text_mark_length(text);
    text += text_mark_length(text);
    json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
    if (!tokener)
        return refuse(fault, "out of memory", "");
    json_object *root = json_tokener_parse_ex(tokener, text, (int)size + 1);
    const enum json_tokener_error error = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (json_object_is_type(root, json_type_object) && end >= size)
        return root;

    json_object_put(root);
    for (size_t i = 0; i < end && i < size; i++)
        fault->line += text[i] == '\n';
    if (error != json_tokener_success)
        return refuse(fault, "not valid JSON: ", json_tokener_error_desc(error));
    return refuse(fault, "expected one JSON object, between { and }", "");
}
