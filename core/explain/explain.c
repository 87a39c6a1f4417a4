/* `hetreco check` and `hetreco graph`. */
#include "explain/explain.h"

#include "explain/table.h"

static void warn_of_gaps(struct plan *plan)
{
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (label->is_wanted)
            providers_warn_of_holes(plan, label);
    for (size_t i = 0; i < plan->conditions_count; i++)
        if (plan->conditions[i]->summary.events == 0)
            log_warning(&plan->log,
                        "[conditions %s] can never be used: its interval meets none of the "
                        "conditions that it needs, or that need it",
                        plan->conditions[i]->name);
}

void explain_check(hr_job *job)
{
    struct plan *plan = &job->plan;
    files_read_check(plan);
    staging_check(plan);
    job_open_steps(job, SECTION_SOURCE);
    job_open_steps(job, SECTION_MODULE);
    if (!device_open_host(&job->devices.host, plan))
        return;
    conditions_load_timeless(job);
    conditions_try_all(job);
    if (plan->log.status == HR_OK)
        warn_of_gaps(plan);
}

static void print_verdict(const struct plan *plan, FILE *out)
{
    const size_t needed = plan->step_count + plan->conditions_count;
    print_plainly(out, plan->options.file);
    fprintf(out, ": no mistakes found. %zu sections will run.\n", needed);
    diagram_print_unneeded(plan, out);
}

static void print(struct plan *plan, hr_explanation what, FILE *out)
{
    if (what == HR_EXPLAIN_FILES)
        manifest_print(plan, out);
    else if (plan->log.status != HR_OK)
        return;
    else if (what == HR_EXPLAIN_VERDICT)
        print_verdict(plan, out);
    else if (what == HR_EXPLAIN_TEXT)
        resolved_print(plan, out);
    else if (what == HR_EXPLAIN_GRAPH)
        diagram_print_text(plan, out);
    else
        diagram_print_dot(plan, out);
}

hr_status hr_explain_job(const hr_job_options *options, hr_explanation what, FILE *out)
{
    hr_job *job;
    hr_status status = job_create(options, &job);
    if (status != HR_OK)
        return status;
    plan_build(&job->plan, options);
    if (plan_has_graph(&job->plan)) {
        if (what != HR_EXPLAIN_GRAPH && what != HR_EXPLAIN_GRAPH_AS_DOT)
            explain_check(job);
        print(&job->plan, what, out);
    }
    status = job->plan.log.status;
    hr_job_close(job);
    return status;
}
