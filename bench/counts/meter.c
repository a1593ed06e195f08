/* The linker's --wrap sends the library's calls of three functions here. */
#include "meter.h"

#include "product/operand.h"
#include "runtime/team.h"

static counts counted;
static int64_t task_number;

counts meter_take(void)
{
    const counts taken = counted;
    counted = (counts){0};
    return taken;
}

/* Returns the bytes of cache lines in these rows of words that the current task had not met yet. */
static int64_t touch(const void *first, int64_t rows, int64_t words, int64_t stride)
{
    enum { SLOTS = 1 << 22 }; /* for 256 MiB of lines, which no task nears */
    static struct {
        uintptr_t line;
        int64_t task;
    } met[SLOTS];
    int64_t bytes = 0;
    for (int64_t row = 0; row < rows; row++) {
        const float *start = (const float *)first + row * stride;
        const uintptr_t last = (uintptr_t)(start + words - 1) / CACHE_LINE;
        for (uintptr_t line = (uintptr_t)start / CACHE_LINE; line <= last; line++) {
            if (met[line % SLOTS].line != line || met[line % SLOTS].task != task_number)
                bytes += CACHE_LINE;
            met[line % SLOTS].line = line;
            met[line % SLOTS].task = task_number;
        }
    }
    return bytes;
}

static int64_t touch_panels(const microkernel *kernel, panels b, int64_t terms, int64_t columns)
{
    int64_t bytes = 0;
    for (int64_t column = 0; column < columns; column += kernel->nr)
        bytes += touch(packed_from(kernel, b, TERMS_DOWN, column, 0).data, terms, min(kernel->nr, columns - column),
                       b.stride);
    return bytes;
}

__typeof__(dnnb_pack) __real_dnnb_pack, __wrap_dnnb_pack;
__typeof__(dnnb_microkernel) __real_dnnb_microkernel, __wrap_dnnb_microkernel;
__typeof__(dnnb_parallel_for) __wrap_dnnb_parallel_for;

void __wrap_dnnb_pack(const operand *of, range lines, range terms, panels to)
{
    const int64_t bytes = length(lines) * length(terms) * dtype_bytes(of->lines.type);
    counted.packed_bytes += bytes;
    counted.read_bytes += bytes;
    if (order_of(of->role) == TERMS_DOWN)
        touch_panels(of->kernel, to, length(terms), length(lines));
    else
        touch(to.data, length(lines), length(terms), to.stride);
    __real_dnnb_pack(of, lines, terms, to);
}

static void multiply(const block_product *block)
{
    const microkernel *kernel = __real_dnnb_microkernel(OPERANDS_F32);
    counted.multiply_adds += block->m * block->n * block->k;
    counted.read_bytes += block->a.column_stride == 1
                              ? touch(block->a.data, block->m, block->k, block->a.row_stride)
                              : touch(block->a.data, block->k, block->m, block->a.column_stride);
    counted.read_bytes += touch_panels(kernel, block->b, block->k, block->n);
    kernel->multiply(block);
}

static void multiply_dots(const block_dots *block)
{
    counted.multiply_adds += block->m * block->n * block->k;
    counted.read_bytes += touch(block->a.data, block->m, block->k, block->a.stride);
    counted.read_bytes += touch(block->b.data, block->n, block->k, block->b.stride);
    __real_dnnb_microkernel(OPERANDS_F32)->multiply_dots(block);
}

const microkernel *__wrap_dnnb_microkernel(operand_kind kind)
{
    static microkernel counting;
    if (kind != OPERANDS_F32)
        return __real_dnnb_microkernel(kind);
    counting = *__real_dnnb_microkernel(kind);
    counting.multiply = multiply;
    counting.multiply_dots = multiply_dots;
    return &counting;
}

static int least_busy(const int64_t *work, int threads)
{
    int found = 0;
    for (int thread = 1; thread < threads; thread++)
        if (work[thread] < work[found])
            found = thread;
    return found;
}

/* As in a real team, each thread starts on the task of its number, and a later task goes to the first that is free. */
void __wrap_dnnb_parallel_for(const dnnb_stream *stream, int threads, int64_t count, parallel_task *run,
                              const void *context)
{
    (void)stream;
    const int woken = (int)clamp(count, 1, threads);
    int64_t work[DNNB_MAX_THREADS] = {0}, longest = 0;
    for (int64_t task = 0; task < count; task++) {
        const int thread = task < woken ? (int)task : least_busy(work, woken);
        const int64_t before = counted.multiply_adds;
        task_number++;
        run(context, task, thread);
        work[thread] += counted.multiply_adds - before;
        longest = max(longest, work[thread]);
    }
    counted.threads = (int)max(counted.threads, woken);
    counted.regions += woken > 1;
    counted.longest_multiply_adds += longest;
}
