/* hetreco-files: the commands on event files, to which `hetreco` hands over. They need no plugin,
 * and share the code of hdf5.reader. */
#ifndef TOOLS_TOOLS_H
#define TOOLS_TOOLS_H

#include "cli/cli.h"

/* Status 1 means that files differ, so a file that cannot be read gives this one. */
enum { EXIT_TROUBLE = EXIT_USAGE };

int command_inspect(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_compare(int argc, char **argv);

/* Zeroed memory. Without it, the program ends. */
void *allocate(size_t count, size_t item_size);

/* As printf, but no control character of a name from a file reaches the terminal. A line break may
 * only end the format. */
void say(const char *format, ...) HR_PRINTF(1, 2);

#endif
