#include "tools.h"

#include <ctype.h>
#include <string.h>

void print_safely(const char *format, ...)
{
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const bool ends_line = format[strlen(format) - 1] == '\n';
    for (const char *c = text; *c && (c[1] || !ends_line); c++)
        putchar(iscntrl((unsigned char)*c) ? '?' : *c);
    if (ends_line)
        putchar('\n');
}
