/* Tensors of more than 2^31 elements. This needs a little over 2 GiB of memory. */
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

enum { ROWS = 32771, COLUMNS = 65539 };

int main(void)
{
    const int64_t count = (int64_t)ROWS * COLUMNS;
    uint8_t *bytes = SCRATCH(uint8_t, count);
    const dnnb_desc *matrix = desc_new(DNNB_U8, SHAPE(ROWS, COLUMNS), NULL);
    const dnnb_desc *flat = desc_new(DNNB_U8, SHAPE(count), NULL);
    CHECK(count > INT32_MAX);

    /* An outer product: row i holds i % 7. */
    tensor *column = tensor_new("column", DNNB_U8, SHAPE(ROWS, 1), PACKED);
    for (int64_t i = 0; i < ROWS; i++)
        tensor_set(column, i, (double)(i % 7));
    const tensor *row = tensor_fill(tensor_new("row", DNNB_F32, SHAPE(1, COLUMNS), PACKED), 1);
    CHECK_OK(dnnb_matmul_forward(NULL, NULL, input_of(column), input_of(row), dnnb_out(matrix, bytes)));

    const tensor *ones = tensor_fill(tensor_new("ones", DNNB_S8, SHAPE(COLUMNS), PACKED), 1);
    const tensor *sums = tensor_new("sums", DNNB_S32, SHAPE(ROWS), PACKED);
    CHECK_OK(dnnb_matmul_forward(NULL, NULL, dnnb_in(matrix, bytes), input_of(ones), output_of(sums)));
    for (int64_t i = 0; i < ROWS; i++)
        CHECK(tensor_get(sums, i) == (double)(i % 7 * COLUMNS) && bytes[(i + 1) * COLUMNS - 1] == i % 7);

    /* Each row is constant, so its softmax is 1 / COLUMNS throughout. */
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.alpha = 9.0 * COLUMNS;
    CHECK_OK(dnnb_softmax_forward(NULL, &options, dnnb_in(matrix, bytes), dnnb_out(matrix, bytes)));

    const dnnb_copy_options add = {sizeof add, 1, 1, 0};
    CHECK_OK(dnnb_copy(NULL, &add, input_of(tensor_of("two", DNNB_F32, SCALAR, VALUES(2))), dnnb_out(flat, bytes)));
    const tensor *total = tensor_new("total", DNNB_F64, SCALAR, PACKED);
    CHECK_OK(dnnb_sum(NULL, NULL, dnnb_in(flat, bytes), output_of(total)));
    check_filled(total, 0, 11 * (double)count);
    CHECK(bytes[0] == 11 && bytes[count - 1] == 11);

    printf("matmul, softmax, copy and sum are right on %" PRId64 " elements\n", count);
    scratch_release();
    return EXIT_SUCCESS;
}
