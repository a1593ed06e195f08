/* A framework's own calls must reach its oneDNN, whose version is MAJOR.MINOR. These two are the same in 2 and 3. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

const int *dnnl_version(void);
int dnnl_sgemm(char transpose_a, char transpose_b, int64_t m, int64_t n, int64_t k, float alpha, const float *a,
               int64_t lda, const float *b, int64_t ldb, float beta, float *c, int64_t ldc);

bool check_framework(void)
{
    const int *version = dnnl_version();
    const float a[] = {1, 2, 3, 4};
    float c[] = {0, 0, 0, 0};
    fprintf(stderr, "the framework runs on oneDNN %d.%d\n", version[0], version[1]);
    return version[0] == MAJOR && version[1] == MINOR && dnnl_sgemm('N', 'N', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2) == 0 &&
           c[0] == 7 && c[3] == 22;
}
