/* Attributes that hold a number or text. */
#ifndef PLUGINS_HDF5_ATTRIBUTE_H
#define PLUGINS_HDF5_ATTRIBUTE_H

#include "library.h"

/* These return false if there is no such attribute, or it is of another kind. Strings of fixed and
 * of variable length are both read; `index` picks one of an array. */
bool attribute_read_text(hid_t object, const char *name, size_t index, char text[NAME_SIZE]);
bool attribute_read_integer(hid_t object, const char *name, int64_t *value);
bool attribute_read_floats(hid_t object, const char *name, float *values, size_t count);
/* For the caller to free; or NULL. */
char *attribute_read_long_text(hid_t object, const char *name, size_t index);
void attribute_visit_all(hid_t object, H5A_operator2_t visit, void *context);

void attribute_write_text(struct fault *fault, hid_t object, const char *name, const char *text);
void attribute_write_texts(struct fault *fault, hid_t object, const char *name,
                           const char *const *texts, size_t count);
void attribute_write_integer(struct fault *fault, hid_t object, const char *name, int64_t value);
void attribute_write_floats(struct fault *fault, hid_t object, const char *name,
                            const float *values, size_t count);

#endif
