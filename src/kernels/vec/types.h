/* The vector types for a register of VEC_BYTES, and the operations that are the same everywhere. */
#ifndef DNNB_KERNELS_VEC_TYPES_H
#define DNNB_KERNELS_VEC_TYPES_H

#define LANES (VEC_BYTES / REAL_BYTES)
#define VECTOR_OF(type) __attribute__((vector_size(LANES * sizeof(type)))) type

/* The microkernel's tile of sums takes three quarters of the registers. Its width is that of every packed panel. */
enum { MR = 6, NR_VECTORS = VEC_REGISTERS / 8, NR = NR_VECTORS * LANES };

typedef VECTOR_OF(real) vec;
typedef VECTOR_OF(word) vbits;
typedef VECTOR_OF(signed_word) vmask; /* all ones in a lane where a comparison holds */

INLINE vec vsplat(real value)
{
    return value - (vec){0}; /* adding would turn -0 into 0 */
}

INLINE vec vload(const real *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void vstore(real *to, vec value)
{
    memcpy(to, &value, sizeof value);
}

/* Into L2. The address need not be valid. */
INLINE void prefetch(uintptr_t address)
{
    __builtin_prefetch((const void *)address, 0, 2);
}

/* Each lane's number. */
INLINE vmask vlanes(void)
{
    static const signed_word lane[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vmask lanes;
    memcpy(&lanes, lane, sizeof lanes);
    return lanes;
}

/* The first count lanes. */
INLINE vmask vfirst(int64_t count)
{
    return (vmask)(vlanes() < (signed_word)count);
}

/* first, first + 1, ... */
INLINE vec vcount(real first)
{
    static const real lane[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vload(lane) + first;
}

INLINE vmask vequal(vec a, vec b)
{
    return (vmask)(a == b);
}

INLINE vmask visnan(vec value)
{
    return ~vequal(value, value);
}

INLINE vec vselect(vmask where, vec then, vec otherwise)
{
    return (vec)((where & (vmask)then) | (~where & (vmask)otherwise));
}

#endif
