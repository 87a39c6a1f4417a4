#include "tools.h"

#include <stdlib.h>

void *required(void *memory)
{
    if (memory)
        return memory;
    console_error("out of memory");
    exit(EXIT_TROUBLE);
}

void *allocate(size_t count, size_t item_size)
{
    return required(calloc(count > 0 ? count : 1, item_size));
}

void *reallocate(void *memory, size_t count, size_t item_size)
{
    return required(reallocarray(memory, count > 0 ? count : 1, item_size));
}

char *allocate_text_from(const char *format, va_list arguments)
{
    char *text;
    return required(vasprintf(&text, format, arguments) >= 0 ? text : NULL);
}

char *allocate_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = allocate_text_from(format, arguments);
    va_end(arguments);
    return text;
}
