/* The part of PyTorch's stable C interface that the extension uses, as it has been since PyTorch 2.10. The functions
   are looked up by name, so the wheel is built without PyTorch and serves every version. */
#ifndef EXTENSION_SHIM_H
#define EXTENSION_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct torch_tensor torch_tensor; /* a reference, which its holder must delete */
typedef struct torch_library torch_library;
typedef struct torch_record torch_record;

/* A kernel finds its arguments on a stack, owns them, and leaves its results there. */
typedef union {
    torch_tensor *tensor;
    uint64_t bits;
} torch_value;
typedef void torch_kernel(torch_value *stack, uint64_t arguments, uint64_t results);

/* A function that returns an int32_t status gives 0 for success. */
typedef struct {
    int32_t (*dtype_float16)(void), (*dtype_bfloat16)(void), (*dtype_float32)(void), (*dtype_float64)(void);
    int32_t (*dtype_int8)(void), (*dtype_int32)(void);
    int32_t (*device_type_cpu)(void);

    int32_t (*get_dtype)(torch_tensor *tensor, int32_t *dtype);
    int32_t (*get_dim)(torch_tensor *tensor, int64_t *rank);
    int32_t (*get_sizes)(torch_tensor *tensor, const int64_t **sizes);
    int32_t (*get_strides)(torch_tensor *tensor, const int64_t **strides);
    int32_t (*get_storage_offset)(torch_tensor *tensor, int64_t *offset);
    int32_t (*get_const_data_ptr)(torch_tensor *tensor, const void **data);
    int32_t (*get_mutable_data_ptr)(torch_tensor *tensor, void **data);
    int32_t (*empty_strided)(int64_t rank, const int64_t *sizes, const int64_t *strides, int32_t dtype,
                             int32_t device_type, int32_t device_index, torch_tensor **made);
    int32_t (*delete_tensor_object)(torch_tensor *tensor);

    int32_t (*library_init_impl)(const char *space, const char *key, const char *file, uint32_t line,
                                 torch_library **made);
    int32_t (*library_impl)(torch_library *library, const char *name, torch_kernel *kernel);
    int32_t (*delete_library_object)(torch_library *library);
    int32_t (*call_dispatcher)(const char *name, const char *overload, torch_value *stack);

    int32_t (*get_num_threads)(uint32_t *threads);
    int32_t (*record_function_start)(const char *name, void *keywords, const void *inputs, uint64_t input_count,
                                     torch_record **made);
    int32_t (*record_function_end)(torch_record *record);
    /* Throws a RuntimeError, through the caller's frames, unless the condition holds. */
    void (*check)(bool condition, const char *function, const char *file, uint32_t line, const char *message);
} torch_shim;

extern torch_shim torch;

/* Fills torch from the PyTorch that the process has loaded. Returns NULL, or what went wrong. */
const char *load_shim(void);

#endif
