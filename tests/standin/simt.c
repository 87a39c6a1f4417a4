/* Runs a launch: block by block in a shuffled order, each thread as a fibre, and of those that can
 * run always a random one. Threads give way at barriers and shuffles, and by chance at atomics. */
#include "standin.h"

#include <hetreco/generator.h>

#include <stdlib.h>

enum { STACK_BYTES = 64 << 10, SAVED_REGISTERS = 6, CACHE_LINE = 64, FEWEST_LANES = 32 };

struct thread {
    void *stack_pointer;
    uint32_t value, source_lane; /* of a shuffle */
    uint32_t result;
};

static struct {
    const struct function *function;
    const char *argument;
    uint32_t block, blocks, lanes;
    uint32_t dispatch_packet[16];
    bool has_faulted;

    struct thread threads[BLOCK_THREADS];
    uint32_t running;
    uint32_t ready[BLOCK_THREADS], ready_count;
    uint32_t at_barrier, at_shuffle[BLOCK_THREADS / FEWEST_LANES], finished;
    void *scheduler_stack_pointer;
} run;

static hr_random chance;

/* The extra line keeps the stacks' tops out of each other's cache sets. */
static _Alignas(CACHE_LINE) char stacks[BLOCK_THREADS][STACK_BYTES + CACHE_LINE];

/* swapcontext makes a system call, and takes a hundred times as long. */
void switch_stack(void **from, void *to);
__asm__(".text\n"
        ".hidden switch_stack\n"
        "switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    pop %rax\n"
        "    jmp *%rax\n");

static void suspend(void)
{
    switch_stack(&run.threads[run.running].stack_pointer, run.scheduler_stack_pointer);
}

static void make_ready(uint32_t thread)
{
    run.ready[run.ready_count++] = thread;
}

static void thread_main(void)
{
    run.function->entry(run.argument);
    run.finished++;
    suspend();
}

/* The first switch to it lands in thread_main, with the stack aligned as after a call. */
static void create_thread(uint32_t thread)
{
    void (**top)(void) = (void (**)(void))(stacks[thread] + sizeof stacks[thread]);
    top[-2] = thread_main;
    run.threads[thread].stack_pointer = top - 2 - SAVED_REGISTERS;
    make_ready(thread);
}

static bool run_block(uint32_t block)
{
    run.block = block;
    run.ready_count = run.at_barrier = run.finished = 0;
    for (size_t warp = 0; warp < HR_COUNT(run.at_shuffle); warp++)
        run.at_shuffle[warp] = 0;
    for (uint32_t thread = 0; thread < BLOCK_THREADS; thread++)
        create_thread(thread);
    memory_prepare_shared(run.function->device, run.function->shared_sizes);
    races_begin_block();

    while (run.ready_count > 0 && !run.has_faulted) {
        uint32_t *chosen = &run.ready[hr_random_below(&chance, run.ready_count)];
        run.running = *chosen;
        *chosen = run.ready[--run.ready_count];
        switch_stack(&run.scheduler_stack_pointer, run.threads[run.running].stack_pointer);
    }
    if (!run.has_faulted && run.finished < BLOCK_THREADS)
        complain(ILLEGAL_ADDRESS, "%s: only some threads reach a barrier or a shuffle",
                 run.function->name);
    return run.finished == BLOCK_THREADS;
}

bool simt_run(const struct function *function, uint32_t blocks, const void *argument)
{
    if (chance.state == 0)
        chance = hr_random_stream(setting("STANDIN_SEED", 1), 0);
    run.function = function;
    run.argument = argument;
    run.blocks = blocks;
    run.lanes = function->device->lanes;
    run.dispatch_packet[3] = blocks * BLOCK_THREADS;
    run.has_faulted = false;
    races_begin_launch();

    uint32_t *order = host_memory(blocks * sizeof *order);
    for (uint32_t block = 0; block < blocks; block++) {
        const uint32_t place = hr_random_below(&chance, block + 1);
        order[block] = order[place];
        order[place] = block;
    }
    bool has_succeeded = true;
    for (uint32_t i = 0; i < blocks && has_succeeded; i++)
        has_succeeded = run_block(order[i]);
    free(order);
    return has_succeeded;
}

/* Does not return. */
static void fault(const char *where, enum access access, const char *what, const char *detail)
{
    const bool is_write = access == ACCESS_WRITE || access == ACCESS_ATOMIC_WRITE;
    complain(ILLEGAL_ADDRESS, "%s: %s: a %s by thread %u of block %u %s%s", run.function->name,
             where, is_write ? "write" : "read", run.running, run.block, what, detail);
    run.has_faulted = true;
    suspend();
    abort();
}

/* In the thread's own variables, or in the argument. */
static void *private_bytes(uint64_t address)
{
    const uint64_t in_stack = address - (uintptr_t)stacks[run.running];
    const uint64_t in_argument = address - (uintptr_t)run.argument;
    if (in_stack < sizeof stacks[0])
        return stacks[run.running] + in_stack;
    return in_argument < run.function->argument_size ? (char *)run.argument + in_argument : NULL;
}

void *simt_access(uint64_t address, uint32_t bytes, uint32_t alignment, enum access access,
                  const char *where)
{
    const bool is_atomic = access == ACCESS_ATOMIC_READ || access == ACCESS_ATOMIC_WRITE;
    if (is_atomic && hr_random_chance(&chance, 0.25f)) {
        make_ready(run.running);
        suspend();
    }
    struct allocation *allocation = memory_find(run.function->device, address, bytes);
    if (!allocation && private_bytes(address))
        return private_bytes(address);
    if (!allocation)
        fault(where, access, "is out of bounds", "");
    if ((address & (alignment - 1)) != 0)
        fault(where, access, "is misaligned", "");
    const size_t offset = memory_offset(address);
    const char *clash = races_check(allocation, offset, bytes, access, run.running);
    if (clash)
        fault(where, access, "races with another thread's ", clash);
    return allocation->bytes + offset;
}

void simt_barrier(void)
{
    if (++run.at_barrier == BLOCK_THREADS) {
        run.at_barrier = 0;
        races_pass_barrier();
        for (uint32_t thread = 0; thread < BLOCK_THREADS; thread++)
            make_ready(thread);
    }
    suspend();
}

uint32_t simt_shuffle(uint32_t value, uint32_t lane)
{
    struct thread *self = &run.threads[run.running];
    const uint32_t warp = run.running / run.lanes, first = warp * run.lanes;
    self->value = value;
    self->source_lane = lane % run.lanes;
    if (++run.at_shuffle[warp] == run.lanes) {
        run.at_shuffle[warp] = 0;
        for (uint32_t thread = first; thread < first + run.lanes; thread++) {
            run.threads[thread].result = run.threads[first + run.threads[thread].source_lane].value;
            make_ready(thread);
        }
    }
    suspend();
    return self->result;
}

uint32_t simt_thread(void)
{
    return run.running;
}

uint32_t simt_block(void)
{
    return run.block;
}

uint32_t simt_blocks(void)
{
    return run.blocks;
}

uint32_t simt_lanes(void)
{
    return run.lanes;
}

const void *simt_dispatch_packet(void)
{
    return run.dispatch_packet;
}
