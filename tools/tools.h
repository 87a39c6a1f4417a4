/* hetreco-tools: the commands on event files, and `submit`, to which `hetreco` hands over. They
 * share the code of the hdf5 plugin. */
#ifndef TOOLS_TOOLS_H
#define TOOLS_TOOLS_H

#include "cli/cli.h"

#include <stdarg.h>

/* Of the provenance's keys that hold a step's time. */
#define TIME_PREFIX "microseconds."

int command_inspect(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_merge(int argc, char **argv);
int command_submit(int argc, char **argv);

/* memory.c: as calloc, reallocarray and asprintf; but without the memory, the program ends. */
void *allocate(size_t count, size_t item_size);
void *reallocate(void *memory, size_t count, size_t item_size);
char *allocate_text(const char *format, ...) HR_PRINTF(1, 2);
char *allocate_text_from(const char *format, va_list arguments) HR_PRINTF(1, 0);
/* Returns what a library has allocated, but ends likewise on NULL. */
void *required(void *memory);

/* print.c: as printf, but no control character of a name from a file reaches the terminal. A line
 * break may only end the format. */
void print_safely(const char *format, ...) HR_PRINTF(1, 2);

#endif
