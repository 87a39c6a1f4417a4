#include "hdf5/library.h"
#include "tools.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *allocate(size_t count, size_t item_size)
{
    void *memory = calloc(count > 0 ? count : 1, item_size);
    if (memory)
        return memory;
    console_error("out of memory");
    exit(EXIT_TROUBLE);
}

void say(const char *format, ...)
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
        {"inspect", command_inspect}, {"dump", command_dump}, {"compare", command_compare}};

    for (size_t i = 0; argc > 1 && i < HR_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        hdf5_lock();
        const int status = commands[i].main(argc - 1, argv + 1);
        hdf5_unlock();
        return finish_output(status, EXIT_TROUBLE);
    }
    console_error("this program is a part of hetreco; see 'hetreco --help'");
    return EXIT_TROUBLE;
}
