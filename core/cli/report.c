/* The summary of a run or a benchmark, as JSON. */
#include "cli/cli.h"
#include "cli/json_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { MAX_MESSAGES = 100 };

static json_object *messages[2]; /* by severity */
static bool lacks_memory;

/* Takes the value. */
static void append(json_object *array, json_object *value)
{
    if (array && value && json_object_array_add(array, value) == 0)
        return;
    json_object_put(value);
    lacks_memory = true;
}

static void note_message(hr_severity severity, const char *message)
{
    if (messages[severity] && json_object_array_length(messages[severity]) < MAX_MESSAGES)
        append(messages[severity], json_text(message));
}

void report_begin(void)
{
    if (console_listener)
        return;
    messages[HR_WARNING] = json_object_new_array();
    messages[HR_ERROR] = json_object_new_array();
    console_listener = note_message;
}

int report_end(struct side_file *file, int status)
{
    console_listener = NULL;
    json_object_put(messages[HR_WARNING]);
    json_object_put(messages[HR_ERROR]);
    if (lacks_memory && file->stream) {
        console_error("%s: cannot write %s: out of memory", file->option, file->path);
        status = status == EXIT_SUCCESS ? EXIT_FAILURE : status;
    }
    return side_file_close(file, status);
}

/* Returns the value, which now belongs to the object. */
static json_object *add(json_object *object, const char *key, json_object *value)
{
    if (object && value && json_object_object_add(object, key, value) == 0)
        return value;
    json_object_put(value);
    lacks_memory = true;
    return NULL;
}

static void add_text(json_object *object, const char *key, const char *text)
{
    add(object, key, json_text(text));
}

static void add_count(json_object *object, const char *key, uint64_t count)
{
    add(object, key, json_object_new_uint64(count));
}

static void add_seconds(json_object *object, double seconds)
{
    char text[32];
    snprintf(text, sizeof text, "%.9f", seconds);
    add(object, "seconds", json_object_new_double_s(seconds, text));
}

static void add_steps(json_object *report, const hr_summary *summary)
{
    json_object *steps = add(report, "steps", json_object_new_object());
    for (size_t i = 0; i < summary->step_count; i++) {
        const hr_step_summary *step = summary->steps[i];
        json_object *entry = add(steps, step->name, json_object_new_object());
        add_text(entry, "type", step->type);
        add_count(entry, "events", step->events);
        add_seconds(entry, step->seconds);
        add_count(entry, "input_bytes", step->input_bytes);
        add_count(entry, "output_bytes", step->output_bytes);
    }
}

static void add_conditions(json_object *report, const hr_summary *summary)
{
    json_object *conditions = add(report, "conditions", json_object_new_object());
    for (size_t i = 0; i < summary->conditions_count; i++) {
        const hr_step_summary *section = summary->conditions[i];
        json_object *entry = add(conditions, section->name, json_object_new_object());
        add_text(entry, "type", section->type);
        add_count(entry, "loads", section->events);
        add_seconds(entry, section->seconds);
        add_count(entry, "output_bytes", section->output_bytes);
    }
}

static void add_memory(json_object *report, const hr_summary *summary)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    json_object *memory = add(report, "memory", json_object_new_object());
    add_count(memory, "peak_resident_bytes", (uint64_t)usage.ru_maxrss * 1024);
    add_count(memory, "peak_conditions_bytes", summary->peak_conditions_bytes);
    add_count(memory, "host_pool_bytes", summary->host_pool_bytes);
    add_count(memory, "gpu_pool_bytes", summary->gpu_pool_bytes);
}

static void add_problems(json_object *report, const hr_summary *summary)
{
    json_object *problems = add(report, "problems", json_object_new_object());
    for (size_t i = 0; i < summary->problem_count; i++) {
        const hr_problem_summary *problem = summary->problems[i];
        if (problem->count == 0)
            continue;
        json_object *entry = add(problems, problem->name, json_object_new_object());
        add_count(entry, "count", problem->count);
        add_count(entry, "events", problem->events);
        add_text(entry, "help", problem->help);
    }
}

static void add_shard(json_object *report, const hr_summary *summary)
{
    json_object *shard = add(report, "shard", json_object_new_object());
    add_text(shard, "name", summary->shard);
    add_count(shard, "earlier_parts", summary->earlier_parts);
    add_count(shard, "parts", summary->parts);
}

static void add_skipped_files(json_object *report, const hr_summary *summary)
{
    json_object *files = add(report, "skipped_files", json_object_new_array());
    for (size_t i = 0; files && i < summary->skipped_file_count; i++) {
        json_object *file = json_object_new_object();
        add_text(file, "path", summary->skipped_files[i].path);
        add_text(file, "cause", summary->skipped_files[i].cause);
        append(files, file);
    }
}

void report_write(const struct side_file *file, hr_status status, const hr_summary *summary)
{
    static const char *const outcomes[] = {[HR_OK] = "done",
                                           [HR_FAILED] = "failed",
                                           [HR_BAD_JOB] = "failed",
                                           [HR_STOPPED] = "stopped"};
    if (!file->stream)
        return;
    json_object *report = json_object_new_object();
    add_text(report, "hetreco", hr_version());
    add_text(report, "status", outcomes[status]);
    add_count(report, "exit_status", (uint64_t)exit_status(status));
    add_text(report, "backend", summary->backend);
    add_text(report, "device", summary->device);
    add_count(report, "threads", summary->threads);
    add_count(report, "events", summary->events);
    add_count(report, "bad_events", summary->bad_events);
    add_seconds(report, summary->seconds);
    add_count(report, "working_set_bytes", summary->working_set_bytes);
    add_count(report, "uploaded_bytes", summary->uploaded_bytes);
    add_count(report, "downloaded_bytes", summary->downloaded_bytes);
    add_steps(report, summary);
    add_conditions(report, summary);
    add_memory(report, summary);
    add_problems(report, summary);
    add_skipped_files(report, summary);
    if (summary->shard)
        add_shard(report, summary);
    add(report, "warnings", json_object_get(messages[HR_WARNING]));
    add(report, "errors", json_object_get(messages[HR_ERROR]));
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *text = json_object_to_json_string_ext(report, style);
    lacks_memory |= !text;
    if (!lacks_memory)
        fprintf(file->stream, "%s\n", text);
    json_object_put(report);
}

/* Whether it has anything but an earlier report, or the nothing that a killed job leaves of one. */
static bool holds_other_content(const char *path)
{
    static const char start[] = "{\n  \"hetreco\": ";
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    char found[sizeof start] = "";
    FILE *file = fopen(path, "re");
    const bool is_read = file && fread(found, sizeof found - 1, 1, file) == 1;
    if (file)
        fclose(file);
    return !is_read || strcmp(found, start) != 0;
}

/* The files of such a job are not known, so this replaces nothing but an earlier report. */
void report_failed_start(struct side_file *file, int status)
{
    static const hr_summary nothing;
    if (!file->path || (!side_file_is_stdout(file) && holds_other_content(file->path)))
        return;
    side_file_create(file);
    report_write(file, status == EXIT_USAGE ? HR_BAD_JOB : HR_FAILED, &nothing);
}
