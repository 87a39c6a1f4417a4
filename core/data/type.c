#include "data/type.h"

#include <string.h>

size_t hr_row_bytes(const hr_column *column)
{
    static const uint8_t element_bytes[] = {
        [HR_U8] = 1,  [HR_I8] = 1,  [HR_U16] = 2, [HR_I16] = 2, [HR_U32] = 4,
        [HR_I32] = 4, [HR_U64] = 8, [HR_I64] = 8, [HR_F32] = 4, [HR_F64] = 8,
    };
    return (size_t)element_bytes[column->element] * column->width;
}

int type_find_column(const hr_product_type *type, struct slice name)
{
    for (uint32_t i = 0; i < type->column_count; i++)
        if (slice_is(name, type->columns[i].name))
            return (int)i;
    return NO_COLUMN;
}

size_t type_row_bytes(const hr_product_type *type)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < type->column_count; i++)
        bytes += hr_row_bytes(&type->columns[i]);
    return bytes;
}

bool columns_agree(const hr_column *a, const hr_column *b)
{
    return a->element == b->element && a->width == b->width;
}

bool types_agree(const hr_product_type *a, const hr_product_type *b)
{
    bool agree = a->column_count == b->column_count;
    for (uint32_t i = 0; agree && i < a->column_count; i++)
        agree = strcmp(a->columns[i].name, b->columns[i].name) == 0 &&
                columns_agree(&a->columns[i], &b->columns[i]);
    return agree;
}

void view_set_column(void *view, size_t column, const void *pointer)
{
    char *columns = (char *)view + offsetof(struct view, columns);
    memcpy(columns + column * sizeof pointer, &pointer, sizeof pointer);
}
