/* Declarations for the stand-in runtime: the part of OpenVX that exported applications use.
 * Names and signatures follow the specification. The constants' values are arbitrary. */
#ifndef STAND_IN_VX_H
#define STAND_IN_VX_H

#include <stddef.h>
#include <stdint.h>

#define VX_CALLBACK
#define VX_MAX_KERNEL_NAME 256

typedef char vx_char;
typedef int8_t vx_int8;
typedef int32_t vx_int32, vx_enum, vx_status;
typedef uint32_t vx_uint32, vx_df_image;
typedef size_t vx_size;

/* Each is a type of its own, so that the compiler sees one passed for another. */
typedef struct object *vx_reference;
typedef struct context *vx_context;
typedef struct graph *vx_graph;
typedef struct node *vx_node;
typedef struct kernel *vx_kernel;
typedef struct scalar *vx_scalar;
typedef struct image *vx_image;
typedef struct array *vx_array;
typedef struct tensor *vx_tensor;
typedef struct form *vx_meta_format;

enum { VX_SUCCESS = 0, VX_ERROR_NO_MEMORY = -1, VX_ERROR_INVALID_VALUE = -2 };
enum {
    VX_TYPE_INT8 = 1, VX_TYPE_UINT8, VX_TYPE_INT32, VX_TYPE_FLOAT32,
    VX_TYPE_CONTEXT, VX_TYPE_GRAPH, VX_TYPE_NODE, VX_TYPE_KERNEL, VX_TYPE_ERROR,
    VX_TYPE_SCALAR, VX_TYPE_IMAGE, VX_TYPE_ARRAY, VX_TYPE_TENSOR,
    VX_DF_IMAGE_U8, VX_DF_IMAGE_RGB,
    VX_INPUT, VX_OUTPUT, VX_PARAMETER_STATE_REQUIRED,
    VX_READ_ONLY, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST,
    VX_ARRAY_ITEMTYPE, VX_ARRAY_CAPACITY, VX_ARRAY_NUMITEMS,
    VX_TENSOR_NUMBER_OF_DIMS, VX_TENSOR_DIMS, VX_TENSOR_DATA_TYPE, VX_TENSOR_FIXED_POINT_POSITION
};

typedef struct {
    vx_uint32 start_x, start_y, end_x, end_y;
} vx_rectangle_t;

typedef struct {
    vx_uint32 dim_x, dim_y;
    vx_int32 stride_x, stride_y;
} vx_imagepatch_addressing_t;

typedef vx_status (*vx_kernel_f)(vx_node, const vx_reference *, vx_uint32);
typedef vx_status (*vx_kernel_validate_f)(vx_node, const vx_reference[], vx_uint32,
                                          vx_meta_format[]);

vx_status vxGetStatus(vx_reference);
vx_status vxReleaseReference(vx_reference *);

vx_context vxCreateContext(void);
vx_status vxReleaseContext(vx_context *);

vx_status vxAllocateUserKernelId(vx_context, vx_enum *);
vx_kernel vxAddUserKernel(vx_context, const vx_char[VX_MAX_KERNEL_NAME], vx_enum, vx_kernel_f,
                          vx_uint32, vx_kernel_validate_f, vx_kernel_f, vx_kernel_f);
vx_status vxAddParameterToKernel(vx_kernel, vx_uint32, vx_enum, vx_enum, vx_enum);
vx_status vxFinalizeKernel(vx_kernel);
vx_status vxRemoveKernel(vx_kernel);
vx_status vxSetMetaFormatAttribute(vx_meta_format, vx_enum, const void *, vx_size);

vx_graph vxCreateGraph(vx_context);
vx_status vxVerifyGraph(vx_graph);
vx_status vxProcessGraph(vx_graph);
vx_status vxReleaseGraph(vx_graph *);

vx_node vxCreateGenericNode(vx_graph, vx_kernel);
vx_status vxSetParameterByIndex(vx_node, vx_uint32, vx_reference);
vx_status vxReleaseNode(vx_node *);

vx_scalar vxCreateScalar(vx_context, vx_enum, const void *);
vx_status vxCopyScalar(vx_scalar, void *, vx_enum, vx_enum);
vx_status vxReleaseScalar(vx_scalar *);

vx_image vxCreateImage(vx_context, vx_uint32, vx_uint32, vx_df_image);
vx_status vxCopyImagePatch(vx_image, const vx_rectangle_t *, vx_uint32,
                           const vx_imagepatch_addressing_t *, void *, vx_enum, vx_enum);

vx_array vxCreateArray(vx_context, vx_enum, vx_size);
vx_status vxQueryArray(vx_array, vx_enum, void *, vx_size);
vx_status vxTruncateArray(vx_array, vx_size);
vx_status vxAddArrayItems(vx_array, vx_size, const void *, vx_size);
vx_status vxCopyArrayRange(vx_array, vx_size, vx_size, vx_size, void *, vx_enum, vx_enum);

vx_tensor vxCreateVirtualTensor(vx_graph, vx_size, const vx_size *, vx_enum, vx_int8);
vx_status vxCopyTensorPatch(vx_tensor, vx_size, const vx_size *, const vx_size *, const vx_size *,
                            void *, vx_enum, vx_enum);

#endif
