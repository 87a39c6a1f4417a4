/* Finds the valid name that is nearest to a mistyped one. */
#ifndef CORE_BASE_SUGGEST_H
#define CORE_BASE_SUGGEST_H

#include "base/text.h"

enum { SUGGESTION_LENGTH = 96 };
struct suggestion {
    const char *mistyped;
    unsigned distance;
    char text[SUGGESTION_LENGTH + 32]; /* "; the nearest valid name is 'x'", or "" */
};

void suggest(struct suggestion *suggestion, struct slice candidate);

#endif
