/* A column's element and width, as C declares them: "uint16_t[16]". The tools have it too. */
#ifndef CORE_DATA_SHAPE_H
#define CORE_DATA_SHAPE_H

#include <hetreco/product.h>

struct column_shape {
    char text[32];
};

struct column_shape column_shape(const hr_column *column);

#endif
