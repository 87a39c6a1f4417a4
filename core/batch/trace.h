/* What each thread and each GPU queue does, in the Trace Event Format that Perfetto opens. */
#ifndef CORE_BATCH_TRACE_H
#define CORE_BATCH_TRACE_H

#include "batch/batch.h"

/* Writes the head. NULL if memory runs out; the others take that in turn. */
struct trace *trace_begin(struct region *region, FILE *out);
void trace_end(struct trace *trace, struct diagnostics *log);

/* Names the calling thread's track. */
void trace_thread(const struct trace *trace, uint32_t number);
/* Gives the GPU queue of a traced batch a track, under that number among its device's queues. */
void trace_queue(hr_batch *batch, uint32_t number);

/* Adds the host's time since `start` to the trace, if there is one. */
void trace_host(const hr_batch *batch, const char *name, double start);
/* From here on, the time of the batch's GPU queue goes to this name and to *seconds. Either may be
 * NULL. */
void trace_gpu(hr_batch *batch, const char *name, double *seconds);
void trace_before_wait(hr_batch *batch);
void trace_after_wait(hr_batch *batch, double start);

#endif
