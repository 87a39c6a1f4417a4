#include "event_file.h"

#include <string.h>

enum { CURSOR_BYTES = 256 << 10 };

const void *cursor_at(struct cursor *cursor, uint64_t row)
{
    const size_t row_bytes = hr_row_bytes(&cursor->column->wanted);
    const uint64_t capacity = CURSOR_BYTES / row_bytes + 1, rest = cursor->column->rows - row;
    if (row < cursor->first || row >= cursor->first + cursor->count) {
        if (!cursor->rows)
            cursor->rows = allocate(capacity, row_bytes);
        cursor->first = row;
        cursor->count = rest < capacity ? rest : capacity;
        if (!input_column_read(cursor->column, cursor->fault, row, cursor->count, cursor->rows))
            memset(cursor->rows, 0, capacity * row_bytes);
    }
    return cursor->rows + (row - cursor->first) * row_bytes;
}

uint64_t cursor_rows_from(const struct cursor *cursor, uint64_t row)
{
    return cursor->first + cursor->count - row;
}

uint32_t cursor_u32(struct cursor *cursor, uint64_t row)
{
    return *(const uint32_t *)cursor_at(cursor, row);
}
