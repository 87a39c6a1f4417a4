/* A list of texts that grows. */
#ifndef TOOLS_WORDS_H
#define TOOLS_WORDS_H

#include <stddef.h>

struct words {
    char **items;
    size_t count;
};

/* Takes the word, which must come from allocate_text. */
void words_add(struct words *words, char *word);
/* Adds each item of a list such as "a, b", without the spaces around it. */
void words_add_list(struct words *words, const char *list);
void words_free(struct words *words);

#endif
