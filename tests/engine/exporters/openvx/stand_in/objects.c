/* Handles, and the objects that hold data. */
#include "objects.h"

#include <stdio.h>

object objects[MOST_OBJECTS], *running;
int object_count;
static object failure = {.type = VX_TYPE_ERROR};

void require(bool condition, const char *fault)
{
    if (condition) return;
    fprintf(stderr, "stand-in: %s\n", fault);
    _Exit(70);
}

/* STAND_IN_OBJECTS limits how many there can be, to try an application's way out of an error. */
object *create(vx_enum type)
{
    const char *limit = getenv("STAND_IN_OBJECTS");
    if (object_count >= (limit ? atoi(limit) : MOST_OBJECTS)) return &failure;
    objects[object_count].type = type;
    objects[object_count].is_held = true;
    return &objects[object_count++];
}

static bool is_parameter(const object *data, vx_enum direction)
{
    for (vx_uint32 i = 0; running && i < running->kernel->count; i++)
        if (running->parameters[i] == data && running->kernel->directions[i] == direction)
            return true;
    return false;
}

object *known(const void *handle, vx_enum type)
{
    object *found = (object *)handle;
    require(found && found != &failure, "a failed object is used");
    require(found->type == type, "an object has the wrong type");
    require(found->is_held || is_parameter(found, VX_INPUT) || is_parameter(found, VX_OUTPUT),
            "a released object is used");
    return found;
}

vx_status release(void *handle, vx_enum type)
{
    known(handle, type)->is_held = false;
    return VX_SUCCESS;
}

vx_status vxGetStatus(vx_reference reference)
{
    return reference && reference != &failure ? VX_SUCCESS : VX_ERROR_NO_MEMORY;
}

#define RELEASE(function, handle_type, type)         \
    vx_status function(handle_type *handle)          \
    {                                                \
        require(*handle != NULL, "NULL is released"); \
        release(*handle, type);                      \
        *handle = NULL;                              \
        return VX_SUCCESS;                           \
    }
RELEASE(vxReleaseReference, vx_reference, (*handle)->type)
RELEASE(vxReleaseGraph, vx_graph, VX_TYPE_GRAPH)
RELEASE(vxReleaseNode, vx_node, VX_TYPE_NODE)
RELEASE(vxReleaseScalar, vx_scalar, VX_TYPE_SCALAR)

vx_context vxCreateContext(void)
{
    return (vx_context)create(VX_TYPE_CONTEXT);
}

static void require_all_released(void)
{
    for (int i = 0; i < object_count; i++) require(!objects[i].is_held, "an object is not released");
}

vx_status vxReleaseContext(vx_context *context)
{
    release(*context, VX_TYPE_CONTEXT);
    *context = NULL;
    require_all_released();
    for (int i = 0; i < object_count; i++) free(objects[i].bytes);
    return VX_SUCCESS;
}

__attribute__((destructor)) static void at_exit(void)
{
    require_all_released();
}

static size_t item_size(vx_enum item)
{
    return item == VX_DF_IMAGE_RGB ? 3 : item == VX_TYPE_INT32 || item == VX_TYPE_FLOAT32 ? 4 : 1;
}

static object *new_data(vx_enum type, vx_enum item, vx_size rank, const vx_size *sizes)
{
    object *data = create(type);
    size_t size = item_size(item);
    require(rank >= 1 && rank <= MOST_AXES, "too many axes");
    if (data == &failure) return data;
    data->form.item = item;
    data->form.rank = rank;
    for (vx_size axis = 0; axis < rank; axis++) size *= data->form.sizes[axis] = sizes[axis];
    data->bytes = malloc(size);
    return data;
}

static object *accessed(const void *handle, vx_enum type, vx_enum usage)
{
    object *data = known(handle, type);
    require(usage == VX_READ_ONLY || usage == VX_WRITE_ONLY, "unknown usage");
    require(running || !data->graph, "a virtual tensor is accessed from outside");
    require(!running || is_parameter(data, usage == VX_READ_ONLY ? VX_INPUT : VX_OUTPUT),
            "a node accesses what is not its parameter in that direction");
    return data;
}

/* The first `ends` items along each axis, to or from memory with these strides. */
static vx_status copy(object *data, const vx_size *ends, const vx_size *strides, void *memory,
                      vx_enum usage, vx_enum memory_type)
{
    const size_t size = item_size(data->form.item);
    size_t count = 1;
    require(memory_type == VX_MEMORY_TYPE_HOST, "unknown memory type");
    require(strides[0] == size, "the first stride is not the size of an item");
    for (vx_size axis = 0; axis < data->form.rank; axis++) {
        require(ends[axis] == data->form.sizes[axis] || data->type == VX_TYPE_ARRAY,
                "a patch is not the whole object");
        count *= ends[axis];
    }
    require(usage == VX_WRITE_ONLY || count <= data->written, "data is read before it is written");
    for (size_t i = 0; i < count; i++) {
        unsigned char *place = memory, *own = data->bytes + i * size;
        for (size_t axis = 0, rest = i; axis < data->form.rank; rest /= ends[axis++])
            place += rest % ends[axis] * strides[axis];
        usage == VX_READ_ONLY ? memcpy(place, own, size) : memcpy(own, place, size);
    }
    if (usage == VX_WRITE_ONLY) data->written = count;
    return VX_SUCCESS;
}

vx_scalar vxCreateScalar(vx_context context, vx_enum type, const void *value)
{
    known(context, VX_TYPE_CONTEXT);
    object *scalar = new_data(VX_TYPE_SCALAR, type, 1, (vx_size[]){1});
    if (scalar != &failure) memcpy(scalar->bytes, value, item_size(type));
    scalar->written = 1;
    return (vx_scalar)scalar;
}

vx_status vxCopyScalar(vx_scalar handle, void *memory, vx_enum usage, vx_enum memory_type)
{
    object *scalar = accessed(handle, VX_TYPE_SCALAR, usage);
    const vx_size stride = item_size(scalar->form.item);
    return copy(scalar, scalar->form.sizes, &stride, memory, usage, memory_type);
}

vx_image vxCreateImage(vx_context context, vx_uint32 width, vx_uint32 height, vx_df_image format)
{
    known(context, VX_TYPE_CONTEXT);
    require(format == VX_DF_IMAGE_U8 || format == VX_DF_IMAGE_RGB, "unknown image format");
    return (vx_image)new_data(VX_TYPE_IMAGE, (vx_enum)format, 2, (vx_size[]){width, height});
}

vx_status vxCopyImagePatch(vx_image image, const vx_rectangle_t *patch, vx_uint32 plane,
                           const vx_imagepatch_addressing_t *layout, void *memory, vx_enum usage,
                           vx_enum memory_type)
{
    const vx_size ends[] = {patch->end_x, patch->end_y};
    const vx_size strides[] = {(vx_size)layout->stride_x, (vx_size)layout->stride_y};
    require(!plane && !patch->start_x && !patch->start_y && layout->dim_x == ends[0] &&
                layout->dim_y == ends[1], "a patch is not the whole object");
    return copy(accessed(image, VX_TYPE_IMAGE, usage), ends, strides, memory, usage, memory_type);
}

vx_array vxCreateArray(vx_context context, vx_enum item, vx_size capacity)
{
    known(context, VX_TYPE_CONTEXT);
    return (vx_array)new_data(VX_TYPE_ARRAY, item, 1, &capacity);
}

vx_status vxQueryArray(vx_array array, vx_enum attribute, void *value, vx_size size)
{
    require(attribute == VX_ARRAY_NUMITEMS && size == sizeof(vx_size), "a wrong attribute");
    memcpy(value, &known(array, VX_TYPE_ARRAY)->written, size);
    return VX_SUCCESS;
}

vx_status vxTruncateArray(vx_array handle, vx_size count)
{
    object *array = accessed(handle, VX_TYPE_ARRAY, VX_WRITE_ONLY);
    require(count <= array->written, "an array is truncated to more than it holds");
    array->written = count;
    return VX_SUCCESS;
}

vx_status vxAddArrayItems(vx_array handle, vx_size count, const void *items, vx_size stride)
{
    object *array = accessed(handle, VX_TYPE_ARRAY, VX_WRITE_ONLY);
    require(array->written + count <= array->form.sizes[0], "an array overflows");
    require(stride == item_size(array->form.item), "the stride is not the size of an item");
    memcpy(array->bytes + array->written * stride, items, count * stride);
    array->written += count;
    return VX_SUCCESS;
}

vx_status vxCopyArrayRange(vx_array array, vx_size start, vx_size end, vx_size stride, void *memory,
                           vx_enum usage, vx_enum memory_type)
{
    require(start == 0 && end > 0 && usage == VX_READ_ONLY, "a wrong range");
    return copy(accessed(array, VX_TYPE_ARRAY, usage), &end, &stride, memory, usage, memory_type);
}

vx_tensor vxCreateVirtualTensor(vx_graph graph, vx_size rank, const vx_size *sizes, vx_enum item,
                                vx_int8 point)
{
    require((item == VX_TYPE_INT8 || item == VX_TYPE_UINT8) && point == 0,
            "not every OpenVX has this type of tensor");
    object *tensor = new_data(VX_TYPE_TENSOR, item, rank, sizes);
    tensor->graph = known(graph, VX_TYPE_GRAPH);
    return (vx_tensor)tensor;
}

vx_status vxCopyTensorPatch(vx_tensor handle, vx_size rank, const vx_size *start,
                            const vx_size *end, const vx_size *strides, void *memory, vx_enum usage,
                            vx_enum memory_type)
{
    object *tensor = accessed(handle, VX_TYPE_TENSOR, usage);
    require(rank == tensor->form.rank, "a patch has another rank");
    for (vx_size axis = 0; axis < rank; axis++)
        require(start[axis] == 0, "a patch is not the whole object");
    return copy(tensor, end, strides, memory, usage, memory_type);
}
