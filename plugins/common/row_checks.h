/* For the `check` of a product type. */
#ifndef PLUGINS_COMMON_ROW_CHECKS_H
#define PLUGINS_COMMON_ROW_CHECKS_H

#include <hetreco/product.h>

static inline bool has_one_row(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == 1;
}

#define ONE_ROW_RULE "there must be one row"

#endif
