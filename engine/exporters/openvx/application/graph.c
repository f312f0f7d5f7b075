#include "graph.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

struct app_graph {
    vx_context context;
    vx_graph graph;
    vx_kernel kernels[APP_KERNELS];
    vx_reference classes;
    /* For each input and then each output: what the application sees, and the network's tensor. */
    vx_reference *ends, *tensors;
};

/* Keeps a new object for release, unless it stands for an error. */
static vx_status keep(vx_reference *place, vx_reference object)
{
    APP_TRY(vxGetStatus(object));
    *place = object;
    return VX_SUCCESS;
}

static vx_status add_node(app_graph *self, app_kernel kernel, const vx_reference *parameters,
                          int32_t count)
{
    vx_node node = vxCreateGenericNode(self->graph, self->kernels[kernel]);
    vx_status status = VX_SUCCESS;
    APP_TRY(vxGetStatus((vx_reference)node));
    for (int32_t i = 0; i < count && status == VX_SUCCESS; i++)
        status = vxSetParameterByIndex(node, (vx_uint32)i, parameters[i]);
    vxReleaseNode(&node); /* the graph holds on to it */
    return status;
}

static vx_status add_conversion(app_graph *self, app_kernel kernel, vx_int32 index,
                                vx_reference from, vx_reference to)
{
    vx_scalar scalar = vxCreateScalar(self->context, VX_TYPE_INT32, &index);
    APP_TRY(vxGetStatus((vx_reference)scalar));
    const vx_reference parameters[] = {(vx_reference)scalar, from, to};
    const vx_status status = add_node(self, kernel, parameters, 3);
    vxReleaseScalar(&scalar);
    return status;
}

static vx_reference new_tensor(app_graph *self, const npu_port *port)
{
    vx_size dimensions[APP_TENSOR_RANK];
    const vx_enum type = app_tensor_form(port, dimensions);
    return (vx_reference)vxCreateVirtualTensor(self->graph, APP_TENSOR_RANK, dimensions, type, 0);
}

static vx_reference new_array(app_graph *self, vx_enum type, int32_t count)
{
    return (vx_reference)vxCreateArray(self->context, type, (vx_size)count);
}

static vx_reference new_image(app_graph *self, const app_picture *picture)
{
    return (vx_reference)vxCreateImage(self->context, (vx_uint32)picture->width,
                                       (vx_uint32)picture->height, app_image_format(picture));
}

static vx_status add_input(app_graph *self, int32_t input)
{
    const npu_port *port = &app.inputs[input];
    const app_picture *picture = &app.pictures[input];
    vx_reference *end = &self->ends[input], *tensor = &self->tensors[input];
    if (picture->channels)
        APP_TRY(keep(end, new_image(self, picture)));
    else
        APP_TRY(keep(end, new_array(self, VX_TYPE_FLOAT32, npu_count(port->tensor))));
    APP_TRY(keep(tensor, new_tensor(self, port)));
    const app_kernel kernel = picture->channels ? APP_PREPROCESS : APP_ENCODE;
    return add_conversion(self, kernel, input, *end, *tensor);
}

static vx_status add_output(app_graph *self, int32_t output)
{
    const npu_port *port = &app.outputs[output];
    vx_reference *end = &self->ends[app.input_count + output];
    vx_reference *tensor = &self->tensors[app.input_count + output];
    APP_TRY(keep(end, new_array(self, VX_TYPE_FLOAT32, npu_count(port->tensor))));
    APP_TRY(keep(tensor, new_tensor(self, port)));
    APP_TRY(add_conversion(self, APP_DECODE, output, *tensor, *end));
    if (output != app.scores) return VX_SUCCESS;
    APP_TRY(keep(&self->classes, new_array(self, VX_TYPE_INT32, APP_BEST_CLASSES)));
    return add_node(self, APP_RANK, (const vx_reference[]){*end, self->classes}, 2);
}

static vx_status build(app_graph *self)
{
    const int32_t ports = app.input_count + app.output_count;
    self->ends = calloc((size_t)ports, sizeof *self->ends);
    self->tensors = calloc((size_t)ports, sizeof *self->tensors);
    if (!self->ends || !self->tensors) return VX_ERROR_NO_MEMORY;
    for (int kernel = 0; kernel < APP_KERNELS; kernel++)
        APP_TRY(app_add_kernel(self->context, (app_kernel)kernel, &self->kernels[kernel]));
    vx_graph graph = vxCreateGraph(self->context);
    APP_TRY(vxGetStatus((vx_reference)graph));
    self->graph = graph;
    for (int32_t i = 0; i < app.input_count; i++) APP_TRY(add_input(self, i));
    for (int32_t i = 0; i < app.output_count; i++) APP_TRY(add_output(self, i));
    APP_TRY(add_node(self, APP_NETWORK, self->tensors, ports));
    return vxVerifyGraph(graph);
}

app_graph *app_graph_create(vx_context context)
{
    app_graph *self = calloc(1, sizeof *self);
    if (self) self->context = context;
    const vx_status status = self ? build(self) : VX_ERROR_NO_MEMORY;
    if (status == VX_SUCCESS) return self;
    fprintf(stderr, "The graph cannot be built: OpenVX status %d\n", (int)status);
    app_graph_release(self);
    return NULL;
}

void app_graph_release(app_graph *self)
{
    const int32_t ports = app.input_count + app.output_count;
    if (!self) return;
    for (int32_t i = 0; self->ends && self->tensors && i < ports; i++) {
        if (self->ends[i]) vxReleaseReference(&self->ends[i]);
        if (self->tensors[i]) vxReleaseReference(&self->tensors[i]);
    }
    if (self->classes) vxReleaseReference(&self->classes);
    if (self->graph) vxReleaseGraph(&self->graph);
    /* A kernel can go only after the last node that uses it. */
    for (int kernel = 0; kernel < APP_KERNELS; kernel++)
        if (self->kernels[kernel]) vxRemoveKernel(self->kernels[kernel]);
    free(self->ends);
    free(self->tensors);
    free(self);
}

vx_status app_graph_feed(app_graph *self, int32_t input, void *data)
{
    const app_picture *picture = &app.pictures[input];
    if (picture->channels)
        return app_copy_image((vx_image)self->ends[input], picture, data, VX_WRITE_ONLY);
    return app_write_array((vx_array)self->ends[input], npu_count(app.inputs[input].tensor), data);
}

vx_status app_graph_process(app_graph *self)
{
    return vxProcessGraph(self->graph);
}

vx_status app_graph_read(app_graph *self, int32_t output, float *values)
{
    const vx_array array = (vx_array)self->ends[app.input_count + output];
    return app_read_array(array, npu_count(app.outputs[output].tensor), values);
}

vx_status app_graph_read_classes(app_graph *self, int32_t best[APP_BEST_CLASSES], int32_t *count)
{
    vx_size items;
    APP_TRY(vxQueryArray((vx_array)self->classes, VX_ARRAY_NUMITEMS, &items, sizeof items));
    *count = (int32_t)items;
    return app_read_array((vx_array)self->classes, *count, best);
}
