/* Turns the text of a parameter into its checked value. */
#ifndef CORE_PLUGIN_PARAMS_H
#define CORE_PLUGIN_PARAMS_H

#include "base/text.h"

/* A value as it was written. */
struct setting {
    const char *text;
    const char *folder; /* absolute; relative paths start here */
    struct origin origin;
};

/* The absolute form of a path that is in its text; or NULL, and the cause is logged. */
char *setting_path(struct region *region, const struct setting *setting, struct slice path);

bool field_is_param(const hr_field *field);
/* An output or sums. */
bool field_is_made(const hr_field *field);
bool field_takes_any(const hr_field *field);

/* Stores the value in the field's member of `self`, or logs what is wrong with it. Paths and files
 * depend on the job, and are not for this. */
void param_parse(struct region *region, const hr_field *field, const struct setting *setting,
                 void *self);

/* The most numbers that a parameter holds, or 0 if it is no number. */
size_t param_capacity(const hr_field *field);

/* The value of a parsed text parameter or HR_PATH, or NULL. */
const char *param_text(const hr_field *field, const void *self);

/* The paths that a parsed HR_PATH or HR_FILES member holds; none for other fields. */
hr_files param_paths(const hr_field *field, const void *self);

#endif
