#include "spares.h"

#include <pthread.h>
#include <stdbool.h>

enum { MAX_SPARES = 512 }; /* an optimizer takes four for each parameter */

typedef struct {
    dnnb_desc *descs[MAX_SPARES];
    int count;
    bool is_freed_at_exit;
} spare_list;

static _Thread_local spare_list spares;
static pthread_key_t exit_key;
static bool has_exit_key;

static void free_spares(void *list)
{
    spare_list *own = list;
    while (own->count > 0)
        dnnb_desc_destroy(own->descs[--own->count]);
    own->is_freed_at_exit = false;
}

__attribute__((constructor)) static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, free_spares) == 0;
}

dnnb_status borrow_desc(dnnb_desc **desc)
{
    spare_list *own = &spares;
    if (own->count == 0)
        return dnnb_desc_create(desc, DNNB_F32, 0, NULL, NULL);
    *desc = own->descs[--own->count];
    return DNNB_OK;
}

void return_desc(dnnb_desc *desc)
{
    spare_list *own = &spares;
    if (!own->is_freed_at_exit)
        own->is_freed_at_exit = has_exit_key && pthread_setspecific(exit_key, own) == 0;
    if (desc && own->is_freed_at_exit && own->count < MAX_SPARES)
        own->descs[own->count++] = desc;
    else
        dnnb_desc_destroy(desc);
}
