#include "attribute.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ATTRIBUTE_BYTES = 1 << 24 };

static bool read_string(hid_t attribute, hid_t type, size_t count, size_t index, char *text)
{
    const bool is_variable = H5Tis_variable_str(type) > 0;
    const size_t size = H5Tget_size(type);
    void *data = size > 0 && count <= MAX_ATTRIBUTE_BYTES / size ? calloc(count, size) : NULL;
    const bool is_read = data && H5Aread(attribute, type, data) >= 0;
    if (is_read && is_variable) {
        char **strings = data;
        snprintf(text, NAME_SIZE, "%s", strings[index] ? strings[index] : "");
        for (size_t i = 0; i < count; i++)
            H5free_memory(strings[i]);
    } else if (is_read) {
        snprintf(text, NAME_SIZE, "%.*s", (int)size, (const char *)data + index * size);
    }
    free(data);
    return is_read;
}

bool attribute_read_text(hid_t object, const char *name, size_t index, char text[NAME_SIZE])
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool is_read = count > (hssize_t)index && H5Tget_class(type) == H5T_STRING &&
                         read_string(attribute, type, (size_t)count, index, text);
    hdf5_close(&space);
    hdf5_close(&type);
    hdf5_close(&attribute);
    return is_read;
}

bool attribute_read_integer(hid_t object, const char *name, int64_t *value)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    const bool is_read = H5Sget_simple_extent_npoints(space) == 1 &&
                         H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    hdf5_close(&space);
    hdf5_close(&attribute);
    return is_read;
}

/* Closes the type and the space. */
static void write_attribute(struct fault *fault, hid_t object, const char *name, hid_t type,
                            hid_t space, const void *data)
{
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0 || (data && H5Awrite(attribute, type, data) < 0))
        fault_from_hdf5(fault, "cannot write the attribute %s", name);
    hdf5_close(&attribute);
    hdf5_close(&space);
    hdf5_close(&type);
}

static hid_t string_type(void)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

void attribute_write_text(struct fault *fault, hid_t object, const char *name, const char *text)
{
    write_attribute(fault, object, name, string_type(), H5Screate(H5S_SCALAR), &text);
}

void attribute_write_texts(struct fault *fault, hid_t object, const char *name,
                           const char *const *texts, size_t count)
{
    const hsize_t length = count;
    write_attribute(fault, object, name, string_type(), H5Screate_simple(1, &length, NULL),
                    count > 0 ? texts : NULL);
}

void attribute_write_integer(struct fault *fault, hid_t object, const char *name, int64_t value)
{
    write_attribute(fault, object, name, H5Tcopy(H5T_NATIVE_INT64), H5Screate(H5S_SCALAR), &value);
}

void attribute_write_floats(struct fault *fault, hid_t object, const char *name,
                            const float *values, size_t count)
{
    const hsize_t length = count;
    write_attribute(fault, object, name, H5Tcopy(H5T_NATIVE_FLOAT),
                    H5Screate_simple(1, &length, NULL), count > 0 ? values : NULL);
}
