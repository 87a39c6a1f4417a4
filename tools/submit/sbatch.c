/* The options in directives, as sbatch reads them. */
#include "submit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *long_name_of(char letter)
{
    static const char *const names[UCHAR_MAX + 1] = {
        ['A'] = "account",      ['C'] = "constraint", ['G'] = "gpus",      ['J'] = "job-name",
        ['M'] = "clusters",     ['S'] = "core-spec",  ['a'] = "array",     ['e'] = "error",
        ['m'] = "distribution", ['o'] = "output",     ['p'] = "partition", ['q'] = "qos",
        ['t'] = "time",
    };
    return names[(unsigned char)letter];
}

/* By their long names, without the dashes. One directive may have several. */
static struct words options_in(const struct words *directives)
{
    struct words names = {0};
    for (size_t i = 0; i < directives->count; i++) {
        for (const char *word = directives->items[i]; *word; word += strspn(word, " \t")) {
            if (word[0] == '-' && word[1] == '-')
                words_add(&names, "%.*s", (int)strcspn(word + 2, "= \t"), word + 2);
            else if (word[0] == '-' && long_name_of(word[1]))
                words_add(&names, "%s", long_name_of(word[1]));
            word += strcspn(word, " \t");
        }
    }
    return names;
}

bool sbatch_has_option(const struct words *directives, const char *name)
{
    struct words names = options_in(directives);
    bool has_it = false;
    for (size_t i = 0; i < names.count; i++)
        has_it |= strcmp(names.items[i], name) == 0;
    words_free(&names);
    return has_it;
}

/* Most variables have their option's name, as SBATCH_OPEN_MODE has. */
static void unset_variables_of(const char *option)
{
    static const struct {
        const char *option, *variable;
    } others[] = {
        {"mem", "SBATCH_MEM_PER_NODE"},
        {"no-requeue", "SBATCH_REQUEUE"},
        {"requeue", "SBATCH_NO_REQUEUE"},
        {"time", "SBATCH_TIMELIMIT"},
    };
    for (size_t i = 0; i < HR_COUNT(others); i++)
        if (strcmp(option, others[i].option) == 0)
            unsetenv(others[i].variable);
    char *variable = allocate_text("SBATCH_%s", option);
    for (char *c = variable; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    unsetenv(variable);
    free(variable);
}

void sbatch_unset_overrides(const struct words *directives)
{
    struct words names = options_in(directives);
    for (size_t i = 0; i < names.count; i++)
        unset_variables_of(names.items[i]);
    words_free(&names);
}
