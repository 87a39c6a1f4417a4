/* The files of this install, and how a Makefile is told of them. */
#include "cli/cli.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* It is found from libhetreco, which holds the version's text, so an install can be moved. */
bool install_find(const char *name, char path[PATH_MAX])
{
    Dl_info library;
    char wanted[PATH_MAX] = "";
    if (dladdr(hr_version(), &library) && realpath(library.dli_fname, path))
        snprintf(wanted, sizeof wanted, "%.*s/hetreco/%s", (int)(strrchr(path, '/') - path), path,
                 name);
    if (realpath(wanted, path))
        return true;
    console_error("this install has no %s: %s", wanted, strerror(errno));
    return false;
}

bool print_for_make(FILE *out, const char *path)
{
    const char *trouble = strpbrk(path, "\t\n\"#$%&'()*:;<=>?[\\]`{|}");
    if (trouble) {
        console_error("make cannot use the path %s, because of its '%c'; move the install", path,
                      *trouble);
        return false;
    }
    for (const char *c = path; *c; c++)
        fprintf(out, "%s%c", *c == ' ' ? "\\" : "", *c);
    return true;
}
