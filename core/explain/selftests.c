/* hr_list_selftests: the jobs with which plugins test themselves. */
#include "base/path.h"
#include "job/plan.h"

typedef void show_path(void *context, const char *path);

/* Only the jobs beside the plugin that would be loaded: another copy may be of another version. */
static bool list_selftests_of(struct plan *plan, struct slice name, show_path *show)
{
    struct region *region = &plan->region;
    const char *file = region_format(region, "%.*s.so", name.length, name.text);
    const char *plugin = file ? loader_find(&plan->loader, file) : NULL;
    const char *home = plugin ? path_folder(region, plugin) : NULL;
    const char *folder = region_format(region, "%.*s/selftest", name.length, name.text);
    if (!home || !folder)
        return false;
    struct loader only_there = {.region = region, .folders = &home, .folder_count = 1};
    const char *jobs = loader_list(&only_there, folder, "", ".ini");
    const bool has_any = *jobs;
    for (struct slice job; list_next(&jobs, &job);) {
        const char *path =
            region_format(region, "%s/%s/%.*s.ini", home, folder, job.length, job.text);
        if (path)
            show(plan->log.context, path);
    }
    return has_any;
}

hr_status hr_list_selftests(const hr_job_options *options, const char *plugin, show_path *show)
{
    struct plan plan = {0};
    plan_init(&plan, options);
    if (!loader_set_path(&plan.loader, NULL, 0))
        return plan_destroy(&plan);
    if (!plugin) {
        const char *rest = loader_plugin_names(&plan.loader);
        for (struct slice each; list_next(&rest, &each);)
            list_selftests_of(&plan, each, show);
    } else if (!is_plain_name(plugin) || !list_selftests_of(&plan, slice_of(plugin), show)) {
        log_mistake(&plan.log, NOWHERE,
                    "there is no %s/selftest/*.ini in HETRECO_PLUGIN_PATH or %s", plugin,
                    loader_install_folder(&plan.loader));
    }
    return plan_destroy(&plan);
}
