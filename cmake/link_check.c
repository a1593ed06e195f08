/* The least program that needs oneDNN. */
#include <oneapi/dnnl/dnnl.h>

int main(void)
{
    return dnnl_version()->major != DNNL_VERSION_MAJOR;
}
