// Linux on x86-64.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>
#include <new>
#include <utility>

#include "platform.h"

namespace cusim::platform {
namespace {

constexpr int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
struct sigaction host_actions[NSIG];
// The host's handlers from before on_fault was ever installed.
struct sigaction first_actions[NSIG];
// The host installed a handler while on_fault was there, and so passes faults on to it for good.
bool chained[NSIG];
std::atomic<pthread_t> fiber_thread;
Fiber *fiber_home;
volatile Fault fault;

void forward_to_host(int signal, siginfo_t *info, void *context) {
  // A thread that chains handlers just as a kernel starts or ends can leave the host's handler
  // leading back here. The mark, in a field that Linux leaves unused, breaks that circle.
  constexpr int forwarded = -1;
  const bool came_back = std::exchange(info->si_errno, forwarded) == forwarded;
  const struct sigaction &host = (came_back ? first_actions : host_actions)[signal];
  if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) {
    sigaction(signal, &host, nullptr);
    raise(signal);
  } else if (host.sa_flags & SA_SIGINFO) {
    host.sa_sigaction(signal, info, context);
  } else {
    host.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t *info, void *context) {
  const bool from_processor = info->si_code > 0;
  if (!from_processor || !pthread_equal(fiber_thread, pthread_self())) {
    return forward_to_host(signal, info, context);
  }
  // Kernels are compiled so that a misaligned access executes an illegal instruction.
  fault = signal == SIGILL   ? Fault::alignment
          : signal == SIGFPE ? Fault::arithmetic
                             : Fault::address;
  // Returning, unlike jumping out, restores the signal mask.
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  registers[REG_RSP] = reinterpret_cast<greg_t>(*fiber_home);
  registers[REG_RIP] = reinterpret_cast<greg_t>(&resume_fiber);
}

// The handlers are in place only while a kernel runs, so they come first whatever the order in
// which Go, a JVM or Python installed theirs.
class FaultHandlers {
 public:
  FaultHandlers() {
    // A fiber that overflows its stack leaves a handler no room. Go's threads bring their own.
    static unsigned char spare_stack[1 << 17];
    sigaltstack(nullptr, &host_stack_);
    const stack_t spare{spare_stack, 0, sizeof spare_stack};
    if (host_stack_.ss_flags & SS_DISABLE) sigaltstack(&spare, nullptr);

    [[maybe_unused]] static const bool once = [] {
      for (int signal : fault_signals) sigaction(signal, nullptr, &first_actions[signal]);
      return true;
    }();

    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigfillset(&action.sa_mask);
    for (int signal : fault_signals) {
      if (chained[signal]) continue;
      sigaction(signal, nullptr, &host_actions[signal]);
      sigaction(signal, &action, nullptr);
    }
    fiber_thread = pthread_self();
  }

  ~FaultHandlers() {
    fiber_thread = pthread_t{};
    for (int signal : fault_signals) {
      if (chained[signal]) continue;
      struct sigaction replaced;
      sigaction(signal, &host_actions[signal], &replaced);
      chained[signal] = replaced.sa_sigaction != on_fault;
      if (chained[signal]) sigaction(signal, &replaced, nullptr);
    }
    if (host_stack_.ss_flags & SS_DISABLE) sigaltstack(&host_stack_, nullptr);
  }

 private:
  stack_t host_stack_;
};

// Linux starts every thread without access to it. It is -1, the default key, where there are none.
int device_key() {
  static const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  return key;
}

}  // namespace

DeviceAccess::DeviceAccess() {
  if (device_key() >= 0) pkey_set(device_key(), 0);
}

DeviceAccess::~DeviceAccess() {
  if (device_key() >= 0) pkey_set(device_key(), PKEY_DISABLE_ACCESS);
}

GuardedPages::GuardedPages(size_t least_bytes, Placement placement)
    : bytes_((least_bytes + page_bytes - 1) / page_bytes * page_bytes) {
  if (least_bytes > PTRDIFF_MAX) throw std::bad_alloc();
  const size_t total = bytes_ + 2 * page_bytes;
  const bool isolated = placement != Placement::anywhere;
  void *mapping = mmap(isolated ? isolated_address(total) : nullptr, total, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  begin_ = static_cast<unsigned char *>(mapping) + page_bytes;
  const int key = placement == Placement::device ? device_key() : -1;
  if (pkey_mprotect(begin_, bytes_, PROT_READ | PROT_WRITE, key) != 0) {
    munmap(mapping, total);
    throw std::bad_alloc();
  }
  if (isolated) madvise(begin_, bytes_, MADV_HUGEPAGE);  // Poisoning touches every page.
}

GuardedPages::~GuardedPages() { munmap(begin_ - page_bytes, bytes_ + 2 * page_bytes); }

bool is_mapped(const void *address, size_t bytes) {
  const uintptr_t start = reinterpret_cast<uintptr_t>(address), lead = start % page_bytes;
  return bytes <= UINTPTR_MAX - start &&
         msync(reinterpret_cast<void *>(start - lead), lead + bytes, MS_ASYNC) == 0;
}

Fault run_fibers(Fiber *home, Fiber first) {
  fiber_home = home;
  fault = Fault::none;
  const FaultHandlers handlers;
  switch_fiber(home, first);
  return fault;
}

static bool forked;

void watch_for_fork() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool was_forked() { return forked; }

}  // namespace cusim::platform
