/* Runs a sample on TI's accelerator through TIDL-RT, which builds the OpenVX graph itself.
 *
 * The network is the pair of files that TI's compiler made. Tensors are handed over dense and with
 * channels first, and TIDL-RT converts them to and from its own padded codes.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <itidl_io.h>
#include <itidl_rt.h>

#include "samples.h"
#include "stages.h"

enum { AXES = 6, STEM_SIZE = 200 };

typedef struct {
    sTIDLRT_Params_t files;
    const sTIDL_IOBufDesc_t *io;
    bool takes_pixels; /* TI's compiler put the mean and the scale into the network */
    sTIDLRT_Tensor_t *inputs[TIDL_MAX_ALG_IN_BUFS], *outputs[TIDL_MAX_ALG_OUT_BUFS];
} session;

static bool open_files(session *self, const char *net_path, const char *io_path)
{
    size_t net_size, io_size;
    if (TIDLRT_setParamsDefault(&self->files) != 0) return false;
    self->files.netPtr = samples_read_file(net_path, &net_size);
    self->io = self->files.ioBufDescPtr = samples_read_file(io_path, &io_size);
    if (!self->files.netPtr || !self->io) return false;
    self->files.net_capacity = (int32_t)net_size;
    self->files.io_capacity = (int32_t)io_size;
    if (io_size == sizeof *self->io && self->io->numInputBuf == app.input_count &&
        self->io->numOutputBuf > 0 && self->io->numOutputBuf <= TIDL_MAX_ALG_OUT_BUFS &&
        self->io->numInputBuf <= TIDL_MAX_ALG_IN_BUFS)
        return true;
    fprintf(stderr, "%s: this is for another network, or from another version of TIDL\n", io_path);
    return false;
}

static sTIDLRT_Tensor_t *new_tensor(const int8_t *name, const int32_t shape[AXES], npu_type type)
{
    sTIDLRT_Tensor_t *tensor = calloc(1, sizeof *tensor);
    if (!tensor || TIDLRT_setTensorDefault(tensor) != 0) {
        free(tensor);
        return NULL;
    }
    tensor->bufferSize = 1;
    for (int axis = 0; axis < AXES; axis++) tensor->bufferSize *= shape[axis];
    snprintf((char *)tensor->name, sizeof tensor->name, "%.*s", TIDL_STRING_SIZE - 1,
             (const char *)name);
    tensor->elementType = type == NPU_UINT8 ? TIDL_UnsignedChar : TIDL_SinglePrecFloat;
    tensor->layout = TIDL_LT_NCHW;
    tensor->scale = 1.0f;
    tensor->zeroPoint = 0;
    tensor->memType = 0; /* the heap */
    tensor->ptr = calloc((size_t)tensor->bufferSize, npu_type_size(type));
    if (tensor->ptr) return tensor;
    free(tensor);
    return NULL;
}

static void fill(const session *self, int32_t input, const void *data, sTIDLRT_Tensor_t *tensor)
{
    static const float zeros[3] = {0, 0, 0}, ones[3] = {1, 1, 1};
    npu_tensor values = {tensor->ptr, NPU_FLOAT32, 1.0f, 0, 1, 1, 1, tensor->bufferSize};
    app_picture picture = app.pictures[input];
    if (!picture.channels) {
        npu_set_reals(&values, data);
        return;
    }
    picture.channels_last = false;
    if (self->takes_pixels) {
        values.type = NPU_UINT8;
        picture.has_mean_image = false;
        picture.mean = zeros;
        picture.scale = ones;
    }
    app_preprocess(&picture, data, &values);
}

/* Whether TI's input has as many values as ours, and if both have four axes, in the same order. */
static bool fits(const session *self, int32_t input, const sTIDLRT_Tensor_t *tensor)
{
    const npu_port *port = &app.inputs[input];
    const int32_t channel_axis = app.pictures[input].channels_last ? 3 : 1;
    if (tensor->bufferSize != npu_count(port->tensor)) return false;
    return port->rank != 4 || self->io->inNumChannels[input] == port->shape[channel_axis];
}

static bool prepare_input(session *self, int32_t i, const char *sample)
{
    const sTIDL_IOBufDesc_t *io = self->io;
    const int32_t shape[AXES] = {io->inNumBatches[i],  io->inDIM1[i],   io->inDIM2[i],
                                 io->inNumChannels[i], io->inHeight[i], io->inWidth[i]};
    const char *name = app.inputs[i].name;
    if (self->takes_pixels && !app.pictures[i].channels) {
        fprintf(stderr, "%s: --pixels is for inputs that take pictures\n", name);
        return false;
    }
    self->inputs[i] = new_tensor(io->inDataName[i], shape,
                                 self->takes_pixels ? NPU_UINT8 : NPU_FLOAT32);
    if (!self->inputs[i] || !fits(self, i, self->inputs[i])) {
        fprintf(stderr, "%s: TI's network has another shape for this input\n", name);
        return false;
    }
    void *data = app_read_input(sample, i);
    if (!data) return false;
    fill(self, i, data, self->inputs[i]);
    free(data);
    return true;
}

static void output_shape(const sTIDL_IOBufDesc_t *io, int32_t i, int32_t shape[AXES])
{
    const int32_t sizes[AXES] = {io->outNumBatches[i],  io->outDIM1[i],   io->outDIM2[i],
                                 io->outNumChannels[i], io->outHeight[i], io->outWidth[i]};
    memcpy(shape, sizes, sizeof sizes);
}

static bool invoke(session *self)
{
    void *handle;
    for (int32_t i = 0; i < self->io->numOutputBuf; i++) {
        int32_t shape[AXES];
        output_shape(self->io, i, shape);
        self->outputs[i] = new_tensor(self->io->outDataName[i], shape, NPU_FLOAT32);
        if (!self->outputs[i]) return false;
    }
    int32_t status = TIDLRT_create(&self->files, &handle);
    if (status == 0) {
        status = TIDLRT_invoke(handle, self->inputs, self->outputs);
        const int32_t deleted = TIDLRT_delete(handle);
        if (status == 0) status = deleted;
    }
    if (status != 0) fprintf(stderr, "TIDL-RT failed with status %ld\n", (long)status);
    return status == 0;
}

static void file_stem(const sTIDLRT_Tensor_t *tensor, char stem[STEM_SIZE])
{
    snprintf(stem, STEM_SIZE, "%.*s", STEM_SIZE - 16, (const char *)tensor->name);
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
}

/* Under its own name, with its number if an earlier output has taken that. */
static bool save(const session *self, int32_t output, const char *folder)
{
    char stem[STEM_SIZE], other[STEM_SIZE];
    int32_t shape[AXES];
    file_stem(self->outputs[output], stem);
    for (int32_t i = 0; i < output; i++) {
        file_stem(self->outputs[i], other);
        if (strcmp(stem, other) == 0) snprintf(stem + strlen(stem), 16, "-%ld", (long)output);
    }
    output_shape(self->io, output, shape);
    shape[2] *= shape[0] * shape[1];
    return samples_write(folder, stem, self->outputs[output]->ptr, 4, shape + 2);
}

static bool run(session *self, char **paths)
{
    if (!open_files(self, paths[0], paths[1])) return false;
    for (int32_t i = 0; i < app.input_count; i++)
        if (!prepare_input(self, i, paths[2])) return false;
    if (!invoke(self)) return false;
    if (app.scores >= 0 && self->io->numOutputBuf == 1) {
        const float *scores = self->outputs[0]->ptr;
        int32_t best[APP_BEST_CLASSES];
        app_print_classes(scores, best, app_rank(scores, self->outputs[0]->bufferSize, best));
    }
    for (int32_t i = 0; paths[3] && i < self->io->numOutputBuf; i++)
        if (!save(self, i, paths[3])) return false;
    return true;
}

static void release(sTIDLRT_Tensor_t **tensors, int count)
{
    for (int i = 0; i < count && tensors[i]; i++) {
        free(tensors[i]->ptr);
        free(tensors[i]);
    }
}

int main(int argc, char **argv)
{
    session self;
    memset(&self, 0, sizeof self);
    self.takes_pixels = argc > 1 && strcmp(argv[1], "--pixels") == 0;
    const int first = 1 + self.takes_pixels;
    if (argc - first < 3 || argc - first > 4) {
        fprintf(stderr, "usage: %s [--pixels] NET.bin IO.bin SAMPLE_FOLDER [FOLDER]\n", argv[0]);
        return 2;
    }
    const bool ok = run(&self, argv + first);
    release(self.inputs, TIDL_MAX_ALG_IN_BUFS);
    release(self.outputs, TIDL_MAX_ALG_OUT_BUFS);
    free(self.files.netPtr);
    free(self.files.ioBufDescPtr);
    return ok ? 0 : 1;
}
