/* The saxpy of tests/support/kernels.cu, which needs no compiler. */
#ifndef CUFERRY_TESTS_SAXPY_H
#define CUFERRY_TESTS_SAXPY_H

static const char ptx[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry saxpy(.param .u64 first, .param .u64 count, .param .f32 a, .param .u64 x, .param .u64 y) {\n"
    "  .reg .pred past; .reg .u32 r<3>; .reg .u64 i, n, px, py; .reg .f32 f<3>;\n"
    "  mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x;\n"
    "  cvt.u64.u32 i, r2; mad.wide.u32 i, r0, r1, i;\n"
    "  ld.param.u64 n, [count]; setp.ge.s64 past, i, n; @past ret;\n"
    "  ld.param.u64 px, [x]; mad.lo.u64 px, i, 4, px; ld.param.u64 py, [y]; mad.lo.u64 py, i, 4, py;\n"
    "  ld.param.f32 f0, [a]; ld.f32 f1, [px]; ld.f32 f2, [py]; fma.rn.f32 f2, f0, f1, f2; st.f32 [py], f2;\n"
    "  ret;\n}\n";

#endif
