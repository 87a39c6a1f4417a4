#include "attribute.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTRIBUTE_BYTES = 1 << 24 };

static char *read_string(hid_t attribute, hid_t type, size_t count, size_t index)
{
    const bool is_variable = H5Tis_variable_str(type) > 0;
    const size_t size = H5Tget_size(type);
    if (size == 0 || count > MAX_ATTRIBUTE_BYTES / size)
        return NULL;
    void *data = calloc(count, size);
    const bool is_read = data && H5Aread(attribute, type, data) >= 0;
    char *text = NULL;
    if (is_read && is_variable) {
        char **strings = data;
        text = strdup(strings[index] ? strings[index] : "");
        for (size_t i = 0; i < count; i++)
            H5free_memory(strings[i]);
    } else if (is_read) {
        text = strndup((const char *)data + index * size, size);
    }
    if (!data || (is_read && !text))
        mishap_set("out of memory");
    free(data);
    return text;
}

char *attribute_read_long_text(hid_t object, const char *name, size_t index)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool has_it = count > (hssize_t)index && H5Tget_class(type) == H5T_STRING;
    char *text = has_it ? read_string(attribute, type, (size_t)count, index) : NULL;
    hdf5_close(&space);
    hdf5_close(&type);
    hdf5_close(&attribute);
    return text;
}

bool attribute_read_text(hid_t object, const char *name, size_t index, char text[NAME_SIZE])
{
    char *whole = attribute_read_long_text(object, name, index);
    if (!whole)
        return false;
    snprintf(text, NAME_SIZE, "%s", whole);
    free(whole);
    return true;
}

static bool read_numbers(hid_t object, const char *name, hid_t type, void *values, size_t count)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    const bool is_read = H5Sget_simple_extent_npoints(space) == (hssize_t)count &&
                         H5Aread(attribute, type, values) >= 0;
    hdf5_close(&space);
    hdf5_close(&attribute);
    return is_read;
}

bool attribute_read_floats(hid_t object, const char *name, float *values, size_t count)
{
    return read_numbers(object, name, H5T_NATIVE_FLOAT, values, count);
}

bool attribute_read_integer(hid_t object, const char *name, int64_t *value)
{
    return read_numbers(object, name, H5T_NATIVE_INT64, value, 1);
}

void attribute_visit_all(hid_t object, H5A_operator2_t visit, void *context)
{
    if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, visit, context) < 0)
        mishap_watch();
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
