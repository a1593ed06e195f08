#include <dnnb/base.h>

#define QUOTE(value) #value
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

int dnnb_version(void)
{
    return DNNB_VERSION;
}

const char *dnnb_version_string(void)
{
    return DOTTED(DNNB_VERSION_MAJOR, DNNB_VERSION_MINOR, DNNB_VERSION_PATCH);
}
