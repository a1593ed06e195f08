/* Packed weights times up to a few dozen rows, where reading the weights takes about as long as multiplying them.

   A panel is read once, from start to end, in chunks that fit L1. Every tile of rows takes a chunk before the next one
   is begun, and prefetches its share of that one. So memory is busy all the time that the multipliers are. */
#ifndef DNNB_KERNELS_LOOPS_WEIGHT_CHUNKS_H
#define DNNB_KERNELS_LOOPS_WEIGHT_CHUNKS_H

#include "kernels/loops/multiply.h"
#include "kernels/loops/weight_panels.h"
#if defined(WORDS_OF_F32)
#include "kernels/loops/weight_values.h"
#endif

/* On Zen 5, half or twice this size is up to a tenth slower. */
enum { CHUNK_BYTES = 16384, CHUNK_WORDS = CHUNK_BYTES / REAL_BYTES / NR };

typedef struct {
    int64_t first, count; /* its words in a row of a */
    const real *words;    /* a row of NR for each */
    uintptr_t ahead;      /* the weights to prefetch */
    int64_t ahead_step;   /* how many bytes of those each step of each tile moves on by */
} weight_chunk;

/* A tile with fewer rows repeats its last one. */
INLINE void add_chunk_to_tile(int height, const block_product *block, int64_t row, weight_chunk *chunk,
                              vec (*totals)[NR_VECTORS])
{
    const int64_t a_step = block->a.column_stride, ahead_step = chunk->ahead_step;
    const real *a[MR], *b = chunk->words, *end = b + chunk->count * NR;
    vec sums[MR][NR_VECTORS];
    UNROLL
    for (int i = 0; i < height; i++)
        a[i] = (const real *)block->a.data + min(row + i, block->m - 1) * block->a.row_stride;
    EACH_SUM (height, NR_VECTORS)
        sums[i][v] = totals[i][v];
    uintptr_t ahead = chunk->ahead;
    for (int64_t at = chunk->first * a_step; b < end; at += a_step, b += NR, ahead += (uintptr_t)ahead_step) {
        prefetch_lines(ahead, (int64_t)NR * REAL_BYTES);
        add_outer_product(sums, a, at, b, height, NR_VECTORS, LANES);
    }
    chunk->ahead = ahead;
    EACH_SUM (height, NR_VECTORS)
        totals[i][v] = sums[i][v];
}

/* Each height is a copy of the loop, so there are only even ones. */
static int even_tile_height(int64_t rows_left)
{
    return (int)align_up(tile_height(rows_left, false), 2);
}

static void add_chunk(const block_product *block, weight_chunk chunk, vec (*totals)[NR_VECTORS])
{
    for (int64_t row = 0, height = 0; row < block->m; row += height) {
        height = even_tile_height(block->m - row);
        switch (height) {
        case 2: add_chunk_to_tile(2, block, row, &chunk, totals + row); break;
        case 4: add_chunk_to_tile(4, block, row, &chunk, totals + row); break;
        default: add_chunk_to_tile(MR, block, row, &chunk, totals + row);
        }
    }
}

/* Weights that are not this microkernel's words are expanded into the buffer. Codes are few, and are prefetched as they
   are expanded. */
static weight_chunk open_chunk(const block_product *block, weights_corner panel, int64_t first, plane buffer)
{
    const weights_corner from = {panel.of, panel.output, panel.input + first * TERMS_PER_WORD};
    const weight_format format = from.of->format;
    weight_chunk chunk = {first, min(CHUNK_WORDS, block->k - first), buffer.data, (uintptr_t)buffer.data, 0};
    if (!has_codes(format)) {
        const int64_t step_bytes = bytes_in_row_of_words(from.of) * TERMS_PER_WORD / weights_in_word(format);
        chunk.words = (const real *)(const void *)words_at(from);
        chunk.ahead = (uintptr_t)chunk.words + CHUNK_BYTES;
        chunk.ahead_step = ceil_div(step_bytes, ceil_div(block->m, MR));
    }
#if defined(WORDS_OF_F32)
    if (format != WEIGHTS_F32) {
        expand_weights(from, chunk.count, buffer);
        chunk.words = buffer.data;
    }
#endif
    return chunk;
}

static void multiply_in_chunks(const block_product *block, weights_corner b)
{
    _Alignas(vec) real expanded[CHUNK_WORDS * NR];
    vec totals[MAX_ROWS_FOR_STREAMING][NR_VECTORS];
    for (int64_t column = 0; column < block->n; column += NR, b.output += NR) {
        memset(totals, 0, (size_t)align_up(block->m, 2) * sizeof totals[0]);
        for (int64_t first = 0; first < block->k; first += CHUNK_WORDS)
            add_chunk(block, open_chunk(block, b, first, (plane){expanded, NR}), totals);
        finish_panel(block, 0, column, block->m, totals[0]);
    }
}

static void multiply_weights(const block_product *block, weights_corner b)
{
#if defined(WORDS_OF_F32)
    if (block->m <= WEIGHT_TILE_ROWS) {
        multiply_as_read(block, b);
        return;
    }
#endif
    multiply_in_chunks(block, b);
}

#endif
