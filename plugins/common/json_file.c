#include "json_file.h"

#include "text_file.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 32 };

static json_object *refuse(struct json_fault *fault, const char *cause, const char *detail)
{
    snprintf(fault->cause, sizeof fault->cause, "%s%s", cause, detail);
    return NULL;
}

/* Past a string or a comment of valid JSON, or else one character. */
static const char *skip_token(const char *c)
{
    if (*c == '"' || *c == '\'') {
        const char quote = *c++;
        while (*c && *c != quote)
            c += c[0] == '\\' && c[1] ? 2 : 1;
        return c + (*c != '\0');
    }
    if (strncmp(c, "//", 2) == 0)
        return strchrnul(c, '\n');
    const char *comment_end = strncmp(c, "/*", 2) == 0 ? strstr(c + 2, "*/") : NULL;
    return comment_end ? comment_end + 2 : c + 1;
}

/* Of two members with one key json-c keeps the last, so two files that were pasted together would
 * lose some. Its keys are in the order of the text: the first that it lacks there is a repeat. */
static const char *find_repeated_key(const char *text, json_object *root)
{
    struct json_object_iterator kept = json_object_iter_begin(root);
    const struct json_object_iterator end = json_object_iter_end(root);
    const char *key = text, *suspect = NULL;
    int depth = 0, keys = 0;
    for (const char *c = text; *c; c = skip_token(c)) {
        depth += (*c == '{') - (*c == '}');
        key = *c == '"' || *c == '\'' ? c : key;
        if (*c != ':' || depth != 1)
            continue;
        keys++;
        const char *name =
            json_object_iter_equal(&kept, &end) ? NULL : json_object_iter_peek_name(&kept);
        const size_t length = (size_t)(skip_token(key) - key) - 2;
        if (name && strlen(name) == length && strncmp(name, key + 1, length) == 0)
            json_object_iter_next(&kept);
        else if (!suspect)
            suspect = key;
    }
    return keys > json_object_object_length(root) ? suspect : NULL;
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
    const bool is_object = json_object_is_type(root, json_type_object) && end >= size;
    const char *repeated = is_object ? find_repeated_key(text, root) : NULL;
    if (is_object && !repeated)
        return root;

    json_object_put(root);
    for (const char *c = text; *c && c < (repeated ? repeated : text + end); c++)
        fault->line += *c == '\n';
    if (repeated) {
        snprintf(fault->cause, sizeof fault->cause, "the key %.*s is repeated; join its entries",
                 (int)(skip_token(repeated) - repeated), repeated);
        return NULL;
    }
    if (error != json_tokener_success)
        return refuse(fault, "not valid JSON: ", json_tokener_error_desc(error));
    return refuse(fault, "expected one JSON object, between { and }", "");
}
