/* Kernels for quantized networks, in C99. They allocate nothing and keep no state.
 *
 * They assume what current compilers give: two's complement, a right shift that keeps the sign,
 * and IEEE 754 float and double. Do not build them with -ffast-math.
 */
#ifndef NPU_RUNTIME_H
#define NPU_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What an application needs ---- */

typedef enum {
    NPU_INT8, NPU_UINT8, NPU_INT16, NPU_UINT16, NPU_INT32, NPU_INT64, NPU_FLOAT32
} npu_type;

/* Dense, with the last axis fastest. real = scale * (code - zero_point).
 * A shape of another rank is folded into these four axes. */
typedef struct {
    void *data;
    npu_type type;
    float scale;
    int32_t zero_point;
    int32_t batch, channels, height, width;
} npu_tensor;

/* An input or an output of a network. */
typedef struct {
    const char *name;      /* the model's own, in UTF-8 */
    const char *file_stem; /* of its test files */
    int32_t rank;
    const int32_t *shape;
    const npu_tensor *tensor;
} npu_port;

size_t npu_type_size(npu_type type);
int32_t npu_count(const npu_tensor *tensor);

/* One element as a real value. Setting it rounds half away from zero and saturates. */
float npu_get_real(const npu_tensor *tensor, int32_t index);
void npu_set_real(const npu_tensor *tensor, int32_t index, float value);

/* The same for all npu_count(tensor) elements. */
void npu_get_reals(const npu_tensor *tensor, float *values);
void npu_set_reals(const npu_tensor *tensor, const float *values);

/* ---- From a layer's sums to its codes ---- */

/* Constant integers in the narrowest type that holds them. One entry serves every channel. */
typedef struct {
    const void *data;
    npu_type type;
    int32_t count;
} npu_table;

/* Multiply, shift right with ties up, then shift right with ties away from zero. */
typedef struct {
    npu_table multiplier, shift_up, shift_away;
} npu_rescale;

typedef enum { NPU_ADD, NPU_SUBTRACT, NPU_MULTIPLY, NPU_MAX, NPU_MIN, NPU_AVERAGE } npu_operation;

/* A stage of NVDLA's SDP. An empty table skips its step. */
typedef struct {
    npu_operation operation;
    npu_table operand;
    npu_table multiplier;
    int32_t shift;
    bool negatives_only; /* the multiplier and the shift pass over all other values */
    bool relu;
} npu_stage;

typedef enum { NPU_FIXED_POINT, NPU_DOUBLE, NPU_SDP, NPU_PDP } npu_method;

typedef struct {
    npu_method method;
    int32_t low, high; /* the limits of the codes, with any activation */

    const npu_rescale *rescale;  /* NPU_FIXED_POINT */
    const double *factors;       /* NPU_DOUBLE: one for each channel */
    const npu_rescale *negative; /* with either: if set, it takes the negative sums */

    const npu_stage *first, *second; /* NPU_SDP: either may be NULL */
    int32_t offset, scale, shift;    /* NPU_SDP: the output converter */

    int32_t reciprocal_width, reciprocal_height, pad_value; /* NPU_PDP */
} npu_finish;

/* ---- Layers ---- */

/* Pairs are y, x. A negative pad crops. */
typedef struct {
    int32_t kernel[2], stride[2], dilation[2], pad[2];
} npu_window;

/* A dense layer is one with a 1 x 1 kernel. A transposed one spreads its input out with zeros. */
typedef struct {
    const npu_tensor *input, *output;
    npu_window window;
    int32_t spread[2];
    int32_t groups;
    npu_table weights; /* int8 or int16: outputs, inputs of a group, height, width */
    npu_table bias;    /* it also makes up for the input's zero point */
    int32_t centre;    /* taken from each code, so that it fits the patch */
    int16_t *patch;    /* room for what one filter sees */
    npu_finish finish;
} npu_convolution_layer;

typedef struct {
    const npu_tensor *input, *output;
    npu_operation operation;
    npu_window window;
    int32_t counted[4]; /* the padding that an average counts: top, left, bottom, right */
    npu_finish finish;
} npu_pool_layer;

/* For layers that need nothing but their finish. */
typedef struct {
    const npu_tensor *input, *output;
    npu_finish finish;
} npu_simple_layer;

/* One axis of a walk through two arrays at once. Steps count elements, and 0 repeats one. */
typedef struct {
    int32_t size, step[2];
} npu_axis;

typedef struct {
    int32_t rank; /* at least 1 */
    const npu_axis *axes;
} npu_walk;

/* A tensor or a constant. */
typedef struct {
    const void *data;
    npu_type type;
    int32_t zero_point;
    const npu_rescale *alignment; /* if set, it brings both operands to one scale */
} npu_operand;

typedef struct {
    npu_operand left, right;
    const npu_tensor *output;
    npu_operation operation;
    npu_walk walk;
    npu_finish finish;
} npu_elementwise_layer;

typedef struct {
    npu_operand left, right;
    const npu_tensor *output;
    npu_walk stacks; /* from one pair of matrices to the next */
    int32_t rows, terms, columns;
    npu_finish finish;
} npu_matmul_layer;

/* Place i is near_weight[i] * input[near_place[i]] + far_weight[i] * input[far_place[i]]. */
typedef struct {
    npu_table near_place, near_weight, far_place, far_weight;
} npu_blend;

typedef struct {
    const npu_tensor *input, *output;
    npu_blend rows, columns;
    bool ignores_zero_point;
    npu_finish finish;
} npu_resize_layer;

typedef struct {
    const npu_tensor *input, *output;
    npu_table table; /* from the lowest code of the input's type up */
    int32_t lowest;
} npu_lookup_layer;

/* The axis has `length` elements, which lie `step` apart. */
typedef struct {
    const npu_tensor *input, *output;
    int32_t length, step;
    npu_table exponentials; /* for each distance below the largest code, with 31 fraction bits */
    int32_t lowest;         /* the code of a probability of zero */
} npu_softmax_layer;

typedef struct {
    const npu_tensor *input, *output;
    int32_t length, step;
    bool takes_last; /* of equal values */
} npu_argmax_layer;

/* A transpose, a slice, or one part of a concatenation or of a padded tensor. */
typedef struct {
    const npu_tensor *input, *output;
    int32_t start[2]; /* in the input, and in the output */
    npu_walk walk;
} npu_copy_layer;

typedef struct {
    const npu_tensor *input, *output;
    int32_t rank;
    const npu_table *offsets; /* for each axis: where each of its places lies in the input */
} npu_gather_layer;

void npu_convolution(const npu_convolution_layer *layer);
void npu_pool(const npu_pool_layer *layer);
void npu_mean(const npu_simple_layer *layer);
void npu_recode(const npu_simple_layer *layer);
void npu_elementwise(const npu_elementwise_layer *layer);
void npu_matmul(const npu_matmul_layer *layer);
void npu_resize(const npu_resize_layer *layer);
void npu_lookup(const npu_lookup_layer *layer);
void npu_softmax(const npu_softmax_layer *layer);
void npu_argmax(const npu_argmax_layer *layer);
void npu_copy(const npu_copy_layer *layer);
void npu_gather(const npu_gather_layer *layer);
void npu_convert(const npu_tensor *input, const npu_tensor *output);
void npu_fill(const npu_tensor *output, float value);

#ifdef __cplusplus
}
#endif

#endif
