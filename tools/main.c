#include "hdf5/library.h"
#include "tools.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void *required(void *memory)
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

char *allocate_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return required(length >= 0 ? text : NULL);
}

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

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*main)(int argc, char **argv);
    } commands[] = {
        {"inspect", command_inspect}, {"dump", command_dump},     {"compare", command_compare},
        {"merge", command_merge},     {"submit", command_submit},
    };

    /* This prepares HDF5. With one thread, there is no need to hold the lock. */
    hdf5_lock();
    hdf5_unlock();
    for (size_t i = 0; argc > 1 && i < HR_COUNT(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].main(argc - 1, argv + 1);
    console_error("this program is a part of hetreco; see 'hetreco --help'");
    return EXIT_TROUBLE;
}
