#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct slice slice_of(const char *text)
{
    return (struct slice){(int)strlen(text), text};
}

struct slice slice_trim(const char *begin, const char *end)
{
    while (begin < end && isspace((unsigned char)*begin))
        begin++;
    while (begin < end && isspace((unsigned char)end[-1]))
        end--;
    return (struct slice){(int)(end - begin), begin};
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

struct slice slice_unquote(struct slice slice)
{
    if (slice.length >= 2 && is_quote(slice.text[0]) &&
        slice.text[slice.length - 1] == slice.text[0])
        return (struct slice){slice.length - 2, slice.text + 1};
    return slice;
}

bool slice_is(struct slice slice, const char *text)
{
    return strncmp(text, slice.text, (size_t)slice.length) == 0 && text[slice.length] == '\0';
}

char *slice_keep(struct region *region, struct slice slice)
{
    return region_format(region, "%.*s", slice.length, slice.text);
}

bool list_next(const char **rest, struct slice *item)
{
    const char *begin = *rest + strspn(*rest, " \t");
    if (*begin == '\0')
        return false;
    const char *closing_quote = is_quote(*begin) ? strchr(begin + 1, *begin) : NULL;
    const char *end = strchrnul(closing_quote ? closing_quote : begin, ',');
    *item = slice_unquote(slice_trim(begin, end));
    *rest = *end == ',' ? end + 1 : end;
    return true;
}

size_t list_length(const char *list)
{
    size_t length = 0;
    struct slice item;
    while (list_next(&list, &item))
        length++;
    return length;
}

const char *list_unquote(struct region *region, const char *list)
{
    const char *rest = list, *inner = NULL;
    struct slice first;
    if (list_next(&rest, &first) && !*rest && memchr(first.text, ',', (size_t)first.length))
        inner = slice_keep(region, first);
    return inner ? inner : list;
}

bool list_has(const char *list, const char *name)
{
    for (struct slice item; list_next(&list, &item);)
        if (slice_is(item, name))
            return true;
    return false;
}

const char *list_append(struct region *region, const char *list, const char *item)
{
    list = list ? list : "";
    if (item && *item)
        list = region_format(region, "%s%s%s", list, *list ? ", " : "", item);
    return list ? list : "";
}

void text_list_add(struct region *region, struct text_list *list, const char *text)
{
    if (!text)
        return;
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 8;
        const char **grown = region_alloc(region, capacity, sizeof *grown);
        if (!grown)
            return;
        for (size_t i = 0; i < list->count; i++)
            grown[i] = list->items[i];
        *list = (struct text_list){grown, list->count, capacity};
    }
    list->items[list->count++] = text;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_list_sort(struct text_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, by_text);
}

bool is_plain_name(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_' && *c != '-')
            return false;
    return *text != '\0';
}

bool name_belongs_to(const char *name, const char *plugin)
{
    return slice_is((struct slice){(int)strcspn(name, "."), name}, plugin);
}
