/* What the kernel of an ATen operator is written with.

   A kernel reads its arguments in the order of the operator's schema, makes results of PyTorch's types, shapes and
   strides, and runs the library on them. It declines what dnnb cannot do and all that PyTorch refuses, so that the
   error is PyTorch's own. It may leave a check to the library, which declines for it before anything is written.

   Once a call is declined or has raised, it has stopped. The functions here then do nothing and give absent tensors,
   and the next REQUIRE or answer returns NULL. So a kernel reads from top to bottom, and frees nothing. */
#ifndef EXTENSION_ATEN_KERNEL_H
#define EXTENSION_ATEN_KERNEL_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/dnnb.h>

#include "aten/pytorch.h"
#include "aten/switches.h"
#include "running.h"

typedef struct {
    int rank;
    int64_t dims[DNNB_MAX_RANK];
} shape;

typedef struct {
    PyObject *object; /* NULL if the tensor is absent */
    bool is_result;   /* made by this call, which holds a reference to it */
    bool is_boolean;  /* the library lacks that type, and takes a mask as u8 */
    dnnb_dtype type;
    shape shape;
    int64_t strides[DNNB_MAX_RANK], elements;
    void *data;
    /* Made when the library first takes the tensor. They come last, because a view copies all that is before them. */
    dnnb_desc *desc;
    dnnb_desc_storage storage;
} tensor;

typedef struct aten_call aten_call;

/* A row of the table. Each file in operators/ has a list of them, which ends at a NULL name. */
typedef struct {
    const char *name; /* with its overload, as in "addmm.out" */
    PyObject *(*kernel)(aten_call *call);
    int variant; /* for a function that serves several operators */
} aten_operator;

extern const aten_operator activation_operators[], attention_operators[], channel_norm_operators[],
    convolution_operators[], cross_entropy_operators[], embedding_operators[], embedding_bag_operators[],
    index_operators[], layer_norm_operators[], pooling_operators[], prelu_operators[], product_operators[],
    quantized_operators[], random_operators[], recurrent_operators[], resample_operators[], softmax_operators[];

enum { MAX_TENSORS = 16 };

struct aten_call {
    int variant;
    bool is_in_place;
    PyObject *in_python;  /* the part of the kernel that is written in Python, or NULL */
    int64_t min_elements; /* below which that part does not repay itself */

    PyObject *arguments, *keywords;
    Py_ssize_t next_argument;
    given_settings given;
    tensor tensors[MAX_TENSORS]; /* in the order of their import, so the first argument comes first */
    int tensor_count;

    bool has_stopped, has_raised;
    const char *reason;      /* for declining */
    PyObject *reason_holder; /* keeps a reason that came from Python */

    PyObject *precision; /* the setting of PyTorch's that the library's products follow, or NULL for none */
    library_visit visit;
};

/* Stopping. Both return NULL, and only the first stop counts. */

/* The call goes back to PyTorch. A NULL reason keeps it out of the report: its steps are dnnb's anyway. */
PyObject *decline(aten_call *call, const char *reason);
/* After raising an exception. */
PyObject *fail(aten_call *call);

#define REQUIRE(call, condition, reason)         \
    do {                                         \
        if ((call)->has_stopped || !(condition)) \
            return decline(call, reason);        \
    } while (false)

#define ABSENT_PARAMETER "the gradient of a parameter that is absent"
#define MIXED_TYPES "mixed types"
#define NO_ELEMENTS "no elements"
#define NOT_FLOATING "not a real floating-point type"
#define WRONG_SHAPES "shapes or settings that do not fit"

/* Arguments. PyTorch leaves out those that have their default values, from the last one back. */

PyObject *next_object(aten_call *call); /* borrowed; NULL for None, or if it was left out */
const tensor *next_tensor(aten_call *call);
const tensor *next_optional_tensor(aten_call *call);
int64_t next_integer(aten_call *call, int64_t by_default); /* a bool too */
double next_real(aten_call *call, double by_default);
shape next_list(aten_call *call); /* of integers or bools. Its rank is 0 if it was left out */

/* One size for each dimension of space, from a list of that many or of one. If it was left out, sizes is unchanged. */
void next_sizes(aten_call *call, int space, int64_t *sizes);
/* Whether the next argument, which is a list, is empty and has been passed over. */
bool skip_empty_list(aten_call *call);

PyObject *keyword_object(aten_call *call, const char *name); /* borrowed; NULL if it was left out */
double keyword_real(aten_call *call, const char *name, double by_default);

/* The tensor that an in-place or out= overload writes, which must be of this type and shape. Otherwise it is absent. */
const tensor *destination(aten_call *call, dnnb_dtype type, const shape *of);

/* NULL gives an absent tensor. */
const tensor *import_tensor(aten_call *call, PyObject *object);
/* The same elements in the same order, with a dimension of size 1 put in at this axis. */
const tensor *unsqueezed(aten_call *call, const tensor *x, int axis);
const tensor *transposed(aten_call *call, const tensor *matrix);
/* The elements of a contiguous tensor in another shape. */
const tensor *reshaped(aten_call *call, const tensor *x, const shape *to);
/* So many of x's elements, this far apart, from its first. */
const tensor *as_vector(aten_call *call, const tensor *x, int64_t length, int64_t stride);

/* Checks, which decline. Absent tensors pass. */

void check_floating(aten_call *call, const tensor *x);
void check_type(aten_call *call, const tensor *x, dnnb_dtype type);
/* The library lets parameters and labels have extra dimensions of size 1, and PyTorch does not. */
void check_shape(aten_call *call, const tensor *x, const shape *expected);
/* The type of a norm's parameters and statistics: x's, or float32 if x is a half and the first of them is so. */
dnnb_dtype check_parameters(aten_call *call, const tensor *x, int count, const tensor *const *parameters);

bool is_same_shape(const shape *a, const shape *b);
bool broadcasts_to(const shape *from, const shape *to);
/* The dimensions from first, up to but not including end. */
shape part_of(const shape *whole, int first, int end);

/* Results, uninitialised. */

typedef enum { FORMAT_CONTIGUOUS, FORMAT_CHANNELS_LAST } memory_format;

/* As Tensor.is_contiguous(memory_format) judges it. */
bool is_contiguous(const tensor *x, memory_format format);
/* As ATen's suggest_memory_format does, which allows gaps. */
memory_format suggested_format(const tensor *x);

const tensor *make_strided(aten_call *call, dnnb_dtype type, const shape *of, const int64_t *strides);
const tensor *make_tensor(aten_call *call, dnnb_dtype type, const shape *of, memory_format format);
const tensor *make_if(aten_call *call, bool is_wanted, dnnb_dtype type, const shape *of, memory_format format);
/* With the order of dimensions that torch.empty_like keeps. The two tensors have one shape, and may be the same. */
const tensor *make_like(aten_call *call, const tensor *first, const tensor *second);
/* The same, but as an element-wise operator does it, which gives a contiguous tensor's sizes of 1 the usual strides. */
const tensor *make_elementwise(aten_call *call, const tensor *first, const tensor *second);
/* The destination if the call has one, and otherwise a new tensor. */
const tensor *make_output(aten_call *call, dnnb_dtype type, const shape *of, memory_format format);

/* What a kernel returns. An absent tensor is None. */
PyObject *answer(aten_call *call, const tensor *result);
PyObject *answer_two(aten_call *call, const tensor *first, const tensor *second);
PyObject *answer_three(aten_call *call, const tensor *first, const tensor *second, const tensor *third);
PyObject *answer_tuple(aten_call *call, int count, const tensor *const *results);

/* Running. */

dnnb_input input(const tensor *x);
dnnb_output output(const tensor *x);

/* Whether the status is DNNB_OK. The library's refusals decline, and its failures raise. */
bool accept_status(aten_call *call, dnnb_status status);
/* The same for a raised exception, which is cleared if it is a refusal or Declined. Returns NULL. */
PyObject *accept_exception(aten_call *call);

bool begin_run(aten_call *call, const char *function);
bool end_run(aten_call *call, dnnb_status status);

/* Calls a function of the library's on this thread's stream, with the settings in force. */
#define RUN(call, function, ...) (void)(begin_run(call, #function) && end_run(call, function(NULL, __VA_ARGS__)))

/* For a composite operator, which runs above autograd: whether autograd must record the call. */
bool needs_gradient(aten_call *call, const tensor *first, const tensor *second);

/* Declines a call on so many elements if that is too few to repay the kernel's Python. */
void check_repays_python(aten_call *call, int64_t elements);

/* Calls the part of the kernel that is written in Python, which may decline too. The format is Py_BuildValue's. */
PyObject *call_python(aten_call *call, const char *format, ...);

/* For Py_BuildValue's "O". */
static inline PyObject *object_or_none(const tensor *x)
{
    return x->object ? x->object : Py_None;
}

#endif
