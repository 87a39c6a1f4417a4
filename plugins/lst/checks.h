/* What products must be like to enter a job. The list of types has the rules in words. */
#ifndef PLUGINS_LST_CHECKS_H
#define PLUGINS_LST_CHECKS_H

#include <hetreco/product.h>

bool lst_check_hits(const void *view, uint32_t begin, uint32_t end);
bool lst_check_md(const void *view, uint32_t begin, uint32_t end);
bool lst_check_ls(const void *view, uint32_t begin, uint32_t end);
bool lst_check_t3(const void *view, uint32_t begin, uint32_t end);
bool lst_check_t5(const void *view, uint32_t begin, uint32_t end);
bool lst_check_pixel_map(const void *view, uint32_t begin, uint32_t end);

#endif
