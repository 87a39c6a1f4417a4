/* A list of texts that grows. */
#ifndef TOOLS_WORDS_H
#define TOOLS_WORDS_H

#include <hetreco/module.h>

struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *format, ...) HR_PRINTF(2, 3);
/* Adds each item of a list such as "a, b", without the spaces around it. */
void words_add_list(struct words *words, const char *list);
void words_free(struct words *words);

#endif
