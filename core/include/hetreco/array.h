/* For conditions: arrays of numbers from a file whose format a plugin knows, such as HDF5. */
#ifndef HETRECO_ARRAY_H
#define HETRECO_ARRAY_H

#include <hetreco/module.h>

#define HR_ANY_ROWS SIZE_MAX

/* A table of rows x width numbers. The file may hold one of width 1 as a list, and a single number
 * as a scalar. Members are only ever added at the end. */
struct hr_array {
    const char *name;
    size_t rows; /* HR_ANY_ROWS is replaced by as many as the file has; `values` must be NULL */
    uint32_t width;
    hr_element element;
    void *values;      /* where they go. NULL is replaced by scratch */
    bool is_attribute; /* of the group; otherwise a dataset in it */
};

HR_API bool hr_read_arrays_(hr_batch *batch, const char *format, const char *path,
                            const char *group, hr_array *arrays, size_t count, size_t array_size);

/* Reads arrays from one group of a file, through the plugin named `format`: "hdf5". The file may
 * have another element type if no value changes, except that f64 is rounded to f32. Its checksum
 * joins the provenance. If this returns false, the job has failed with a message that names the
 * file, the array and the cause. */
static inline bool hr_read_arrays(hr_batch *batch, const char *format, const char *path,
                                  const char *group, hr_array *arrays, size_t count)
{
    return hr_read_arrays_(batch, format, path, group, arrays, count, sizeof *arrays);
}

#endif
