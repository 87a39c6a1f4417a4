/* What a module may ask of its batch during `run`: views, scratch and launches. */
#include "batch/batch.h"

#include <string.h>

void call_bind(hr_batch *batch, size_t index)
{
    const struct call *call = &batch->call;
    const struct binding *binding = &call->node->bindings[index];
    const struct product *product = call->products[index];
    char *view = call->self + binding->field.offset;

    const hr_rows rows = {product->rows, product->events,
                          buffer_at(batch, product->offsets, call->place)};
    memcpy(view, &rows, sizeof rows);
    for (uint32_t c = 0; c < binding->field.type->column_count; c++) {
        const bool is_shared = binding->shared && binding->shared[c] != NO_COLUMN;
        struct buffer *column = product->columns[binding->columns ? binding->columns[c] : (int)c];
        view_set_column(view, c, is_shared ? NULL : buffer_at(batch, column, call->place));
    }
}

struct product *call_output(hr_batch *batch, const hr_rows *rows, size_t *index)
{
    const struct call *call = &batch->call;
    for (*index = 0; *index < call->node->binding_count; ++*index) {
        const struct binding *binding = &call->node->bindings[*index];
        if (binding->field.kind == HR_FIELD_OUTPUT && !binding_has_set_rows(binding) &&
            call->self + binding->field.offset == (const char *)rows)
            return hr_failed(batch) ? NULL : call->products[*index];
    }
    hr_fail(batch,
            "%s sizes something that is not among its output fields, or whose field sets its rows",
            call->node->type);
    return NULL;
}

void *hr_scratch(hr_batch *batch, size_t count, size_t item_size)
{
    struct call *call = &batch->call;
    /* Kernels count in 32 bits. */
    if (count > INT32_MAX || item_size > INT32_MAX)
        batch_out_of_memory(batch, "%s needs scratch for %zu items; the limit is %d",
                            call->node->name, count, INT32_MAX);
    struct buffer *buffer = buffer_create(batch, call->place, count * item_size);
    if (!buffer)
        return NULL;
    buffer->next = call->scratch;
    call->scratch = buffer;
    return buffer->at[call->place];
}

void *hr_scratch_filled(hr_batch *batch, size_t count, size_t item_size, uint8_t byte)
{
    const enum place place = batch->call.place;
    void *memory = hr_scratch(batch, count, item_size);
    if (memory)
        batch->devices[place]->backend->fill(batch->queues[place], memory, byte, count * item_size);
    return memory;
}

/* It goes by way of the batch's own memory, which a GPU can write while the host sleeps. */
void hr_fetch(hr_batch *batch, void *host, const void *device, size_t bytes)
{
    void *landing = batch_take(batch, ON_HOST, bytes);
    if (landing)
        batch_copy(batch, landing, ON_HOST, device, batch->call.place, bytes);
    if (!landing || !batch_wait_for_downloads(batch)) {
        memset(host, 0, bytes);
        return;
    }
    memcpy(host, landing, bytes);
    batch_give(batch, ON_HOST, landing, bytes);
}

/* The name is a string constant, so its address is as good a key as its text. */
static struct kernel find_kernel(hr_batch *batch, void *image, const char *name)
{
    const uint64_t hash = (uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15);
    struct kernel_cache_entry *cached = &batch->kernels[(hash >> 32) % KERNEL_CACHE_SIZE];
    if (cached->name != name || cached->image != image) {
        const struct device *device = batch->devices[batch->call.place];
        *cached = (struct kernel_cache_entry){.name = name, .image = image};
        cached->kernel = device->backend->find_kernel(device->self, image, name);
    }
    return cached->kernel;
}

void call_launch(hr_batch *batch, void *image, const char *name, size_t items, const void *self,
                 size_t self_size)
{
    if (hr_failed(batch) || items == 0)
        return;
    const struct node *node = batch->call.node;
    const struct backend *backend = batch->devices[batch->call.place]->backend;
    const struct kernel kernel = find_kernel(batch, image, name);
    if (!kernel.entry) {
        hr_fail(batch,
                "%s launches the kernel %s, which is not in the %s image in %s; was that built "
                "from the same source?",
                node->type, name, backend->name, node->plugin->folder);
    } else if (kernel.argument_size != self_size) {
        hr_fail(batch,
                "%s gives the kernel %s an argument of %zu bytes, but the %s image in %s takes "
                "%zu; one of them is out of date, or the struct differs between targets",
                node->type, name, self_size, backend->name, node->plugin->folder,
                kernel.argument_size);
    } else {
        const struct launch launch = {kernel.entry, node->name, name, items, self, self_size};
        backend->launch(batch->queues[batch->call.place], &launch);
        guards_check(batch, name);
    }
}

void hr_launch(hr_batch *batch, const char *kernel, size_t items, const void *self,
               size_t self_size)
{
    const struct node *node = batch->call.node;
    void *const *images = batch->devices[batch->call.place]->images;
    if (node->section->kind != SECTION_MODULE)
        hr_fail(batch, "%s launches the kernel %s, which only an algorithm may", node->type,
                kernel);
    else if (images[node->step])
        call_launch(batch, images[node->step], kernel, items, self, self_size);
    else
        hr_fail(batch,
                "%s launches the kernel %s, but there is no %s/%s; a plugin's folder must stay "
                "beside it",
                node->type, kernel, node->plugin->folder, REFERENCE_IMAGE);
}
