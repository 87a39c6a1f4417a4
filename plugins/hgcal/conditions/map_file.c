#include "map_file.h"

#include "../../common/text_file.h"

#include <stdlib.h>
#include <string.h>

static const char SPACE[] = " \t";

/* Splits the next line that has any words. A word that starts with '#' starts a comment. */
static size_t next_words(struct map_file *map, const char **words)
{
    size_t count = 0;
    while (map->rest && count == 0) {
        char *line = text_next_line(&map->rest), *position;
        map->line++;
        for (const char *word = strtok_r(line, SPACE, &position);
             word && *word != '#' && count < MAP_MAX_COLUMNS;
             word = strtok_r(NULL, SPACE, &position))
            words[count++] = word;
    }
    return count;
}

bool map_open(struct map_file *map, hr_batch *batch, const char *path)
{
    size_t size;
    char *text = hr_read_file(batch, path, &size);
    *map = (struct map_file){.batch = batch, .path = path, .rest = text};
    if (!text)
        return false;
    if (strlen(text) != size)
        hr_fail(batch, "%s: not a map file: it is not plain text", path);
    for (const char *c = text; *c; c++)
        map->most_rows += *c == '\n' || *c == '\r';
    map->rest += text_mark_length(text);
    map->name_count = next_words(map, map->names);
    if (map->name_count == 0)
        hr_fail(batch, "%s: the file is empty", path);
    return !hr_failed(batch);
}

bool map_next(struct map_file *map)
{
    map->value_count = hr_failed(map->batch) ? 0 : next_words(map, map->values);
    if (map->value_count > 0 && map->value_count < map->name_count)
        hr_fail(map->batch, "%s:%u: the row has %zu values, but the first line names %zu columns",
                map->path, map->line, map->value_count, map->name_count);
    return map->value_count > 0 && !hr_failed(map->batch);
}

static size_t find_column(const struct map_file *map, const char *column)
{
    size_t index = 0;
    while (index < map->name_count && strcmp(map->names[index], column) != 0)
        index++;
    return index;
}

bool map_has(const struct map_file *map, const char *column)
{
    return find_column(map, column) < map->name_count;
}

const char *map_text(struct map_file *map, const char *column)
{
    const size_t index = find_column(map, column);
    if (index < map->name_count)
        return map->values[index];
    hr_fail(map->batch, "%s: the first line names no column '%s'", map->path, column);
    return "";
}

int map_integer(struct map_file *map, const char *column, int lowest, int highest)
{
    const char *text = map_text(map, column);
    char *end;
    const long value = strtol(text, &end, 10);
    if (end > text && *end == '\0' && value >= lowest && value <= highest)
        return (int)value;
    hr_fail(map->batch, "%s:%u: %s is '%.40s', not a whole number from %d to %d", map->path,
            map->line, column, text, lowest, highest);
    return lowest;
}
