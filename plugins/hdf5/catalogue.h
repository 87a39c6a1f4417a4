#ifndef PLUGINS_HDF5_CATALOGUE_H
#define PLUGINS_HDF5_CATALOGUE_H

#include "input_file.h"

/* Offers the job every product of an open file but `problems`, and lists them in file->products.
 * A type that a plugin declares keeps its declared columns; any other is taken from the file. */
bool catalogue_offer_products(hr_setup *setup, struct input_file *file);

/* Warns of the members of a kept product's group that are not among its columns. */
void catalogue_warn_of_left_out(hr_setup *setup, const struct input_file *file,
                                const struct input_product *product);

#endif
