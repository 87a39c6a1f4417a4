/* For outputs that write one text file. */
#ifndef PLUGINS_COMMON_TEXT_OUTPUT_H
#define PLUGINS_COMMON_TEXT_OUTPUT_H

#include <hetreco/io.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Has `print` write `data` to the file that hr_stage_file made for `name`; or fails the job. */
static inline bool text_write_staged(hr_setup *setup, const char *staged, const char *name,
                                     void (*print)(FILE *out, const void *data), const void *data)
{
    FILE *out = fopen(staged, "we");
    if (out) {
        print(out, data);
        const bool has_error = ferror(out);
        if (fclose(out) == 0 && !has_error)
            return true;
    }
    hr_setup_fail(setup, "cannot write %s: %s", name, strerror(errno));
    return false;
}

#endif
