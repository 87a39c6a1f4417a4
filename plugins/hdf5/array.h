/* Datasets and attributes of any HDF5 file, for conditions. */
#ifndef PLUGINS_HDF5_ARRAY_H
#define PLUGINS_HDF5_ARRAY_H

#include <hetreco/array.h>

void hdf5_read_arrays(hr_batch *batch, const char *path, const char *group, hr_array *const *arrays,
                      size_t count);

#endif
