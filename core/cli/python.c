/* The commands that the Python package carries out, as its program hetreco-python. */
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM "hetreco-python"

/* Only we know the launchers, so the package gets `--shard auto` as numbers. */
static bool resolve_shard(char **argv)
{
    static char numbers[sizeof "--shard=4294967295/4294967295"];
    for (; *argv; argv++) {
        const bool is_joined = strcmp(*argv, "--shard=auto") == 0;
        if (!is_joined && (strcmp(*argv, "auto") != 0 || strcmp(argv[-1], "--shard") != 0))
            continue;
        hr_job_options options = {0};
        if (!launcher_take_shard("auto", &options))
            return false;
        snprintf(numbers, sizeof numbers, "%s%u/%u", is_joined ? "--shard=" : "", options.shard,
                 options.shard_count);
        *argv = numbers;
    }
    return true;
}

static void explain_install(const char *command)
{
    char package[PATH_MAX];
    console_error("'%s' needs hetreco's Python package, whose program " PROGRAM
                  " is not on the PATH",
                  command);
    if (!install_find("python", package))
        return;
    fputs("Activate the environment that has it, or install it with Python 3.10 or later:\n"
          "    python3 -m venv hetreco-env\n"
          "    . hetreco-env/bin/activate\n"
          "    pip install '",
          stderr);
    for (const char *c = package; *c; c++)
        fprintf(stderr, "%c%s", *c, *c == '\'' ? "\\''" : "");
    fputs("'\n", stderr);
}

int command_in_python(int argc, char **argv)
{
    (void)argc;
    char self[PATH_MAX] = "hetreco", beside[PATH_MAX + sizeof "-python"];
    if (!resolve_shard(argv))
        return EXIT_USAGE;
    if (realpath("/proc/self/exe", self))
        setenv("HETRECO_PROGRAM", self, true);
    snprintf(beside, sizeof beside, "%s-python", self);

    argv[-1] = PROGRAM;
    execvp(PROGRAM, argv - 1);
    /* A folder on the PATH that cannot be searched gives EACCES. */
    if (errno == ENOENT || errno == EACCES)
        execv(beside, argv - 1);
    if (errno == ENOENT)
        explain_install(argv[0]);
    else
        console_error("cannot run " PROGRAM ": %s", strerror(errno));
    return EXIT_TROUBLE;
}
