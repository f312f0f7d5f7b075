/* Kernels, nodes and graphs. Each node's name is printed as it runs. */
#include <stdio.h>

#include "objects.h"

#define EACH(name) for (object *name = objects; name < objects + object_count; name++)
#define EACH_NODE(name, of) EACH(name) if (name->type == VX_TYPE_NODE && name->graph == (of))
#define EACH_PARAMETER(i, node) for (vx_uint32 i = 0; i < (node)->kernel->count; i++)

vx_status vxAllocateUserKernelId(vx_context context, vx_enum *id)
{
    *id = ++known(context, VX_TYPE_CONTEXT)->id;
    return VX_SUCCESS;
}

vx_kernel vxAddUserKernel(vx_context context, const vx_char name[VX_MAX_KERNEL_NAME], vx_enum id,
                          vx_kernel_f run, vx_uint32 count, vx_kernel_validate_f validate,
                          vx_kernel_f initialize, vx_kernel_f deinitialize)
{
    require(id >= 1 && id <= known(context, VX_TYPE_CONTEXT)->id, "a kernel's id is not allocated");
    require(run && validate && !initialize && !deinitialize, "a kernel has the wrong callbacks");
    require(count >= 1 && count <= MOST_PARAMETERS, "a kernel has too many parameters");
    EACH(other) if (other->type == VX_TYPE_KERNEL && other->is_held)
        require(other->id != id && strcmp(other->name, name) != 0, "a kernel is added twice");
    object *kernel = create(VX_TYPE_KERNEL);
    kernel->name = name;
    kernel->id = id;
    kernel->run = run;
    kernel->validate = validate;
    kernel->count = count;
    return (vx_kernel)kernel;
}

vx_status vxAddParameterToKernel(vx_kernel handle, vx_uint32 index, vx_enum direction, vx_enum type,
                                 vx_enum state)
{
    object *kernel = known(handle, VX_TYPE_KERNEL);
    require(!kernel->is_ready && index < kernel->count && state == VX_PARAMETER_STATE_REQUIRED &&
                (direction == VX_INPUT || direction == VX_OUTPUT), "a parameter is declared wrongly");
    kernel->directions[index] = direction;
    kernel->types[index] = type;
    return VX_SUCCESS;
}

vx_status vxFinalizeKernel(vx_kernel handle)
{
    object *kernel = known(handle, VX_TYPE_KERNEL);
    for (vx_uint32 i = 0; i < kernel->count; i++)
        require(kernel->types[i] >= VX_TYPE_SCALAR, "a parameter is not declared");
    kernel->is_ready = true;
    return VX_SUCCESS;
}

vx_status vxRemoveKernel(vx_kernel kernel)
{
    EACH(node) if (node->kernel == (object *)kernel)
        require(!node->is_held && !node->graph->is_held, "a kernel is removed while in use");
    return release(kernel, VX_TYPE_KERNEL);
}

vx_graph vxCreateGraph(vx_context context)
{
    known(context, VX_TYPE_CONTEXT);
    return (vx_graph)create(VX_TYPE_GRAPH);
}

vx_node vxCreateGenericNode(vx_graph graph, vx_kernel kernel)
{
    require(known(kernel, VX_TYPE_KERNEL)->is_ready, "a kernel is not finalized");
    object *node = create(VX_TYPE_NODE);
    node->kernel = (object *)kernel;
    node->graph = known(graph, VX_TYPE_GRAPH);
    node->graph->is_ready = false;
    return (vx_node)node;
}

vx_status vxSetParameterByIndex(vx_node handle, vx_uint32 index, vx_reference value)
{
    object *node = known(handle, VX_TYPE_NODE);
    require(index < node->kernel->count, "a node has no such parameter");
    node->parameters[index] = known(value, node->kernel->types[index]);
    require(!value->graph || value->graph == node->graph, "a virtual tensor is of another graph");
    return VX_SUCCESS;
}

vx_status vxSetMetaFormatAttribute(vx_meta_format form, vx_enum attribute, const void *value,
                                   vx_size size)
{
    void *field = form->sizes;
    vx_size wanted = sizeof(vx_size);
    require(form != NULL, "an input is described");
    switch (attribute) {
    case VX_ARRAY_CAPACITY: form->rank = 1; break;
    case VX_TENSOR_DIMS: wanted *= form->rank; break;
    case VX_TENSOR_NUMBER_OF_DIMS: field = &form->rank; break;
    case VX_ARRAY_ITEMTYPE:
    case VX_TENSOR_DATA_TYPE: field = &form->item, wanted = sizeof form->item; break;
    case VX_TENSOR_FIXED_POINT_POSITION: field = &form->point, wanted = sizeof form->point; break;
    default: wanted = 0;
    }
    require(size == wanted, "a wrong attribute");
    memcpy(field, value, size);
    return VX_SUCCESS;
}

static object *writer_of(const object *graph, const object *data)
{
    object *writer = NULL;
    EACH_NODE(node, graph) EACH_PARAMETER(i, node)
        if (node->parameters[i] == data && node->kernel->directions[i] == VX_OUTPUT) {
            require(!writer, "two nodes write one object");
            writer = node;
        }
    return writer;
}

static vx_status validate(object *node)
{
    struct form forms[MOST_PARAMETERS];
    vx_meta_format metas[MOST_PARAMETERS];
    memset(forms, 0, sizeof forms);
    EACH_PARAMETER(i, node) {
        const object *data = node->parameters[i];
        require(data != NULL, "a parameter is not set");
        require(writer_of(node->graph, data) || !data->graph, "nothing writes a virtual tensor");
        metas[i] = node->kernel->directions[i] == VX_OUTPUT ? &forms[i] : NULL;
    }
    running = node;
    const vx_status status =
        node->kernel->validate((vx_node)node, node->parameters, node->kernel->count, metas);
    running = NULL;
    EACH_PARAMETER(i, node) {
        const struct form *own = &node->parameters[i]->form, *meta = metas[i];
        require(status || !meta ||
                    (own->item == meta->item && own->rank == meta->rank && !meta->point &&
                     memcmp(own->sizes, meta->sizes, sizeof own->sizes) == 0),
                "an output is not as its validator describes it");
    }
    return status;
}

vx_status vxVerifyGraph(vx_graph handle)
{
    object *graph = known(handle, VX_TYPE_GRAPH);
    vx_status status = VX_SUCCESS;
    EACH_NODE(node, graph) if (!status) status = validate(node);
    graph->is_ready = !status;
    return status;
}

/* After the nodes that write its inputs. */
static vx_status run(object *node, int depth)
{
    require(depth < MOST_OBJECTS, "the graph has a cycle");
    if (node->has_run) return VX_SUCCESS;
    EACH_PARAMETER(i, node) {
        object *writer = writer_of(node->graph, node->parameters[i]);
        const bool waits = writer && node->kernel->directions[i] == VX_INPUT;
        const vx_status status = waits ? run(writer, depth + 1) : VX_SUCCESS;
        if (status) return status;
    }
    printf("node %s\n", node->kernel->name);
    node->has_run = true;
    running = node;
    const vx_status status = node->kernel->run((vx_node)node, node->parameters, node->kernel->count);
    running = NULL;
    EACH_PARAMETER(i, node) require(status || node->parameters[i]->written, "an output is not written");
    return status;
}

vx_status vxProcessGraph(vx_graph handle)
{
    object *graph = known(handle, VX_TYPE_GRAPH);
    vx_status status = VX_SUCCESS;
    require(graph->is_ready, "the graph is not verified");
    EACH(each) if (each->graph == graph) each->has_run = false, each->written = 0;
    EACH_NODE(node, graph) if (!status) status = run(node, 0);
    return status;
}
