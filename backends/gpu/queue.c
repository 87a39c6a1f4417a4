/* A queue is a stream, with a record of what it was given since the last wait.
 *
 * A kernel's fault shows only at some later call, and after it the driver answers no question. So
 * the stream counts its finished kernels in host memory: the next is the one that failed. */
#include "gpu/gpu.h"

#include <hetreco/kernel.h>

#include <stdio.h>
#include <stdlib.h>

struct kernel_name {
    const char *module, *kernel;
};

/* A moment in the stream. The time from there to the next mark goes to *seconds. */
struct mark {
    gpu_event event;
    double *seconds;
};

struct queue {
    struct gpu *gpu;
    gpu_stream stream;
    gpu_event end;

    struct kernel_name *kernels;
    uint32_t kernel_count, kernel_capacity;
    uint32_t *finished_kernels; /* pinned */

    struct mark *marks;
    size_t mark_count, mark_capacity;

    gpu_status status;
    const char *failed_action;
    struct kernel_name refused; /* if that was a launch */
    char message[BACKEND_TEXT_SIZE];
};

/* Keeps the first failure. */
static bool check(struct queue *queue, const char *action, gpu_status status)
{
    if (queue->status == GPU_SUCCESS) {
        queue->status = status;
        queue->failed_action = action;
    }
    return status == GPU_SUCCESS;
}

static bool is_ready(struct queue *queue)
{
    return queue->status == GPU_SUCCESS &&
           check(queue, "selecting the device", vendor_select(queue->gpu));
}

void *queue_create(void *device, char error[BACKEND_TEXT_SIZE])
{
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        snprintf(error, BACKEND_TEXT_SIZE, "out of memory");
        return NULL;
    }
    queue->gpu = device;
    void *counter = NULL;
    gpu_status status = vendor_select(device);
    if (status == GPU_SUCCESS)
        status = driver.create_stream(&queue->stream, GPU_STREAM_INDEPENDENT);
    if (status == GPU_SUCCESS)
        status = driver.create_event(&queue->end, GPU_EVENT_SLEEPING);
    if (status == GPU_SUCCESS)
        status = driver.allocate_pinned(&counter, sizeof(uint32_t), GPU_PINNED_FOR_ALL);
    if (status != GPU_SUCCESS) {
        snprintf(error, BACKEND_TEXT_SIZE, "making a queue: %s", vendor_error_name(status));
        queue_destroy(queue);
        return NULL;
    }
    queue->finished_kernels = counter;
    *queue->finished_kernels = 0;
    return queue;
}

void queue_destroy(void *handle)
{
    struct queue *queue = handle;
    vendor_select(queue->gpu);
    if (queue->finished_kernels)
        driver.release_pinned(queue->finished_kernels);
    for (size_t i = 0; i < queue->mark_capacity; i++)
        driver.destroy_event(queue->marks[i].event);
    if (queue->end)
        driver.destroy_event(queue->end);
    if (queue->stream)
        driver.destroy_stream(queue->stream);
    free(queue->marks);
    free(queue->kernels);
    free(queue);
}

void queue_fill(void *handle, void *memory, uint8_t byte, size_t bytes)
{
    struct queue *queue = handle;
    if (bytes > 0 && is_ready(queue))
        check(queue, "filling memory",
              driver.fill_bytes((gpu_address)memory, byte, bytes, queue->stream));
}

void queue_copy(void *handle, void *to, const void *from, size_t bytes,
                enum copy_direction direction)
{
    struct queue *queue = handle;
    if (!is_ready(queue))
        return;
    switch (direction) {
    case COPY_TO_DEVICE: /* HIP's declaration lacks the const */
        check(queue, "copying to the device",
              driver.upload((gpu_address)to, (void *)from, bytes, queue->stream));
        break;
    case COPY_TO_HOST:
        check(queue, "copying to the host",
              driver.download(to, (gpu_address)from, bytes, queue->stream));
        break;
    case COPY_ON_DEVICE:
        check(queue, "copying on the device",
              driver.copy((gpu_address)to, (gpu_address)from, bytes, queue->stream));
        break;
    }
}

/* As many blocks as the device runs at once, and no more: each loops over its share of the items,
 * so none starts late, and each looks up its first event only once. */
static gpu_status choose_blocks(const struct gpu *gpu, const struct launch *launch,
                                unsigned *blocks)
{
    int resident = 0;
    const gpu_status status =
        driver.resident_blocks(&resident, launch->kernel, HR_GPU_BLOCK_THREADS, 0);
    const size_t most = (size_t)gpu->multiprocessors * (size_t)(resident > 0 ? resident : 1);
    const size_t needed = (launch->items + HR_GPU_BLOCK_THREADS - 1) / HR_GPU_BLOCK_THREADS;
    *blocks = (unsigned)(needed < most ? needed : most);
    return status;
}

static gpu_status start_kernel(const struct queue *queue, const struct launch *launch)
{
    unsigned blocks;
    const gpu_status status = choose_blocks(queue->gpu, launch, &blocks);
    if (status != GPU_SUCCESS)
        return status;
    size_t size = launch->self_size;
    void *argument[] = {GPU_ARGUMENT_POINTER, (void *)launch->self, GPU_ARGUMENT_SIZE, &size,
                        GPU_ARGUMENT_END};
    return driver.launch(launch->kernel, blocks, 1, 1, HR_GPU_BLOCK_THREADS, 1, 1, 0, queue->stream,
                         NULL, argument);
}

static bool reserve_kernel(struct queue *queue)
{
    if (queue->kernel_count < queue->kernel_capacity)
        return true;
    struct kernel_name *kernels =
        reallocarray(queue->kernels, queue->kernel_capacity + 1, sizeof *kernels);
    if (!kernels)
        return check(queue, "noting a launch", GPU_OUT_OF_MEMORY);
    queue->kernels = kernels;
    queue->kernel_capacity++;
    return true;
}

void queue_launch(void *handle, const struct launch *launch)
{
    struct queue *queue = handle;
    const struct kernel_name name = {launch->module, launch->name};
    if (!is_ready(queue) || !reserve_kernel(queue))
        return;
    if (!check(queue, "launching", start_kernel(queue, launch))) {
        queue->refused = name;
        return;
    }
    queue->kernels[queue->kernel_count++] = name;
    check(queue, "counting kernels",
          vendor_store(queue->stream, queue->finished_kernels, queue->kernel_count));
}

static bool reserve_mark(struct queue *queue)
{
    if (queue->mark_count < queue->mark_capacity)
        return true;
    struct mark *marks = reallocarray(queue->marks, queue->mark_capacity + 1, sizeof *marks);
    if (!marks)
        return check(queue, "timing", GPU_OUT_OF_MEMORY);
    queue->marks = marks;
    if (!check(queue, "timing",
               driver.create_event(&marks[queue->mark_count].event, GPU_EVENT_TIMED)))
        return false;
    queue->mark_capacity++;
    return true;
}

void queue_charge_time(void *handle, double *seconds)
{
    struct queue *queue = handle;
    if (!is_ready(queue) || !reserve_mark(queue))
        return;
    struct mark *mark = &queue->marks[queue->mark_count++];
    mark->seconds = seconds;
    check(queue, "timing", driver.record_event(mark->event, queue->stream));
}

/* The last mark stays, as the start of the next interval. */
static void settle_marks(struct queue *queue)
{
    struct mark *marks = queue->marks;
    if (queue->mark_count == 0)
        return;
    const size_t last = queue->mark_count - 1;
    for (size_t i = 0; i < last; i++) {
        float milliseconds;
        if (marks[i].seconds &&
            check(queue, "timing",
                  driver.time_between(&milliseconds, marks[i].event, marks[i + 1].event)))
            *marks[i].seconds += milliseconds / 1e3;
    }
    const struct mark first = marks[0];
    marks[0] = marks[last];
    marks[last] = first;
    queue->mark_count = 1;
}

static const char *describe_failure(struct queue *queue)
{
    const uint32_t finished = *queue->finished_kernels;
    const bool was_in_kernel = finished < queue->kernel_count;
    const struct kernel_name name = was_in_kernel ? queue->kernels[finished] : queue->refused;
    const char *error = vendor_error_name(queue->status);
    if (name.kernel)
        snprintf(queue->message, sizeof queue->message, "%s, in kernel %s of module %s", error,
                 name.kernel, name.module);
    else
        snprintf(queue->message, sizeof queue->message, "%s, while %s", error,
                 queue->failed_action);
    return queue->message;
}

/* Waiting for an event lets the thread sleep; waiting for the stream would spin. */
const char *queue_wait(void *handle)
{
    struct queue *queue = handle;
    if (check(queue, "waiting", vendor_select(queue->gpu)) &&
        check(queue, "waiting", driver.record_event(queue->end, queue->stream)))
        check(queue, "waiting", driver.wait_for_event(queue->end));
    check(queue, "managing memory or code", queue->gpu->failure);
    if (queue->status == GPU_SUCCESS)
        settle_marks(queue);
    if (queue->status != GPU_SUCCESS)
        return describe_failure(queue);
    queue->kernel_count = *queue->finished_kernels = 0;
    return NULL;
}
