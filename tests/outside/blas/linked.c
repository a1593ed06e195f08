/* A program that knows nothing of dnnb. */
#include <cblas.h>

int main(void)
{
    const double a[] = {1, 2, 3, 4};
    double c[4] = {0};
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
#ifdef WITH_OTHER_ROUTINES
    cblas_dscal(4, -1, c, 1);
    return !(c[0] == -5 && c[1] == -11 && c[2] == -11 && c[3] == -25);
#else
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 2, 2, a, 1, a, 2, 0, c, 2);
    return !(c[0] == 5 && c[1] == 11 && c[2] == 11 && c[3] == 25);
#endif
}
