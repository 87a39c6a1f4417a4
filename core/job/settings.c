#include "job/settings.h"

#define HR_SELF struct job_settings
static const hr_field job_keys[] = {
    HR_PARAM(backend, "auto", .help = "a backend's name, gpu or auto"),
    HR_PARAM(threads, "", .range = "1..4096",
             .help = "default: OMP_NUM_THREADS, else the cores that it is granted"),
    HR_PARAM(batch_events, "", .range = "1..1048576", .help = "default: chosen by bytes"),
    HR_PARAM(max_events, "", .help = "default: all"),
    HR_PARAM(skip_events, "0", .help = "at the start of the input"),
    HR_PARAM(include, "", .help = "job files to read first"),
    HR_PARAM(plugin_path, "", .help = "folders to search first for plugins"),
    HR_PARAM(on_bad_event, "flag", .choices = "flag, skip, stop",
             .help = "what becomes of an event that cannot be processed"),
    HR_PARAM(on_bad_file, "stop", .choices = "stop, skip",
             .help = "what becomes of an input file that cannot be read"),
    HR_PARAM(part_size, "2G", .unit = "bytes", .help = "of the kept products in a part of a shard"),
    HR_PARAM(part_seconds, "600", .range = "0..1e6", .help = "of the work in such a part"),
    HR_PARAM(memory_limit, "", .unit = "bytes", .help = "for all the batches in hand"),
    HR_PARAM(debug, "false", .help = "look for modules that overrun or do not fill their memory"),
};

const hr_fields job_fields = HR_FIELDS(job_keys);
