/* A C program that knows only dnnb. */
#include <stdio.h>

#include <dnnb/dnnb.h>

int main(void)
{
    const float a[] = {1, 2, 3, 4};
    float c[] = {0, 0, 0, 0};
    dnnb_desc *square = NULL;
    if (dnnb_desc_create(&square, DNNB_F32, 2, (int64_t[]){2, 2}, NULL) != DNNB_OK ||
        dnnb_matmul_forward(NULL, NULL, dnnb_in(square, a), dnnb_in(square, a), dnnb_out(square, c)) != DNNB_OK)
        fprintf(stderr, "%s\n", dnnb_last_error());
    dnnb_desc_destroy(square);
    return !(c[0] == 7 && c[1] == 10 && c[2] == 15 && c[3] == 22 && dnnb_version() == DNNB_VERSION);
}
