/* Copies sdk/template/, with the plugin's name in place of the template's. */
#include "base/file.h"
#include "cli/cli.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: hetreco new-plugin NAME\n"
    "Writes the folder NAME, with a working plugin to start from: two product types, a module\n"
    "with its kernel, a generator, a job and a test. NAME is made of letters, digits and _.\n\n"
    "  --help  show this text\n";

enum { MAX_NAME_LENGTH = 32, MAX_TEMPLATE_BYTES = 1 << 20 };

struct replacement {
    const char *old, *text;
};

struct scaffold {
    const char *name;
    char sdk[PATH_MAX];
    char upper_name[MAX_NAME_LENGTH + 1];
    char program_line[2 * PATH_MAX + 16];
};

static bool is_identifier(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_')
            return false;
    return isalpha((unsigned char)*name) && strlen(name) <= MAX_NAME_LENGTH;
}

static bool is_installed(const struct scaffold *scaffold, const char *suffix)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/../%s%s", scaffold->sdk, scaffold->name, suffix);
    return access(path, F_OK) == 0;
}

static bool check_name(const struct scaffold *scaffold)
{
    const char *name = scaffold->name;
    if (!is_identifier(name))
        console_error("'%s' cannot name a plugin: it must start with a letter, and have at most %d "
                      "letters, digits and _",
                      name, MAX_NAME_LENGTH);
    else if (strcasecmp(name, "hr") == 0 || strcasecmp(name, "hetreco") == 0 ||
             is_installed(scaffold, "") || is_installed(scaffold, ".so"))
        console_error("the name '%s' is taken in this install", name);
    else if (access(name, F_OK) == 0)
        console_error("the name '%s' is taken in this folder", name);
    else
        return true;
    return false;
}

/* A Makefile should find the program that wrote it, even if that is not on the PATH. */
static bool name_program(struct scaffold *scaffold)
{
    char path[PATH_MAX] = "hetreco";
    if (strchr(program_invocation_name, '/') && !realpath("/proc/self/exe", path))
        strcpy(path, "hetreco");
    FILE *line = fmemopen(scaffold->program_line, sizeof scaffold->program_line, "w");
    if (!line) {
        console_error("out of memory");
        return false;
    }
    fputs("HETRECO = ", line);
    const bool is_usable = print_for_make(line, path);
    fclose(line);
    return is_usable;
}

static void print_renamed(FILE *out, const struct scaffold *scaffold, const char *text)
{
    const struct replacement table[] = {
        {"myplugin", scaffold->name},
        {"MYPLUGIN", scaffold->upper_name},
        {"HETRECO = hetreco", scaffold->program_line},
    };
    const struct replacement *end = table + HR_COUNT(table);
    while (*text) {
        const struct replacement *found = table;
        while (found < end && strncmp(text, found->old, strlen(found->old)) != 0)
            found++;
        if (found < end) {
            fputs(found->text, out);
            text += strlen(found->old);
        } else {
            fputc(*text++, out);
        }
    }
}

static bool fail(const char *action, const char *path)
{
    console_error("cannot %s %s: %s", action, path, strerror(errno));
    return false;
}

static bool make_folder(const char *path)
{
    return mkdir(path, 0777) == 0 || fail("make the folder", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool copy_file(const struct scaffold *scaffold, const char *from, const char *to)
{
    size_t size;
    char *text = file_read(from, MAX_TEMPLATE_BYTES, &size);
    if (!text)
        return fail("read", from);
    FILE *out = fopen(to, "wxe");
    if (out)
        print_renamed(out, scaffold, text);
    free(text);
    return (out && fclose(out) == 0) || fail("write", to);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool copy_folder(const struct scaffold *scaffold, const char *from, const char *to);

static bool copy_entry(const struct scaffold *scaffold, const char *from_folder,
                       const char *to_folder, const char *name)
{
    char from[3 * PATH_MAX], to[PATH_MAX];
    snprintf(from, sizeof from, "%s/%s", from_folder, name);
    FILE *path = fmemopen(to, sizeof to, "w");
    if (!path)
        return fail("write", to_folder);
    fprintf(path, "%s/", to_folder);
    print_renamed(path, scaffold, name);
    fclose(path);
    struct stat status;
    if (stat(from, &status) == 0 && S_ISDIR(status.st_mode))
        return make_folder(to) && copy_folder(scaffold, from, to);
    return copy_file(scaffold, from, to);
}

static bool copy_folder(const struct scaffold *scaffold, const char *from, const char *to)
{
    struct dirent **entries;
    const int count = scandir(from, &entries, is_child, alphasort);
    if (count < 0)
        return fail("read", from);
    bool is_whole = true;
    for (int i = 0; i < count; i++) {
        is_whole = is_whole && copy_entry(scaffold, from, to, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return is_whole;
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)context, (void)options;
    struct scaffold scaffold = {.name = operands[0]};
    if (!install_find("sdk", scaffold.sdk) || !name_program(&scaffold))
        return EXIT_TROUBLE;
    if (!check_name(&scaffold))
        return EXIT_USAGE;
    for (size_t i = 0; scaffold.name[i]; i++)
        scaffold.upper_name[i] = (char)toupper((unsigned char)scaffold.name[i]);
    if (!make_folder(scaffold.name))
        return EXIT_FAILURE;
    char template[2 * PATH_MAX];
    snprintf(template, sizeof template, "%s/template", scaffold.sdk);
    if (!copy_folder(&scaffold, template, scaffold.name)) {
        nftw(scaffold.name, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
        return EXIT_FAILURE;
    }
    printf("Wrote %s/. Try:\n\n    cd %s\n    make && make check && %s run example.ini\n",
           scaffold.name, scaffold.name, strchr(scaffold.program_line, '=') + 2);
    return EXIT_SUCCESS;
}

int command_new_plugin(int argc, char **argv)
{
    static const struct option options[] = {HELP_OPTION, {0}};
    const struct command command = {
        .name = "new-plugin",
        .usage = usage,
        .options = options,
        .execute = execute,
        .least_operands = 1,
        .most_operands = 1,
        .operands = "one name",
    };
    return command_main(&command, argc, argv);
}
