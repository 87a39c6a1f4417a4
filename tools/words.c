#include "words.h"

#include "tools.h"

#include <stdlib.h>
#include <string.h>

void words_add(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    words->items = reallocate(words->items, words->count + 1, sizeof *words->items);
    words->items[words->count++] = allocate_text_from(format, arguments);
    va_end(arguments);
}

void words_add_list(struct words *words, const char *list)
{
    for (const char *comma; list; list = *comma ? comma + 1 : NULL) {
        list += strspn(list, " ");
        comma = strchrnul(list, ',');
        const char *end = comma;
        while (end > list && end[-1] == ' ')
            end--;
        words_add(words, "%.*s", (int)(end - list), list);
    }
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
}
