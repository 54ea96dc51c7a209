// Fibers on x86-64.
#include "platform.h"

// Saves the registers that the System V ABI has a callee preserve.
asm(R"(
  .text
  .p2align 4
  .globl switch_fiber, resume_fiber
switch_fiber:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
resume_fiber:
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace cusim::platform {

Fiber make_fiber(unsigned char *stack_top, void (*entry)()) {
  constexpr int saved_registers = 6;
  constexpr int home_slots = 4;  // Windows lets a function keep its arguments above its return address.
  void **frame = reinterpret_cast<void **>(stack_top) - home_slots;
  *--frame = nullptr;  // The return address that a call would have pushed.
  *--frame = reinterpret_cast<void *>(entry);
  return frame - saved_registers;
}

}  // namespace cusim::platform
