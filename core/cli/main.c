#include "cli/cli.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The commands that need HDF5 are a program of their own, so that this one need not link it. It
 * gets our path as its name, for the scripts of `submit`. */
static int command_in_tools(int argc, char **argv)
{
    (void)argc;
    char program[PATH_MAX], self[PATH_MAX];
    if (realpath("/proc/self/exe", self))
        argv[-1] = self;
    if (install_find("hetreco-tools", program)) {
        execv(program, argv - 1);
        console_error("cannot run %s: %s", program, strerror(errno));
    }
    return EXIT_TROUBLE;
}

static const struct {
    const char *name, *purpose;
    int (*main)(int argc, char **argv);
} commands[] = {
    {"run", "run a job", command_run},
    {"submit", "run a job in shards on Slurm or HTCondor", command_in_tools},
    {"merge", "join the shards of an output", command_in_tools},
    {"check", "find every mistake in a job, without running it", command_check},
    {"graph", "show what a job will run, and what feeds what", command_graph},
    {"list", "list the plugins, modules, product types and chains", command_list},
    {"describe", "show the keys, ports and columns of one of those", command_describe},
    {"inspect", "show what an event file holds, and how it was made", command_in_tools},
    {"dump", "print a product of an event file", command_in_tools},
    {"compare", "compare two event files", command_in_tools},
    {"plot", "draw an event file, or two, as a web page", command_in_python},
    {"from-root", "convert ROOT files to an event file", command_in_python},
    {"to-root", "convert an event file to NanoAOD-style tables", command_in_python},
    {"validate", "run a job on a backend and on the CPU, and compare", command_validate},
    {"bench", "time a job's modules on its events, held in memory", command_bench},
    {"devices", "list the backends and their devices", command_devices},
    {"selftest", "check a backend against the CPU, and time it", command_selftest},
    {"new-plugin", "start a plugin of your own", command_new_plugin},
};

static void print_usage(FILE *out)
{
    fputs("Usage: hetreco COMMAND [ARGUMENT...]\n"
          "Runs CMS event reconstruction, as an INI job file describes it.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < HR_COUNT(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].purpose);
    fputs(
        "\nOptions:\n"
        "  --help      show this text; after a command, that command's\n"
        "  --version   show the version\n"
        "  --sdk       show, for a Makefile, the folder with the rules that build plugins\n\n"
        "Exit status: 0 done; 1 failed while running, or different; 2 bad command line, job file\n"
        "or conditions; 128 + the signal if stopped early.\n",
        out);
}

static int print_sdk(void)
{
    char folder[PATH_MAX];
    if (!install_find("sdk", folder) || !print_for_make(stdout, folder))
        return EXIT_TROUBLE;
    putchar('\n');
    return EXIT_SUCCESS;
}

static int answer_without_command(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("hetreco %s\n", hr_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--sdk") == 0)
        return print_sdk();
    if (fnmatch("*.ini", argv[1], 0) == 0)
        console_error("a command must come first, as in 'hetreco run %s'", argv[1]);
    else
        console_error("unknown command '%s'; see 'hetreco --help'", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    explain_crashes();
    for (size_t i = 0; argc > 1 && i < HR_COUNT(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].main(argc - 1, argv + 1);
    return finish_output(answer_without_command(argc, argv), EXIT_FAILURE);
}
