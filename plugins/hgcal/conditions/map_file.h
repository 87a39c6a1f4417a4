/* CMS's HGCal map files: tables split on white space, whose first line names the columns. */
#ifndef PLUGINS_HGCAL_MAP_FILE_H
#define PLUGINS_HGCAL_MAP_FILE_H

#include <hetreco/io.h>

enum { MAP_MAX_COLUMNS = 64 };

/* Errors fail the batch, with the file and the line; after one, values are harmless. */
struct map_file {
    hr_batch *batch;
    const char *path;
    char *rest;
    unsigned line;
    size_t most_rows;
    size_t name_count, value_count;
    const char *names[MAP_MAX_COLUMNS], *values[MAP_MAX_COLUMNS];
};

bool map_open(struct map_file *map, hr_batch *batch, const char *path);

/* Moves to the next row. False at the end, and after a failure. */
bool map_next(struct map_file *map);

bool map_has(const struct map_file *map, const char *column);
const char *map_text(struct map_file *map, const char *column);
int map_integer(struct map_file *map, const char *column, int lowest, int highest);

#endif
