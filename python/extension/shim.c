#include "shim.h"

#include <dlfcn.h>
#include <string.h>

torch_shim torch;

#define ENTRY(prefix, name)                       \
    {                                             \
#prefix #name, offsetof(torch_shim, name) \
    }

static const struct {
    const char *symbol;
    size_t offset;
} entries[] = {
    ENTRY(aoti_torch_, dtype_float16),
    ENTRY(aoti_torch_, dtype_bfloat16),
    ENTRY(aoti_torch_, dtype_float32),
    ENTRY(aoti_torch_, dtype_float64),
    ENTRY(aoti_torch_, dtype_int8),
    ENTRY(aoti_torch_, dtype_int32),
    ENTRY(aoti_torch_, device_type_cpu),
    ENTRY(aoti_torch_, get_dtype),
    ENTRY(aoti_torch_, get_dim),
    ENTRY(aoti_torch_, get_sizes),
    ENTRY(aoti_torch_, get_strides),
    ENTRY(aoti_torch_, get_storage_offset),
    ENTRY(torch_, get_const_data_ptr),
    ENTRY(torch_, get_mutable_data_ptr),
    ENTRY(aoti_torch_, empty_strided),
    ENTRY(aoti_torch_, delete_tensor_object),
    ENTRY(aoti_torch_, library_init_impl),
    ENTRY(aoti_torch_, library_impl),
    ENTRY(aoti_torch_, delete_library_object),
    ENTRY(aoti_torch_, call_dispatcher),
    ENTRY(torch_, get_num_threads),
    ENTRY(aoti_, record_function_start),
    ENTRY(aoti_, record_function_end),
    ENTRY(aoti_torch_, check),
};
_Static_assert(sizeof entries / sizeof entries[0] * sizeof(void *) == sizeof torch, "a function has no entry");

const char *load_shim(void)
{
    void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return "libtorch_cpu.so is not loaded";
    for (size_t i = 0; i < sizeof entries / sizeof entries[0]; i++) {
        void *function = dlsym(library, entries[i].symbol);
        if (!function)
            return dlerror();
        memcpy((char *)&torch + entries[i].offset, (const void *)&function, sizeof function);
    }
    return NULL;
}
