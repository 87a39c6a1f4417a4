#include "job/interval.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool interval_is_empty(struct interval interval)
{
    return interval.first > interval.last;
}

bool interval_is_always(struct interval interval)
{
    return interval.first == 0 && interval.last == UINT64_MAX;
}

struct interval interval_overlap(struct interval a, struct interval b)
{
    return (struct interval){a.first > b.first ? a.first : b.first,
                             a.last < b.last ? a.last : b.last};
}

/* Each take_* function moves *text past what it takes. */
static bool take_word(const char **text, const char *word)
{
    *text += strspn(*text, " \t");
    const bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

static bool take_number(const char **text, uint64_t *number)
{
    *number = UINT32_MAX;
    if (take_word(text, "max"))
        return true;
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return *number <= UINT32_MAX;
}

/* A whole run, or one of its blocks. */
static bool take_end(const char **text, struct interval *end)
{
    uint64_t run, lumi = 0;
    if (!take_number(text, &run))
        return false;
    const bool has_lumi = take_word(text, ":");
    if (has_lumi && !take_number(text, &lumi))
        return false;
    *end = (struct interval){run << 32 | lumi, run << 32 | (has_lumi ? lumi : UINT32_MAX)};
    return true;
}

bool interval_parse(const char *text, struct interval *interval)
{
    struct interval from, to;
    if (!take_end(&text, &from))
        return false;
    to = from;
    if (take_word(&text, "-") && !take_end(&text, &to))
        return false;
    *interval = (struct interval){from.first, to.last};
    return *text == '\0';
}
