// The order of keys of each type.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// The fields of Order in kernels/cpu/radix.
struct SortOrder {
    u64 flip, mask, nan;
};

// Maps a key to the unsigned rank by which it is sorted.
template <class Key_, bool FLOAT>
struct Order {
    using Key = Key_;
    Key flip, mask, nan;

    __device__ explicit Order(SortOrder order) : flip(Key(order.flip)), mask(Key(order.mask)), nan(Key(order.nan)) {}

    __device__ Key rank(Key key) const {
        key ^= flip;
        if constexpr (FLOAT) {
            constexpr Key sign = Key(1) << (8 * sizeof(Key) - 1);
            constexpr Key infinity = Key(sizeof(Key) == 4 ? 0x7f800000ull : 0x7ff0000000000000ull);
            const Key size = key & ~sign;
            return size > infinity ? nan : key & sign ? sign - size : sign + size;
        } else {
            return key & mask;
        }
    }
};

// The signed types stand for the unsigned too, since the order holds the difference.
#define FOR_EACH_KEY_TYPE(DO) \
    DO(int8, u8, false)       \
    DO(int16, u16, false)     \
    DO(int32, u32, false)     \
    DO(int64, u64, false)     \
    DO(float32, u32, true)    \
    DO(float64, u64, true)
