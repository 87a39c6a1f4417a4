/* Product types and the views that HR_PRODUCT declares for them. */
#ifndef CORE_DATA_TYPE_H
#define CORE_DATA_TYPE_H

#include "base/text.h"
#include "data/shape.h"

#include <hetreco/format.h>

enum { NO_COLUMN = -1, MAX_VIEW_COLUMNS = 128 };

/* What every view looks like. */
struct view {
    hr_rows rows;
    void *columns[MAX_VIEW_COLUMNS];
};

/* The index of a column, or NO_COLUMN. */
int type_find_column(const hr_product_type *type, struct slice name);

/* The bytes of one row, over all columns. */
size_t type_row_bytes(const hr_product_type *type);

bool columns_agree(const hr_column *a, const hr_column *b);

/* Whether they have the same columns, in the same order. */
bool types_agree(const hr_product_type *a, const hr_product_type *b);

/* Sets the pointer of one column in a view of any type. */
void view_set_column(void *view, size_t column, const void *pointer);

#endif
