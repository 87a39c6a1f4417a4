#ifndef CORE_CLI_JSON_TEXT_H
#define CORE_CLI_JSON_TEXT_H

#include <json.h>

/* A JSON string of a name or a message, without the bytes that are not UTF-8. */
json_object *json_text(const char *text);

#endif
