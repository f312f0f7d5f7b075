/* A stand-in for TIDL-RT that runs the exported C network. Its net file is the word "values", or
 * "pixels" for a network that applies the mean and the scale itself. */
#include "itidl_rt.h"
#include "objects.h"
#include "stages.h"

static sTIDLRT_Params_t files;

int32_t TIDLRT_setParamsDefault(sTIDLRT_Params_t *params)
{
    *params = (sTIDLRT_Params_t){.has_defaults = 1};
    return 0;
}

int32_t TIDLRT_setTensorDefault(sTIDLRT_Tensor_t *tensor)
{
    *tensor = (sTIDLRT_Tensor_t){.scale = 1, .has_defaults = 1};
    return 0;
}

static bool net_is(const char *word)
{
    return (size_t)files.net_capacity == strlen(word) && !memcmp(files.netPtr, word, strlen(word));
}

int32_t TIDLRT_create(sTIDLRT_Params_t *params, void **handle)
{
    files = *params;
    require(files.has_defaults, "the parameters lack their defaults");
    require(files.ioBufDescPtr && files.io_capacity == sizeof(sTIDL_IOBufDesc_t), "no IO file");
    if (!net_is("values") && !net_is("pixels")) return -1;
    *handle = create(VX_TYPE_GRAPH);
    return 0;
}

static void check(const sTIDLRT_Tensor_t *tensor, const npu_port *port, int32_t type)
{
    require(tensor->has_defaults, "a tensor lacks its defaults");
    require(!strcmp((const char *)tensor->name, port->name), "a tensor has the wrong name");
    require(tensor->bufferSize == npu_count(port->tensor), "a tensor has the wrong size");
    require(tensor->elementType == type, "a tensor has the wrong type");
    require(tensor->layout == TIDL_LT_NCHW && tensor->memType == 0, "a tensor lies wrongly");
    require(tensor->scale == 1 && tensor->zeroPoint == 0, "a tensor is scaled");
}

static void set_pixels(const npu_tensor *input, const app_picture *picture, const uint8_t *planes)
{
    for (int32_t i = 0; i < npu_count(input); i++) {
        const int32_t channel = i / (input->height * input->width);
        npu_set_real(input, i, (planes[i] - picture->mean[channel]) * picture->scale[channel]);
    }
}

int32_t TIDLRT_invoke(void *handle, sTIDLRT_Tensor_t *inputs[], sTIDLRT_Tensor_t *outputs[])
{
    known(handle, VX_TYPE_GRAPH);
    for (int32_t i = 0; i < app.input_count; i++) {
        const npu_port *port = &app.inputs[i];
        check(inputs[i], port, net_is("pixels") ? TIDL_UnsignedChar : TIDL_SinglePrecFloat);
        if (net_is("pixels"))
            set_pixels(port->tensor, &app.pictures[i], inputs[i]->ptr);
        else
            npu_set_reals(port->tensor, inputs[i]->ptr);
    }
    app.run();
    for (int32_t i = 0; i < app.output_count; i++) {
        check(outputs[i], &app.outputs[i], TIDL_SinglePrecFloat);
        npu_get_reals(app.outputs[i].tensor, outputs[i]->ptr);
    }
    return 0;
}

int32_t TIDLRT_delete(void *handle)
{
    return release(handle, VX_TYPE_GRAPH);
}
