#include "cli/json_text.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

json_object *json_text(const char *text)
{
    char valid[8192], *in = (char *)text, *out = valid;
    size_t in_left = text ? strlen(text) : 0, out_left = sizeof valid;
    iconv_t filter = iconv_open("UTF-8//IGNORE", "UTF-8");
    if ((intptr_t)filter == -1)
        return NULL;
    iconv(filter, &in, &in_left, &out, &out_left);
    iconv_close(filter);
    return json_object_new_string_len(valid, (int)(out - valid));
}
