#include "group.h"

#include "input_column.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

size_t group_size(hid_t group)
{
    H5G_info_t info;
    return H5Gget_info(group, &info) >= 0 ? info.nlinks : 0;
}

bool group_member(hid_t group, size_t index, char name[NAME_SIZE])
{
    const ssize_t length = H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, index, name,
                                              NAME_SIZE, H5P_DEFAULT);
    return length > 0 && length < NAME_SIZE;
}

hid_t group_open_product(hid_t products, const char *name)
{
    hid_t group = H5Gopen2(products, name, H5P_DEFAULT);
    if (H5Lexists(group, "offsets", H5P_DEFAULT) <= 0 && H5Aexists(group, "type") <= 0)
        hdf5_close(&group);
    return group;
}

bool group_accounts_for(const hr_product_type *type, const char *name)
{
    for (uint32_t c = 0; c < type->column_count; c++)
        if (strcmp(type->columns[c].name, name) == 0)
            return true;
    return strcmp(name, "offsets") == 0;
}

/* The rows that the offsets promise. If they cannot be read, opening the product says why. */
static uint64_t promised_rows(hid_t group)
{
    struct fault ignored = {.path = ""};
    struct input_column column = {0};
    uint64_t rows = 0;
    if (input_column_open(&column, &ignored, group, ".", &offsets_format) && column.rows > 0)
        input_column_read(&column, &ignored, column.rows - 1, 1, &rows);
    input_column_close(&column);
    return rows;
}

struct objection group_objection(hid_t group, const char *name)
{
    struct objection objection = {""};
    hr_column column;
    uint64_t rows;
    if (!input_column_describe(group, name, &column, &rows))
        return (struct objection){"it is not a table of numbers, in one or two dimensions"};
    if (rows != promised_rows(group))
        snprintf(objection.text, sizeof objection.text,
                 "it has %" PRIu64 " rows, but the offsets end at %" PRIu64, rows,
                 promised_rows(group));
    return objection;
}

void group_add_columns(hid_t group, hr_product_type *type, struct more_columns room)
{
    for (uint32_t c = 0; c < type->column_count; c++)
        room.columns[c] = type->columns[c];
    type->columns = room.columns;
    const uint64_t product_rows = promised_rows(group);
    const size_t members = group_size(group);
    for (size_t i = 0; i < members; i++) {
        hr_column column = {.name = room.names[i], .unit = "", .help = ""};
        uint64_t rows;
        if (group_member(group, i, room.names[i]) && !group_accounts_for(type, column.name) &&
            input_column_describe(group, column.name, &column, &rows) && rows == product_rows)
            room.columns[type->column_count++] = column;
    }
}
