#define _GNU_SOURCE /* for RTLD_DEFAULT */
#include "descriptors/interop.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#include <oneapi/dnnl/dnnl.h>

typedef const dnnl_version_t *version_function(void);

/* The build renames dnnb's calls to oneDNN, but not this reference. It finds a oneDNN that was linked, even statically,
   and dlsym finds one that was loaded later. */
__attribute__((weak, visibility("default"))) version_function linked_dnnl_version __asm__("dnnl_version");

/* How far apart two of the library's constants lie, which tells one build of a version from another. */
static uintptr_t layout_of(const dnnl_version_t *version)
{
    return (uintptr_t)version - (uintptr_t)version->hash;
}

/* The library that dnnb's was copied from will do, as when a program links the system's. */
static bool is_same_build(const dnnl_version_t *a, const dnnl_version_t *b)
{
    return a == b ||
           (a->major == b->major && a->minor == b->minor && a->patch == b->patch && layout_of(a) == layout_of(b));
}

dnnb_status dnnb_check_programs_onednn(void)
{
    version_function *programs_version =
        linked_dnnl_version ? linked_dnnl_version : (version_function *)dlsym(RTLD_DEFAULT, "dnnl_version");
    if (!programs_version)
        return DNNB_OK;
    const dnnl_version_t *theirs = programs_version(), *ours = dnnl_version();
    if (is_same_build(theirs, ours))
        return DNNB_OK;
    return FAIL(DNNB_UNSUPPORTED,
                "this program calls another oneDNN (%d.%d.%d) than dnnb's (%d.%d.%d), so they cannot share objects; "
                "link dnnb::onednn in its place",
                theirs->major, theirs->minor, theirs->patch, ours->major, ours->minor, ours->patch);
}
