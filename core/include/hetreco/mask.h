/* An event mask: the product that `select = LABEL` takes. An event is selected if it has a row that
 * is not 0. A module makes one with HR_OUTPUT(mask, hr_mask, NULL, .rows_per_event = 1). */
#ifndef HETRECO_MASK_H
#define HETRECO_MASK_H

#include <hetreco/product.h>

#define HR_MASK_COLUMNS_(X) X(uint8_t, pass, , "", "1 if the event is selected, else 0")
HR_PRODUCT(hr_mask, "hetreco.mask", HR_MASK_COLUMNS_);

#endif
