/* What decides a shard's products: the keys, the versions, and the files. Where the files are, and
 * how or on what the job runs, do not count. */
#include "base/path.h"
#include "job/plan.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* To read every input an extra time would cost more than many jobs do. */
enum { BLOCK_BYTES = 4096, SAMPLED_BLOCKS = 8 };

static const char MODIFIED[] = "modified ";

static bool is_checksum(const char *text)
{
    return strncmp(text, CHECKSUM_PREFIX, strlen(CHECKSUM_PREFIX)) == 0;
}

static void print_name(FILE *out, const char *name)
{
    for (const char *c = name; *c; c++)
        fputc(iscntrl((unsigned char)*c) ? '?' : *c, out);
}

/* Of blocks that are spread evenly from the first to the last. */
static bool checksum_blocks(int descriptor, uint64_t size, uint64_t most_blocks, uLong *checksum)
{
    const uint64_t blocks = (size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    const uint64_t taken = blocks < most_blocks ? blocks : most_blocks;
    *checksum = 0;
    for (uint64_t i = 0; i < taken; i++) {
        Bytef block[BLOCK_BYTES];
        const uint64_t number = taken == blocks ? i : i * (blocks - 1) / (taken - 1);
        const ssize_t length = pread(descriptor, block, sizeof block, (off_t)number * BLOCK_BYTES);
        if (length < 0)
            return false;
        *checksum = crc32_z(*checksum, block, (size_t)length);
    }
    return true;
}

static void print_content(FILE *out, struct plan *plan, const char *path, uint64_t most_blocks)
{
    struct stat status;
    /* To open a pipe would take its data. */
    const mode_t mode = stat(path, &status) == 0 ? status.st_mode : 0;
    const int descriptor = S_ISREG(mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    print_name(out, basename(path));
    if (descriptor < 0) {
        fputs(S_ISDIR(mode) ? ": a folder\n" : ": not a readable file\n", out);
        return;
    }
    const uint64_t size = (uint64_t)status.st_size;
    uLong checksum;
    if (checksum_blocks(descriptor, size, most_blocks, &checksum))
        fprintf(out, ": %" PRIu64 " bytes, checksum %08lx\n", size, checksum);
    else if (plan->settings.on_bad_file == BAD_FILE_SKIP)
        fputs(": not a readable file\n", out);
    else
        log_failure(&plan->log, "cannot read %s: %s", path, strerror(errno));
    close(descriptor);
}

/* HTCondor's copies have new times at each start, and often the same paths. */
static void print_time(FILE *out, const char *path)
{
    const char *scratch = getenv("_CONDOR_SCRATCH_DIR");
    struct stat status;
    fputs(MODIFIED, out);
    if (stat(path, &status) == 0 && !(scratch && path_is_in(path, scratch))) {
        print_name(out, path);
        fprintf(out, ": %jd.%09ld", (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    fputc('\n', out);
}

static void print_binding(FILE *out, const struct node *node, const struct binding *binding)
{
    const struct division *division = &node->setup.plan->division;
    const hr_field *field = &binding->field;
    const hr_files files = param_paths(field, node->self);
    const char *text = binding->setting.text;
    if (!text || !*text || staging_path(node, binding))
        return;
    if (binding_is_divided(node, binding)) {
        fprintf(out, "%s.%s = %zu files, whose names have the checksum %08x\n", node->name,
                field->name, files.count, division->names);
        return;
    }
    for (size_t i = 0; i < files.count; i++) {
        fprintf(out, "%s.%s = ", node->name, field->name);
        print_content(out, node->setup.plan, files.paths[i],
                      node->section->kind == SECTION_SOURCE ? SAMPLED_BLOCKS : UINT64_MAX);
    }
    if (files.count == 0)
        fprintf(out, "%s.%s = %s\n", node->name, field->name,
                field->kind == HR_FIELD_TEXT ? param_text(field, node->self) : text);
}

static void print_node(FILE *out, const struct node *node)
{
    static const char *const core_keys[] = {"valid", "keep"};
    const char *version = node->plugin->descriptor.version;
    fprintf(out, "%s.type = %s, version %s\n", node->name, node->type, version ? version : "");
    for (size_t i = 0; i < HR_COUNT(core_keys); i++) {
        const struct entry *entry = section_entry(node->section, core_keys[i]);
        if (entry)
            fprintf(out, "%s.%s = %s\n", node->name, entry->key, entry->setting.text);
    }
    for (size_t i = 0; i < node->binding_count; i++)
        print_binding(out, node, &node->bindings[i]);
}

void recipe_print_job(const struct plan *plan, FILE *out)
{
    static const char *const keys[] = {"skip_events", "max_events", "on_bad_event"};
    fputs("hetreco " PACKAGE_VERSION "\n", out);
    for (size_t i = 0; i < HR_COUNT(keys); i++)
        fprintf(out, "job.%s = %s\n", keys[i], node_binding(plan->job, keys[i])->setting.text);
    /* A skipped file moves the borders that are counted in events. */
    if (division_is_by_events(plan))
        fprintf(out, "job.on_bad_file = %s\n",
                node_binding(plan->job, "on_bad_file")->setting.text);
    for (const struct node *node = plan->nodes; node; node = node->next)
        if (node->state == NODE_NEEDED)
            print_node(out, node);
}

static void print_inputs_of(FILE *out, const struct node *node, const struct binding *binding)
{
    const struct shard *shard = &node->setup.plan->shard;
    const bool is_divided = binding_is_divided(node, binding);
    const hr_files files = param_paths(&binding->field, node->self);
    const size_t end = is_divided ? shard->end_file : files.count;
    for (size_t i = is_divided ? shard->begin_file : 0; i < end; i++) {
        if (is_divided)
            print_content(out, node->setup.plan, files.paths[i], SAMPLED_BLOCKS);
        print_time(out, files.paths[i]);
    }
}

void recipe_print_inputs(const struct plan *plan, FILE *out)
{
    for (const struct node *node = plan->nodes; node; node = node->next)
        for (size_t i = 0; i < node->binding_count; i++)
            if (node->section->kind == SECTION_SOURCE && node->state == NODE_NEEDED)
                print_inputs_of(out, node, &node->bindings[i]);
}

/* A folder may also hold the job's outputs and logs, so only what was read from it counts. */
void recipe_print_other_files(const struct plan *plan, FILE *out)
{
    for (const hr_fact *fact = plan->facts; fact < plan->facts + plan->fact_count; fact++)
        if (is_checksum(fact->key) && strchr(fact->key, '/') && !strchr(fact->key, '\n'))
            fprintf(out, "%s %s\n", fact->key, fact->value);
}

static struct slice take_line(const char **text)
{
    const char *end = strchrnul(*text, '\n');
    const struct slice line = {(int)(end - *text), *text};
    *text = *end ? end + 1 : end;
    return line;
}

/* The length of "modified PATH", or 0. */
static int dated_file(struct slice line)
{
    const char *colon = memrchr(line.text, ':', (size_t)line.length);
    return colon ? (int)(colon - line.text) : 0;
}

static bool begin_alike(struct slice a, int a_length, struct slice b, int b_length)
{
    return a_length == b_length && memcmp(a.text, b.text, (size_t)a_length) == 0;
}

static bool line_agrees(struct plan *plan, struct slice old, struct slice now)
{
    const char *folder = plan->shard.outputs[0].folder;
    const int skip = (int)strlen(MODIFIED);
    const bool are_times = strncmp(old.text, MODIFIED, strlen(MODIFIED)) == 0 &&
                           strncmp(now.text, MODIFIED, strlen(MODIFIED)) == 0;
    /* A copy in another place has a time of its own. */
    if (begin_alike(old, old.length, now, now.length) ||
        (are_times && !begin_alike(old, dated_file(old), now, dated_file(now))))
        return true;
    if (are_times)
        log_mistake(&plan->log, NOWHERE,
                    "cannot resume %s: the input %.*s has been modified since; " BEGIN_AGAIN,
                    folder, dated_file(now) - skip, now.text + skip);
    else
        log_mistake(&plan->log, NOWHERE,
                    "cannot resume %s: the job or its inputs have changed. It had '%.*s', and now "
                    "has '%.*s'; undo that, or " BEGIN_AGAIN,
                    folder, old.length, old.text, now.length, now.text);
    return false;
}

/* It joins the provenance, against which a file is held whenever it is read. */
static bool checksum_agrees(struct plan *plan, struct slice line)
{
    char *key = slice_keep(&plan->region, line);
    char *gap = key ? strrchr(key, ' ') : NULL;
    if (gap)
        *gap = '\0';
    if (gap && provenance_add(plan, key, gap + 1))
        return true;
    log_mistake(&plan->log, NOWHERE,
                "cannot resume %s: the file %s has changed; undo that, or " BEGIN_AGAIN,
                plan->shard.outputs[0].folder, key ? key + strlen(CHECKSUM_PREFIX) : "");
    return false;
}

void recipe_check(struct plan *plan, const char *recorded)
{
    while (is_checksum(recorded))
        if (!checksum_agrees(plan, take_line(&recorded)))
            return;
    const char *job = plan->division.recipe, *inputs = plan->shard.inputs;
    while (*job || *inputs || *recorded)
        if (!line_agrees(plan, take_line(&recorded), take_line(*job ? &job : &inputs)))
            return;
}
