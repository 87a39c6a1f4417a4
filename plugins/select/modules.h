#ifndef PLUGINS_SELECT_MODULES_H
#define PLUGINS_SELECT_MODULES_H

#include <hetreco/io.h>
#include <hetreco/mask.h>

/* Every module here has these two members, and ends its fields with them. */
#define MASK_FIELDS                                                           \
    HR_PARAM(invert, "false", .help = "select the events that would not be"), \
        HR_OUTPUT(mask, hr_mask, NULL, .rows_per_event = 1)

extern const hr_module select_rows_module, select_column_module, select_events_module,
    select_lumis_module;

#endif
