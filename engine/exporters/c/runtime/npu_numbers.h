/* Reading, rounding and writing codes. Only npu_runtime.c includes this. */
#ifndef NPU_NUMBERS_H
#define NPU_NUMBERS_H

#include <string.h>

#include "npu_runtime.h"

/* Tensors of different types take turns in the arena. Types of more than 16 bits therefore go
 * through memcpy, which keeps C's aliasing rules. */
static inline int64_t load(const void *data, npu_type type, int32_t index)
{
    int32_t word;
    int64_t wide;
    switch (type) {
    case NPU_INT8: return ((const int8_t *)data)[index];
    case NPU_UINT8: return ((const uint8_t *)data)[index];
    case NPU_INT16: return ((const int16_t *)data)[index];
    case NPU_UINT16: return ((const uint16_t *)data)[index];
    case NPU_INT32:
        memcpy(&word, (const char *)data + (size_t)index * sizeof word, sizeof word);
        return word;
    default:
        memcpy(&wide, (const char *)data + (size_t)index * sizeof wide, sizeof wide);
        return wide;
    }
}

static inline void store(const npu_tensor *tensor, int32_t index, int64_t code)
{
    const int32_t word = (int32_t)code;
    switch (tensor->type) {
    case NPU_INT8:
    case NPU_UINT8: ((uint8_t *)tensor->data)[index] = (uint8_t)code; break;
    case NPU_INT16:
    case NPU_UINT16: ((uint16_t *)tensor->data)[index] = (uint16_t)code; break;
    case NPU_INT32:
        memcpy((char *)tensor->data + (size_t)index * sizeof word, &word, sizeof word);
        break;
    default: memcpy((char *)tensor->data + (size_t)index * sizeof code, &code, sizeof code);
    }
}

static inline int64_t code_at(const npu_tensor *tensor, int32_t index)
{
    return load(tensor->data, tensor->type, index);
}

/* What layers compute with: a code less its zero point. */
static inline int64_t value_at(const npu_tensor *tensor, int32_t index)
{
    return code_at(tensor, index) - tensor->zero_point;
}

static inline int64_t entry(const npu_table *table, int32_t index)
{
    return load(table->data, table->type, table->count == 1 ? 0 : index);
}

static inline int32_t channel_of(const npu_tensor *tensor, int32_t index)
{
    return index / (tensor->height * tensor->width) % tensor->channels;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

static inline int64_t shift_half_up(int64_t value, int64_t bits)
{
    return (value + ((INT64_C(1) << bits) >> 1)) >> bits;
}

static inline int64_t shift_half_away(int64_t value, int64_t bits)
{
    if (bits > 62) return 0;
    return value < 0 ? -shift_half_up(-value, bits) : shift_half_up(value, bits);
}

static inline int64_t round_half_away(double value)
{
    const double size = value < 0 ? -value : value;
    const int64_t whole = (int64_t)size;
    const int64_t nearest = whole + (size >= (double)whole + 0.5);
    return value < 0 ? -nearest : nearest;
}

static inline int64_t operate(npu_operation operation, int64_t left, int64_t right)
{
    switch (operation) {
    case NPU_SUBTRACT: return left - right;
    case NPU_MULTIPLY: return left * right;
    case NPU_MAX: return left > right ? left : right;
    case NPU_MIN: return left < right ? left : right;
    default: return left + right;
    }
}

static inline int64_t rescaled(const npu_rescale *rescale, int32_t channel, int64_t sum)
{
    const int64_t product = sum * entry(&rescale->multiplier, channel);
    const int64_t rounded = shift_half_up(product, entry(&rescale->shift_up, channel));
    return shift_half_away(rounded, entry(&rescale->shift_away, channel));
}

static inline int64_t through_stage(const npu_stage *stage, int32_t channel, int64_t value)
{
    if (!stage) return value;
    if (stage->operand.count)
        value = operate(stage->operation, value, entry(&stage->operand, channel));
    if (value < 0 || !stage->negatives_only) {
        if (stage->multiplier.count) value *= entry(&stage->multiplier, channel);
        value = shift_half_away(value, stage->shift);
    }
    return clamp(value, stage->relu ? 0 : INT32_MIN, INT32_MAX);
}

static inline int64_t scaled(const npu_finish *finish, int32_t channel, int64_t sum)
{
    if (sum < 0 && finish->negative) return rescaled(finish->negative, channel, sum);
    switch (finish->method) {
    case NPU_DOUBLE: return round_half_away((double)sum * finish->factors[channel]);
    case NPU_SDP:
        sum = through_stage(finish->first, channel, clamp(sum, INT32_MIN, INT32_MAX));
        sum = through_stage(finish->second, channel, sum);
        return shift_half_away((sum - finish->offset) * finish->scale, finish->shift);
    case NPU_PDP:
        sum = shift_half_away(sum * finish->reciprocal_width, 16);
        return shift_half_away(sum * finish->reciprocal_height, 16);
    default: return rescaled(finish->rescale, channel, sum);
    }
}

/* Every layer that computes ends here. */
static inline void put(const npu_finish *finish, const npu_tensor *output, int32_t index,
                       int64_t sum)
{
    const int64_t code = scaled(finish, channel_of(output, index), sum) + output->zero_point;
    store(output, index, clamp(code, finish->low, finish->high));
}

#endif
