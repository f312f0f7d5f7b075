/* The user kernels of the graph, and how the network's values lie in OpenVX objects. */
#ifndef KERNELS_H
#define KERNELS_H

#include <VX/vx.h>

#include "stages.h"

/* `index` is a VX_TYPE_INT32 scalar that says which input or output a node serves. */
typedef enum {
    APP_PREPROCESS, /* index, image -> tensor */
    APP_ENCODE,     /* index, float array -> tensor */
    APP_NETWORK,    /* a tensor for each input -> a tensor for each output */
    APP_DECODE,     /* index, tensor -> float array */
    APP_RANK,       /* float array -> int array */
    APP_KERNELS
} app_kernel;

/* Ends the calling function with the status of a call that fails. */
#define APP_TRY(call)                                \
    do {                                             \
        const vx_status status_ = (call);            \
        if (status_ != VX_SUCCESS) return status_;   \
    } while (0)

/* Whatever the status, `*kernel` is either NULL or to be removed by the caller. */
vx_status app_add_kernel(vx_context context, app_kernel which, vx_kernel *kernel);

/* Only 8-bit tensors exist in every OpenVX, so wider codes travel as their bytes.
 * Dimensions run fastest first. Gives the type. */
enum { APP_TENSOR_RANK = 4 };
vx_enum app_tensor_form(const npu_port *port, vx_size dimensions[APP_TENSOR_RANK]);

vx_df_image app_image_format(const app_picture *picture);
vx_status app_copy_image(vx_image image, const app_picture *picture, void *pixels, vx_enum usage);

/* Arrays hold floats or int32, which have one size. */
vx_status app_read_array(vx_array array, int32_t count, void *items);
vx_status app_write_array(vx_array array, int32_t count, const void *items);

#endif
