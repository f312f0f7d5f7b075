#include "npu_runtime.h"

#include "npu_numbers.h"

/* ---- Real values ---- */

size_t npu_type_size(npu_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 8, 4};
    return sizes[type];
}

int32_t npu_count(const npu_tensor *tensor)
{
    return tensor->batch * tensor->channels * tensor->height * tensor->width;
}

float npu_get_real(const npu_tensor *tensor, int32_t index)
{
    float value;
    if (tensor->type != NPU_FLOAT32) return (float)value_at(tensor, index) * tensor->scale;
    memcpy(&value, (const char *)tensor->data + (size_t)index * sizeof value, sizeof value);
    return value;
}

void npu_set_real(const npu_tensor *tensor, int32_t index, float value)
{
    static const int32_t lowest[] = {INT8_MIN, 0, INT16_MIN, 0, INT32_MIN, INT32_MIN};
    static const int32_t highest[] = {INT8_MAX,   UINT8_MAX, INT16_MAX,
                                      UINT16_MAX, INT32_MAX, INT32_MAX};
    const float past_all_codes = 4e9f;
    if (tensor->type == NPU_FLOAT32) {
        memcpy((char *)tensor->data + (size_t)index * sizeof value, &value, sizeof value);
        return;
    }
    float steps = value == value ? value / tensor->scale : 0; /* NaN becomes zero */
    if (steps > past_all_codes) steps = past_all_codes;
    if (steps < -past_all_codes) steps = -past_all_codes;
    const int64_t code = round_half_away((double)steps) + tensor->zero_point;
    store(tensor, index, clamp(code, lowest[tensor->type], highest[tensor->type]));
}

void npu_get_reals(const npu_tensor *tensor, float *values)
{
    for (int32_t i = 0, n = npu_count(tensor); i < n; i++) values[i] = npu_get_real(tensor, i);
}

void npu_set_reals(const npu_tensor *tensor, const float *values)
{
    for (int32_t i = 0, n = npu_count(tensor); i < n; i++) npu_set_real(tensor, i, values[i]);
}

void npu_convert(const npu_tensor *input, const npu_tensor *output)
{
    for (int32_t i = 0, n = npu_count(input); i < n; i++)
        npu_set_real(output, i, npu_get_real(input, i));
}

void npu_fill(const npu_tensor *output, float value)
{
    for (int32_t i = 0, n = npu_count(output); i < n; i++) npu_set_real(output, i, value);
}

/* ---- Sliding windows ---- */

/* Where a cell of the kernel lies in the input, along one axis, for one place of the output. */
static int32_t reach(const npu_window *window, int axis, int32_t place, int32_t cell)
{
    return place * window->stride[axis] + cell * window->dilation[axis] - window->pad[axis];
}

/* The same through a convolution's spread. It is -1 on padding and between elements. */
static int32_t spread_reach(const npu_convolution_layer *layer, int axis, int32_t place,
                            int32_t cell)
{
    const int32_t at = reach(&layer->window, axis, place, cell), spread = layer->spread[axis];
    const int32_t size = axis ? layer->input->width : layer->input->height;
    return at >= 0 && at % spread == 0 && at / spread < size ? at / spread : -1;
}

/* Lays out what the filters of one group see at one place, in the order of their weights. */
static void fill_patch(const npu_convolution_layer *layer, int32_t group, int32_t y, int32_t x)
{
    const npu_tensor input = *layer->input;
    const int32_t *kernel = layer->window.kernel, cells = kernel[0] * kernel[1];
    const int32_t planes = input.channels / layer->groups, area = input.height * input.width;
    for (int32_t ky = 0; ky < kernel[0]; ky++) {
        const int32_t row = spread_reach(layer, 0, y, ky);
        for (int32_t kx = 0; kx < kernel[1]; kx++) {
            const int32_t column = spread_reach(layer, 1, x, kx);
            const int32_t first = group * planes * area + row * input.width + column;
            for (int32_t plane = 0; plane < planes; plane++) {
                const int64_t code = row < 0 || column < 0 ? input.zero_point
                                                           : code_at(&input, first + plane * area);
                layer->patch[plane * cells + ky * kernel[1] + kx] = (int16_t)(code - layer->centre);
            }
        }
    }
}

/* Nearly all the time goes here, so this is the place for a processor's own instructions. */
static int64_t dot_int8(const int16_t *patch, const int8_t *weights, int32_t terms)
{
    enum { BLOCK = 256 }; /* so many products always fit 32 bits */
    int64_t sum = 0;
    for (int32_t start = 0; start < terms; start += BLOCK) {
        const int32_t end = terms - start < BLOCK ? terms : start + BLOCK;
        int32_t part = 0;
        for (int32_t i = start; i < end; i++) part += (int32_t)patch[i] * weights[i];
        sum += part;
    }
    return sum;
}

static int64_t dot_int16(const int16_t *patch, const int16_t *weights, int32_t terms)
{
    int64_t sum = 0;
    for (int32_t i = 0; i < terms; i++) sum += (int32_t)patch[i] * weights[i];
    return sum;
}

static int64_t filter_sum(const npu_convolution_layer *layer, int32_t filter, int32_t terms)
{
    const int64_t bias = entry(&layer->bias, filter);
    const void *weights = layer->weights.data;
    if (layer->weights.type == NPU_INT8)
        return bias + dot_int8(layer->patch, (const int8_t *)weights + filter * terms, terms);
    return bias + dot_int16(layer->patch, (const int16_t *)weights + filter * terms, terms);
}

void npu_convolution(const npu_convolution_layer *layer)
{
    const npu_tensor *output = layer->output;
    const int32_t filters = output->channels / layer->groups;
    const int32_t terms = layer->weights.count / output->channels;
    const int32_t area = output->height * output->width;
    /* Groups are counted on through the batch, as their planes are. */
    for (int32_t group = 0; group < output->batch * layer->groups; group++) {
        const int32_t first_filter = group % layer->groups * filters;
        for (int32_t place = 0; place < area; place++) {
            fill_patch(layer, group, place / output->width, place % output->width);
            for (int32_t i = 0; i < filters; i++) {
                const int64_t sum = filter_sum(layer, first_filter + i, terms);
                put(&layer->finish, output, (group * filters + i) * area + place, sum);
            }
        }
    }
}

static int64_t pooled(const npu_pool_layer *layer, int32_t plane, int32_t y, int32_t x)
{
    const npu_tensor *input = layer->input;
    const int32_t height = input->height, width = input->width, *counted = layer->counted;
    const bool averages = layer->operation == NPU_AVERAGE;
    const int64_t past_all_codes = INT64_C(1) << 17;
    int64_t result = averages ? 0 : layer->operation == NPU_MAX ? -past_all_codes : past_all_codes;
    int64_t cells = 0;
    for (int32_t ky = 0; ky < layer->window.kernel[0]; ky++) {
        for (int32_t kx = 0; kx < layer->window.kernel[1]; kx++) {
            const int32_t row = reach(&layer->window, 0, y, ky);
            const int32_t column = reach(&layer->window, 1, x, kx);
            if (row >= 0 && row < height && column >= 0 && column < width) {
                const int64_t value = value_at(input, (plane * height + row) * width + column);
                result = operate(layer->operation, result, value);
            } else if (averages) {
                result += layer->finish.pad_value;
            }
            cells += row >= -counted[0] && row < height + counted[2] &&
                     column >= -counted[1] && column < width + counted[3];
        }
    }
    if (!averages || layer->finish.method == NPU_PDP || cells == 0) return result;
    /* The stored codes are averaged, so it is their sign that settles a tie. */
    const int64_t stored = result + input->zero_point * cells;
    return (stored + (stored < 0 ? -cells : cells) / 2) / cells - input->zero_point;
}

void npu_pool(const npu_pool_layer *layer)
{
    const npu_tensor *output = layer->output;
    int32_t index = 0;
    for (int32_t plane = 0; plane < output->batch * output->channels; plane++)
        for (int32_t y = 0; y < output->height; y++)
            for (int32_t x = 0; x < output->width; x++)
                put(&layer->finish, output, index++, pooled(layer, plane, y, x));
}

void npu_mean(const npu_simple_layer *layer)
{
    const npu_tensor *input = layer->input;
    const int32_t area = input->height * input->width;
    for (int32_t plane = 0; plane < input->batch * input->channels; plane++) {
        int64_t sum = 0;
        for (int32_t i = 0; i < area; i++) sum += value_at(input, plane * area + i);
        put(&layer->finish, layer->output, plane, sum);
    }
}

static int64_t blended(const npu_blend *columns, const npu_tensor *input, int64_t row, int32_t x)
{
    const int32_t near_index = (int32_t)(row * input->width + entry(&columns->near_place, x));
    const int32_t far_index = (int32_t)(row * input->width + entry(&columns->far_place, x));
    return value_at(input, near_index) * entry(&columns->near_weight, x) +
           value_at(input, far_index) * entry(&columns->far_weight, x);
}

void npu_resize(const npu_resize_layer *layer)
{
    const npu_blend *rows = &layer->rows, *columns = &layer->columns;
    npu_tensor input = *layer->input, output = *layer->output;
    int32_t index = 0;
    if (layer->ignores_zero_point) input.zero_point = output.zero_point = 0;
    for (int32_t plane = 0; plane < output.batch * output.channels; plane++) {
        for (int32_t y = 0; y < output.height; y++) {
            const int64_t upper = plane * input.height + entry(&rows->near_place, y);
            const int64_t lower = plane * input.height + entry(&rows->far_place, y);
            for (int32_t x = 0; x < output.width; x++)
                put(&layer->finish, &output, index++,
                    blended(columns, &input, upper, x) * entry(&rows->near_weight, y) +
                        blended(columns, &input, lower, x) * entry(&rows->far_weight, y));
        }
    }
}

/* ---- Element by element. These may write over an input ---- */

/* How many places the first `rank` axes of a walk have. */
static int32_t places(const npu_walk *walk, int32_t rank)
{
    int32_t count = 1;
    for (int32_t axis = 0; axis < rank; axis++) count *= walk->axes[axis].size;
    return count;
}

/* Where one of those places lies in the first array (side 0) or in the second. */
static int32_t offset_of(const npu_walk *walk, int32_t rank, int32_t place, int side)
{
    int32_t offset = 0;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        offset += place % walk->axes[axis].size * walk->axes[axis].step[side];
        place /= walk->axes[axis].size;
    }
    return offset;
}

static int64_t operand_at(const npu_operand *operand, int32_t index, int32_t channel)
{
    const int64_t value = load(operand->data, operand->type, index) - operand->zero_point;
    return operand->alignment ? rescaled(operand->alignment, channel, value) : value;
}

void npu_elementwise(const npu_elementwise_layer *layer)
{
    const int32_t outer = layer->walk.rank - 1;
    const npu_axis last = layer->walk.axes[outer];
    for (int32_t row = 0, rows = places(&layer->walk, outer); row < rows; row++) {
        const int32_t left = offset_of(&layer->walk, outer, row, 0);
        const int32_t right = offset_of(&layer->walk, outer, row, 1);
        for (int32_t i = 0; i < last.size; i++) {
            const int32_t index = row * last.size + i, channel = channel_of(layer->output, index);
            const int64_t a = operand_at(&layer->left, left + i * last.step[0], channel);
            const int64_t b = operand_at(&layer->right, right + i * last.step[1], channel);
            put(&layer->finish, layer->output, index, operate(layer->operation, a, b));
        }
    }
}

void npu_recode(const npu_simple_layer *layer)
{
    for (int32_t i = 0, n = npu_count(layer->input); i < n; i++)
        put(&layer->finish, layer->output, i, value_at(layer->input, i));
}

void npu_lookup(const npu_lookup_layer *layer)
{
    for (int32_t i = 0, n = npu_count(layer->input); i < n; i++) {
        const int32_t place = (int32_t)code_at(layer->input, i) - layer->lowest;
        store(layer->output, i, entry(&layer->table, place));
    }
}

/* ---- Along an axis ---- */

void npu_matmul(const npu_matmul_layer *layer)
{
    const npu_walk *stacks = &layer->stacks;
    int32_t index = 0;
    for (int32_t stack = 0; stack < places(stacks, stacks->rank); stack++) {
        const int32_t left = offset_of(stacks, stacks->rank, stack, 0);
        const int32_t right = offset_of(stacks, stacks->rank, stack, 1);
        for (int32_t row = 0; row < layer->rows; row++) {
            for (int32_t column = 0; column < layer->columns; column++) {
                int64_t sum = 0;
                for (int32_t i = 0; i < layer->terms; i++)
                    sum += operand_at(&layer->left, left + row * layer->terms + i, 0) *
                           operand_at(&layer->right, right + i * layer->columns + column, 0);
                put(&layer->finish, layer->output, index++, sum);
            }
        }
    }
}

/* The place of the largest of `length` codes that lie `step` apart. */
static int32_t largest(const npu_tensor *input, int32_t start, int32_t length, int32_t step,
                       bool takes_last)
{
    int32_t best = 0;
    for (int32_t i = 1; i < length; i++) {
        const int64_t lead = code_at(input, start + i * step) - code_at(input, start + best * step);
        if (lead > 0 || (lead == 0 && takes_last)) best = i;
    }
    return best;
}

void npu_argmax(const npu_argmax_layer *layer)
{
    const int32_t length = layer->length, step = layer->step;
    for (int32_t line = 0, lines = npu_count(layer->output); line < lines; line++) {
        const int32_t start = line / step * length * step + line % step;
        store(layer->output, line, largest(layer->input, start, length, step, layer->takes_last));
    }
}

/* Three Newton steps for a value in 1 .. 2. It and the result have 31 fraction bits. */
static int64_t reciprocal(int64_t value)
{
    const int64_t half = value >> 1, one = INT64_C(1) << 29;
    int64_t estimate = 1515870810 + shift_half_up(half * -1010580540, 31); /* (48 - 32 x) / 17 */
    for (int i = 0; i < 3; i++)
        estimate += 4 * shift_half_up(estimate * (one - shift_half_up(half * estimate, 31)), 31);
    return clamp(2 * estimate, 0, INT32_MAX);
}

void npu_softmax(const npu_softmax_layer *layer)
{
    const npu_tensor *input = layer->input;
    const int32_t length = layer->length, step = layer->step;
    for (int32_t line = 0, lines = npu_count(input) / length; line < lines; line++) {
        const int32_t start = line / step * length * step + line % step;
        const int32_t end = start + length * step;
        const int32_t best = largest(input, start, length, step, false);
        const int64_t top = code_at(input, start + best * step);
        int64_t sum = 0;
        int bits = 0;
        for (int32_t i = start; i < end; i += step) {
            const int64_t term = entry(&layer->exponentials, (int32_t)(top - code_at(input, i)));
            sum += shift_half_away(term, 12);
        }
        while (sum >> bits) bits++;
        const int64_t factor = reciprocal(bits < 32 ? sum << (32 - bits) : sum >> (bits - 32));
        for (int32_t i = start; i < end; i += step) {
            const int64_t term = entry(&layer->exponentials, (int32_t)(top - code_at(input, i)));
            const int64_t share = shift_half_up(shift_half_up(factor * term, 31), bits + 3);
            store(layer->output, i, clamp(share, 0, 255) + layer->lowest);
        }
    }
}

/* ---- Moves ---- */

static void move(const npu_tensor *input, int32_t from, const npu_tensor *output, int32_t to,
                 int32_t count)
{
    const size_t size = npu_type_size(input->type);
    memcpy((char *)output->data + (size_t)to * size,
           (const char *)input->data + (size_t)from * size, (size_t)count * size);
}

void npu_copy(const npu_copy_layer *layer)
{
    const int32_t outer = layer->walk.rank - 1;
    const npu_axis last = layer->walk.axes[outer];
    const int32_t run = last.step[0] == 1 && last.step[1] == 1 ? last.size : 1;
    for (int32_t row = 0, rows = places(&layer->walk, outer); row < rows; row++) {
        const int32_t from = layer->start[0] + offset_of(&layer->walk, outer, row, 0);
        const int32_t to = layer->start[1] + offset_of(&layer->walk, outer, row, 1);
        for (int32_t i = 0; i < last.size; i += run)
            move(layer->input, from + i * last.step[0], layer->output, to + i * last.step[1], run);
    }
}

void npu_gather(const npu_gather_layer *layer)
{
    for (int32_t i = 0, n = npu_count(layer->output); i < n; i++) {
        int32_t from = 0, rest = i;
        for (int32_t axis = layer->rank - 1; axis >= 0; axis--) {
            from += (int32_t)entry(&layer->offsets[axis], rest % layer->offsets[axis].count);
            rest /= layer->offsets[axis].count;
        }
        move(layer->input, from, layer->output, i, 1);
    }
}
