#include "hdf5/library.h"
#include "tools.h"

#include <string.h>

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
