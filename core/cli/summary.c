/* The closing summary of a run or a benchmark. */
#include "cli/cli.h"

#include <inttypes.h>
#include <string.h>

static int wider(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void print_steps(FILE *out, const hr_summary *summary)
{
    int name_width = wider(0, "step"), type_width = wider(0, "type");
    double total = 0;
    for (size_t i = 0; i < summary->step_count; i++) {
        name_width = wider(name_width, summary->steps[i]->name);
        type_width = wider(type_width, summary->steps[i]->type);
        total += summary->steps[i]->seconds;
    }
    if (summary->events == 0 || total <= 0)
        return;
    fprintf(out, "  %-*s  %-*s  %10s  %12s  %5s\n", name_width, "step", type_width, "type",
            "events", "us/event", "share");
    for (size_t i = 0; i < summary->step_count; i++) {
        const hr_step_summary *step = summary->steps[i];
        fprintf(out, "  %-*s  %-*s  %10" PRIu64 "  %12.3f  %4.0f%%\n", name_width, step->name,
                type_width, step->type, step->events, 1e6 * step->seconds / (double)summary->events,
                100 * step->seconds / total);
    }
}

static void print_problems(FILE *out, const hr_summary *summary)
{
    bool any = false;
    for (size_t i = 0; i < summary->problem_count; i++) {
        const hr_problem_summary *problem = summary->problems[i];
        if (problem->count == 0)
            continue;
        if (!any)
            fprintf(out, "Problems (%" PRIu64 " bad event%s):\n", summary->bad_events,
                    plural(summary->bad_events));
        any = true;
        fprintf(out, "  %s: %" PRIu64 " in %" PRIu64 " event%s (%s)\n", problem->name,
                problem->count, problem->events, plural(problem->events), problem->help);
    }
    if (!any)
        fputs("No problems.\n", out);
}

static void print_shard(FILE *out, const hr_summary *summary)
{
    fprintf(out, "Wrote %u part%s of %s", summary->parts, plural(summary->parts), summary->shard);
    if (summary->earlier_parts > 0)
        fprintf(out, ", after the %u that it had", summary->earlier_parts);
    fputc('\n', out);
}

void summary_print(FILE *out, const hr_summary *summary)
{
    const double rate = (double)summary->events / summary->seconds;
    fprintf(out, "%" PRIu64 " event%s in %.3f s, %.*f events/s, on %u thread%s of %s: %s\n",
            summary->events, plural(summary->events), summary->seconds, rate_decimals(rate), rate,
            summary->threads, plural(summary->threads), summary->backend, summary->device);
    if (summary->shard)
        print_shard(out, summary);
    if (summary->skipped_file_count > 0)
        fprintf(out, "Skipped, in whole or in part: %zu unreadable file%s\n",
                summary->skipped_file_count, plural(summary->skipped_file_count));
    if (summary->working_set_bytes > 0)
        fprintf(out, "Working set: %.2f MiB\n", (double)summary->working_set_bytes / (1 << 20));
    if (summary->uploaded_bytes > 0)
        fprintf(out, "Copies: %.2f GB/s to the GPU, %.2f GB/s from it\n",
                (double)summary->uploaded_bytes / summary->seconds / 1e9,
                (double)summary->downloaded_bytes / summary->seconds / 1e9);
    print_steps(out, summary);
    print_problems(out, summary);
}
