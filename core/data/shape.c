#include "data/shape.h"

#include <stdio.h>

struct column_shape column_shape(const hr_column *column)
{
    static const char *const element_names[] = {
        [HR_U8] = "uint8_t",   [HR_I8] = "int8_t",   [HR_U16] = "uint16_t", [HR_I16] = "int16_t",
        [HR_U32] = "uint32_t", [HR_I32] = "int32_t", [HR_U64] = "uint64_t", [HR_I64] = "int64_t",
        [HR_F32] = "float",    [HR_F64] = "double",
    };
    const char *element = element_names[column->element];
    struct column_shape shape;
    if (column->width == 1)
        snprintf(shape.text, sizeof shape.text, "%s", element);
    else
        snprintf(shape.text, sizeof shape.text, "%s[%u]", element, column->width);
    return shape;
}
