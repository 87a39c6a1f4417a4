/* Lists and names, as job files write them. */
#ifndef CORE_BASE_TEXT_H
#define CORE_BASE_TEXT_H

#include "base/region.h"

/* Part of a string. Print it with "%.*s". */
struct slice {
    int length;
    const char *text;
};

struct slice slice_of(const char *text);
struct slice slice_trim(const char *begin, const char *end);
struct slice slice_unquote(struct slice slice);
bool slice_is(struct slice slice, const char *text);
char *slice_keep(struct region *region, struct slice slice);

/* Takes the next item of a comma-separated list, without its spaces and quotes, and moves *rest
 * past it. Returns false at the end. */
bool list_next(const char **rest, struct slice *item);
/* For items that never hold a comma: takes off quotes that stand round the whole list. */
const char *list_unquote(struct region *region, const char *list);
size_t list_length(const char *list);
bool list_has(const char *list, const char *name);
/* "list, item". Either may be NULL or empty, and the result is never NULL. */
const char *list_append(struct region *region, const char *list, const char *item);

/* An array of texts that grows in a region. */
struct text_list {
    const char **items;
    size_t count, capacity;
};

/* Passes over NULL, which is what a failed allocation gives. */
void text_list_add(struct region *region, struct text_list *list, const char *text);
void text_list_sort(struct text_list *list);

/* Whether the text is made of letters, digits, '_' and '-' alone. */
bool is_plain_name(const char *text);

/* Whether "plugin.thing" has this plugin. */
bool name_belongs_to(const char *name, const char *plugin);

#endif
