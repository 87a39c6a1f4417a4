/* The values of options. */
#include "cli/cli.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool expect_value(bool is_valid, const char *option, const char *value, const char *expected)
{
    if (!is_valid)
        console_error("%s: '%s' is not %s", option, value, expected);
    return is_valid;
}

bool parse_seconds(const char *text, double *seconds)
{
    char *end;
    *seconds = strtod(text, &end);
    const bool is_valid = end > text && *end == '\0' && *seconds >= 0 && *seconds <= 86400;
    return expect_value(is_valid, "--seconds", text, "a number from 0 to 86400");
}

bool parse_format(const char *text, const char *const *formats, const char *in_words, int *format)
{
    *format = 0;
    while (formats[*format] && strcasecmp(text, formats[*format]) != 0)
        ++*format;
    return expect_value(formats[*format], "--format", text, in_words);
}

const char *parse_count(const char *text, uint32_t *count)
{
    if (!text || !isdigit((unsigned char)*text))
        return NULL;
    char *end;
    const unsigned long long value = strtoull(text, &end, 10);
    *count = value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
    return end;
}
