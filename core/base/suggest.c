#include "base/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, blind to case, over the first SUGGESTION_LENGTH characters. */
static unsigned edit_distance(const char *a, struct slice b)
{
    const unsigned a_length = (unsigned)strnlen(a, SUGGESTION_LENGTH);
    const unsigned b_length = smaller((unsigned)b.length, SUGGESTION_LENGTH);
    unsigned row[SUGGESTION_LENGTH + 1];
    for (unsigned j = 0; j <= b_length; j++)
        row[j] = j;
    for (unsigned i = 1; i <= a_length; i++) {
        unsigned diagonal = row[0];
        row[0] = i;
        for (unsigned j = 1; j <= b_length; j++) {
            const bool same =
                tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b.text[j - 1]);
            const unsigned replaced = diagonal + !same;
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void suggest(struct suggestion *suggestion, struct slice candidate)
{
    /* Whoever types "digis" for "in.digis" has left out a part, and mistyped nothing. */
    const char *dot = memchr(candidate.text, '.', (size_t)candidate.length);
    const char *end = candidate.text + candidate.length;
    const bool lacks_prefix = dot && slice_is(slice_trim(dot + 1, end), suggestion->mistyped);
    const unsigned distance = lacks_prefix ? 1 : edit_distance(suggestion->mistyped, candidate);
    if (suggestion->text[0] != '\0' && distance >= suggestion->distance)
        return;
    suggestion->distance = distance;
    snprintf(suggestion->text, sizeof suggestion->text, "; the nearest valid name is '%.*s'",
             (int)smaller((unsigned)candidate.length, SUGGESTION_LENGTH), candidate.text);
}
