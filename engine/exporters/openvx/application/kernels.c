#include "kernels.h"

#include <stdlib.h>

enum { ITEM_SIZE = 4 };

/* ---- Moving data ---- */

vx_enum app_tensor_form(const npu_port *port, vx_size dimensions[APP_TENSOR_RANK])
{
    const npu_tensor *tensor = port->tensor;
    dimensions[0] = (vx_size)tensor->width * npu_type_size(tensor->type);
    dimensions[1] = (vx_size)tensor->height;
    dimensions[2] = (vx_size)tensor->channels;
    dimensions[3] = (vx_size)tensor->batch;
    return tensor->type == NPU_INT8 ? VX_TYPE_INT8 : VX_TYPE_UINT8;
}

static vx_status copy_tensor(vx_reference tensor, const npu_port *port, void *codes, vx_enum usage)
{
    vx_size start[APP_TENSOR_RANK] = {0}, end[APP_TENSOR_RANK], strides[APP_TENSOR_RANK] = {1};
    app_tensor_form(port, end);
    for (int axis = 1; axis < APP_TENSOR_RANK; axis++)
        strides[axis] = strides[axis - 1] * end[axis - 1];
    return vxCopyTensorPatch((vx_tensor)tensor, APP_TENSOR_RANK, start, end, strides, codes, usage,
                             VX_MEMORY_TYPE_HOST);
}

vx_df_image app_image_format(const app_picture *picture)
{
    return picture->channels == 1 ? VX_DF_IMAGE_U8 : VX_DF_IMAGE_RGB;
}

vx_status app_copy_image(vx_image image, const app_picture *picture, void *pixels, vx_enum usage)
{
    const vx_uint32 width = (vx_uint32)picture->width, height = (vx_uint32)picture->height;
    const vx_rectangle_t whole = {.start_x = 0, .start_y = 0, .end_x = width, .end_y = height};
    const vx_imagepatch_addressing_t layout = {
        .dim_x = width,
        .dim_y = height,
        .stride_x = picture->channels,
        .stride_y = picture->channels * picture->width,
    };
    return vxCopyImagePatch(image, &whole, 0, &layout, pixels, usage, VX_MEMORY_TYPE_HOST);
}

vx_status app_read_array(vx_array array, int32_t count, void *items)
{
    return vxCopyArrayRange(array, 0, (vx_size)count, ITEM_SIZE, items, VX_READ_ONLY,
                            VX_MEMORY_TYPE_HOST);
}

vx_status app_write_array(vx_array array, int32_t count, const void *items)
{
    APP_TRY(vxTruncateArray(array, 0));
    return vxAddArrayItems(array, (vx_size)count, items, ITEM_SIZE);
}

static vx_status read_index(vx_reference scalar, int32_t count, int32_t *index)
{
    APP_TRY(vxCopyScalar((vx_scalar)scalar, index, VX_READ_ONLY, VX_MEMORY_TYPE_HOST));
    return *index >= 0 && *index < count ? VX_SUCCESS : VX_ERROR_INVALID_VALUE;
}

/* ---- Running ---- */

/* What a node converts in. It stays clear of the arena, which belongs to the network's node. */
typedef struct {
    npu_tensor codes;
    void *values; /* floats, or pixels */
} scratch;

static vx_status open_scratch(scratch *room, const npu_port *port)
{
    room->codes = *port->tensor;
    room->codes.data = calloc((size_t)npu_count(port->tensor), npu_type_size(port->tensor->type));
    room->values = calloc((size_t)npu_count(port->tensor), sizeof(float));
    return room->codes.data && room->values ? VX_SUCCESS : VX_ERROR_NO_MEMORY;
}

static vx_status close_scratch(scratch *room, vx_status status)
{
    free(room->codes.data);
    free(room->values);
    return status;
}

static vx_status fill_input(const vx_reference *parameters, int32_t input, const scratch *room)
{
    const app_picture *picture = &app.pictures[input];
    if (picture->channels) {
        APP_TRY(app_copy_image((vx_image)parameters[1], picture, room->values, VX_READ_ONLY));
        app_preprocess(picture, room->values, &room->codes);
    } else {
        APP_TRY(app_read_array((vx_array)parameters[1], npu_count(&room->codes), room->values));
        npu_set_reals(&room->codes, room->values);
    }
    return copy_tensor(parameters[2], &app.inputs[input], room->codes.data, VX_WRITE_ONLY);
}

static vx_status VX_CALLBACK run_input(vx_node node, const vx_reference *parameters, vx_uint32 n)
{
    int32_t input;
    scratch room;
    (void)node, (void)n;
    APP_TRY(read_index(parameters[0], app.input_count, &input));
    const vx_status status = open_scratch(&room, &app.inputs[input]);
    return close_scratch(&room, status ? status : fill_input(parameters, input, &room));
}

static vx_status VX_CALLBACK run_network(vx_node node, const vx_reference *parameters, vx_uint32 n)
{
    const vx_reference *results = parameters + app.input_count;
    (void)node, (void)n;
    for (int32_t i = 0; i < app.input_count; i++)
        APP_TRY(copy_tensor(parameters[i], &app.inputs[i], app.inputs[i].tensor->data,
                            VX_READ_ONLY));
    app.run();
    for (int32_t i = 0; i < app.output_count; i++)
        APP_TRY(copy_tensor(results[i], &app.outputs[i], app.outputs[i].tensor->data,
                            VX_WRITE_ONLY));
    return VX_SUCCESS;
}

static vx_status decode(const vx_reference *parameters, const npu_port *port, const scratch *room)
{
    APP_TRY(copy_tensor(parameters[1], port, room->codes.data, VX_READ_ONLY));
    npu_get_reals(&room->codes, room->values);
    return app_write_array((vx_array)parameters[2], npu_count(&room->codes), room->values);
}

static vx_status VX_CALLBACK run_decode(vx_node node, const vx_reference *parameters, vx_uint32 n)
{
    int32_t output;
    scratch room;
    (void)node, (void)n;
    APP_TRY(read_index(parameters[0], app.output_count, &output));
    const vx_status status = open_scratch(&room, &app.outputs[output]);
    return close_scratch(&room, status ? status : decode(parameters, &app.outputs[output], &room));
}

static vx_status rank(const vx_reference *parameters, const scratch *room)
{
    const int32_t count = npu_count(&room->codes);
    int32_t best[APP_BEST_CLASSES];
    APP_TRY(app_read_array((vx_array)parameters[0], count, room->values));
    return app_write_array((vx_array)parameters[1], app_rank(room->values, count, best), best);
}

static vx_status VX_CALLBACK run_rank(vx_node node, const vx_reference *parameters, vx_uint32 n)
{
    scratch room;
    (void)node, (void)n;
    const vx_status status = open_scratch(&room, &app.outputs[app.scores]);
    return close_scratch(&room, status ? status : rank(parameters, &room));
}

/* ---- Validating: OpenVX holds each output against what these describe ---- */

static vx_status describe_tensor(vx_meta_format meta, const npu_port *port)
{
    vx_size sizes[APP_TENSOR_RANK];
    const vx_enum type = app_tensor_form(port, sizes);
    const vx_size axes = APP_TENSOR_RANK;
    const vx_int8 point = 0;
    APP_TRY(vxSetMetaFormatAttribute(meta, VX_TENSOR_NUMBER_OF_DIMS, &axes, sizeof axes));
    APP_TRY(vxSetMetaFormatAttribute(meta, VX_TENSOR_DIMS, sizes, sizeof sizes));
    APP_TRY(vxSetMetaFormatAttribute(meta, VX_TENSOR_DATA_TYPE, &type, sizeof type));
    return vxSetMetaFormatAttribute(meta, VX_TENSOR_FIXED_POINT_POSITION, &point, sizeof point);
}

static vx_status describe_array(vx_meta_format meta, vx_enum type, int32_t count)
{
    const vx_size capacity = (vx_size)count;
    APP_TRY(vxSetMetaFormatAttribute(meta, VX_ARRAY_ITEMTYPE, &type, sizeof type));
    return vxSetMetaFormatAttribute(meta, VX_ARRAY_CAPACITY, &capacity, sizeof capacity);
}

static vx_status VX_CALLBACK validate_input(vx_node node, const vx_reference parameters[],
                                            vx_uint32 n, vx_meta_format metas[])
{
    int32_t input;
    (void)node, (void)n;
    APP_TRY(read_index(parameters[0], app.input_count, &input));
    return describe_tensor(metas[2], &app.inputs[input]);
}

static vx_status VX_CALLBACK validate_network(vx_node node, const vx_reference parameters[],
                                              vx_uint32 n, vx_meta_format metas[])
{
    (void)node, (void)parameters, (void)n;
    for (int32_t i = 0; i < app.output_count; i++)
        APP_TRY(describe_tensor(metas[app.input_count + i], &app.outputs[i]));
    return VX_SUCCESS;
}

static vx_status VX_CALLBACK validate_decode(vx_node node, const vx_reference parameters[],
                                             vx_uint32 n, vx_meta_format metas[])
{
    int32_t output;
    (void)node, (void)n;
    APP_TRY(read_index(parameters[0], app.output_count, &output));
    return describe_array(metas[2], VX_TYPE_FLOAT32, npu_count(app.outputs[output].tensor));
}

static vx_status VX_CALLBACK validate_rank(vx_node node, const vx_reference parameters[],
                                           vx_uint32 n, vx_meta_format metas[])
{
    (void)node, (void)parameters, (void)n;
    return describe_array(metas[1], VX_TYPE_INT32, APP_BEST_CLASSES);
}

/* ---- Registering ---- */

static const struct {
    vx_char name[VX_MAX_KERNEL_NAME];
    vx_kernel_f run;
    vx_kernel_validate_f validate;
    int32_t inputs; /* one output follows them. The network's come from `app` instead */
    vx_enum types[3];
} KERNELS[APP_KERNELS] = {
    {"app.picture", run_input, validate_input, 2, {VX_TYPE_SCALAR, VX_TYPE_IMAGE, VX_TYPE_TENSOR}},
    {"app.encode", run_input, validate_input, 2, {VX_TYPE_SCALAR, VX_TYPE_ARRAY, VX_TYPE_TENSOR}},
    {"app.network", run_network, validate_network, 0, {0}},
    {"app.decode", run_decode, validate_decode, 2, {VX_TYPE_SCALAR, VX_TYPE_TENSOR, VX_TYPE_ARRAY}},
    {"app.rank", run_rank, validate_rank, 1, {VX_TYPE_ARRAY, VX_TYPE_ARRAY}},
};

vx_status app_add_kernel(vx_context context, app_kernel which, vx_kernel *kernel)
{
    const bool is_network = which == APP_NETWORK;
    const int32_t inputs = is_network ? app.input_count : KERNELS[which].inputs;
    const int32_t count = inputs + (is_network ? app.output_count : 1);
    vx_enum id;
    *kernel = NULL;
    APP_TRY(vxAllocateUserKernelId(context, &id));
    vx_kernel added = vxAddUserKernel(context, KERNELS[which].name, id, KERNELS[which].run,
                                      (vx_uint32)count, KERNELS[which].validate, NULL, NULL);
    APP_TRY(vxGetStatus((vx_reference)added));
    *kernel = added;
    for (int32_t i = 0; i < count; i++)
        APP_TRY(vxAddParameterToKernel(added, (vx_uint32)i, i < inputs ? VX_INPUT : VX_OUTPUT,
                                       is_network ? VX_TYPE_TENSOR : KERNELS[which].types[i],
                                       VX_PARAMETER_STATE_REQUIRED));
    return vxFinalizeKernel(added);
}
