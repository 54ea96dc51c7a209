// Blocks run one after another. A thread gets a stack of its own only when it has to wait, so a
// kernel without barriers is a plain loop on one fiber.
#include "grid.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "mma.h"
#include "platform.h"

namespace cusim {

Index3 builtin::threadIdx, builtin::blockIdx, builtin::blockDim, builtin::gridDim;
unsigned char *builtin::dynamic_shared;
int cost::float64;
long long fuel;

namespace {

using platform::GuardedPages;

constexpr long long fuel_quantum = 1 << 18;  // Some tens of real microseconds.
constexpr size_t stack_bytes = 128 << 10;
constexpr size_t shared_arena_bytes = 256 << 10;  // More than any card's limit.
constexpr size_t shared_alignment = 16;

struct Thread {
  platform::Fiber fiber;  // Null until the thread starts.
  unsigned char *stack_top;
  long long work;
  Index3 index;
  unsigned rank;
  // The warp exchange that it waits in.
  Exchange kind;
  unsigned mask, source_lane;
  Bits value, result;
};

struct Warp {
  unsigned live, waiting;  // A bit for each lane.
};

class ReadyQueue {
 public:
  bool empty() const { return head_ == tail_; }
  void clear() { head_ = tail_; }
  void push_back(Thread *thread) { slots_[tail_++ % max_block_threads] = thread; }
  void push_front(Thread *thread) { slots_[--head_ % max_block_threads] = thread; }
  Thread *pop_front() { return slots_[head_++ % max_block_threads]; }

 private:
  Thread *slots_[max_block_threads];
  unsigned head_, tail_;
};

class Stacks {
 public:
  // Makes `count` stacks free, whatever an abandoned grid had taken.
  void reset(unsigned count) {
    while (pages_.size() < count)
      pages_.emplace_back(stack_bytes, GuardedPages::Placement::anywhere);
    free_.clear();
    // Staggered, or the tops of all stacks would compete for one cache set.
    for (unsigned i = count; i-- > 0;) free_.push_back(pages_[i].end() - i % 61 * 192);
  }
  unsigned char *take() {
    unsigned char *top = free_.back();
    free_.pop_back();
    return top;
  }
  void give_back(unsigned char *top) { free_.push_back(top); }

 private:
  std::deque<GuardedPages> pages_;
  std::vector<unsigned char *> free_;
};

// Never destroyed: a host thread may still be in a kernel when the process exits.
struct Storage {
  std::mutex mutex;
  std::map<std::string, Kernel> kernels;
  Stacks stacks;
  GuardedPages shared_arena{shared_arena_bytes, GuardedPages::Placement::anywhere};
  std::vector<const volatile void *> poisoned_shared;
};

Storage &storage() {
  static Storage &instance = *new Storage;
  return instance;
}

// The grid that is running, under Storage::mutex.
struct {
  const Grid *grid;
  void *const *arguments;
  const CardModel *card;
  double cycle_limit;
  GridOutcome outcome;
  platform::Fiber home;

  double finished_work;  // Of earlier blocks.
  long long block_work, longest_thread, fuel_at_switch;

  unsigned thread_count, live_threads;
  unsigned order_flip;
  Thread *current;
  BarrierVotes arrivals, last_barrier;
  ReadyQueue ready;
  Warp warps[max_block_threads / warp_threads];
  Thread threads[max_block_threads];
} run;

[[noreturn]] void leave_grid(CUresult error, const char *reason) {
  run.outcome.error = error;
  run.outcome.reason = reason;
  platform::Fiber abandoned;
  platform::switch_fiber(&abandoned, run.home);
  __builtin_unreachable();
}

void charge_current_thread() {
  const long long spent = run.fuel_at_switch - fuel;
  run.fuel_at_switch = fuel;
  run.block_work += spent;
  run.longest_thread = std::max(run.longest_thread, run.current->work += spent);
}

// A grid is no faster than its longest thread, its longest block on one multiprocessor, or all its
// work spread over the card.
void check_watchdog() {
  const double lanes = run.card->lanes_per_multiprocessor;
  const double spread = (run.finished_work + run.block_work) / (lanes * run.card->multiprocessors);
  run.outcome.cycles =
      std::max({run.outcome.cycles, double(run.longest_thread), run.block_work / lanes, spread});
  if (run.outcome.cycles > run.cycle_limit) leave_grid(CUDA_ERROR_LAUNCH_TIMEOUT, "watchdog");
}

// Threads run in the order of rank XOR a pattern of alternating bits, inverted at each barrier. So
// some run before their neighbour and some after, and a missing barrier shows either way.
void make_live_threads_ready() {
  unsigned span = warp_threads;
  while (span < run.thread_count) span *= 2;
  run.order_flip = ~run.order_flip;
  const unsigned flip = run.order_flip % span;
  for (unsigned i = 0; i < span; ++i) {
    const unsigned rank = i ^ flip;
    if (run.warps[rank / warp_threads].live >> rank % warp_threads & 1) {
      run.ready.push_back(&run.threads[rank]);
    }
  }
}

void begin_block() {
  run.finished_work += run.block_work;
  run.block_work = 0;
  run.live_threads = run.thread_count;
  run.arrivals = {};
  std::fill(std::begin(run.warps), std::end(run.warps), Warp{});
  for (unsigned rank = 0; rank < run.thread_count; rank += warp_threads) {
    const unsigned lanes = std::min(run.thread_count - rank, warp_threads);
    run.warps[rank / warp_threads].live = ~0u >> (warp_threads - lanes);
  }
  storage().poisoned_shared.clear();
  std::memset(builtin::dynamic_shared, poison_byte, run.grid->dynamic_shared_bytes);
  make_live_threads_ready();
}

bool advance(Index3 &index, const Index3 &extent) {
  if (++index.x < extent.x) return true;
  index.x = 0;
  if (++index.y < extent.y) return true;
  index.y = 0;
  return ++index.z < extent.z;
}

Thread &select_next_thread() {
  if (run.ready.empty()) leave_grid(CUDA_ERROR_LAUNCH_FAILED, "threads deadlocked at barriers");
  run.current = run.ready.pop_front();
  builtin::threadIdx = run.current->index;
  return *run.current;
}

void run_threads();

platform::Fiber fiber_of(Thread &thread) {
  if (thread.fiber) return thread.fiber;
  thread.stack_top = storage().stacks.take();
  return platform::make_fiber(thread.stack_top, run_threads);
}

void suspend() {
  charge_current_thread();
  Thread &self = *run.current, &next = select_next_thread();
  if (&next != &self) platform::switch_fiber(&self.fiber, fiber_of(next));
}

void release_barrier_if_complete() {
  if (unsigned(run.arrivals.voters) != run.live_threads) return;
  run.last_barrier = run.arrivals;
  run.arrivals = {};
  make_live_threads_ready();
}

template <class Visit>
void for_each_lane(unsigned lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1) visit(unsigned(__builtin_ctz(lanes)));
}

Bits exchange_result(const Thread &thread, const Thread *warp, unsigned group, unsigned ballot) {
  if (thread.kind == Exchange::shuffle) {
    return group >> thread.source_lane & 1 ? warp[thread.source_lane].value : ~Bits{0};
  }
  if (thread.kind != Exchange::match) return ballot;
  unsigned equal = 0;
  for_each_lane(group, [&](unsigned i) { equal |= unsigned(warp[i].value == thread.value) << i; });
  return equal;
}

void run_tensor_cores(Exchange kind, const Thread *warp, unsigned group) {
  const bool on_bits = kind == Exchange::mma_bits;
  if (run.grid->architecture < (on_bits ? 80 : 75))
    leave_grid(CUDA_ERROR_ILLEGAL_INSTRUCTION, "mma in code for too old a card");
  if (group != ~0u) leave_grid(CUDA_ERROR_ILLEGAL_INSTRUCTION, "mma without all 32 lanes");
  Fragments lanes[warp_threads];
  for_each_lane(group, [&](unsigned i) { lanes[i] = *reinterpret_cast<Fragments *>(warp[i].value); });
  on_bits ? multiply_bits(lanes) : multiply_halves(lanes);
}

// Lanes that have exited are not waited for. The group goes to the head of the queue, so a warp
// runs as far ahead of the others as barriers allow.
void release_exchange_if_complete(const Thread &member) {
  Warp &warp = run.warps[member.rank / warp_threads];
  const unsigned group = member.mask & warp.live;
  if (group & ~warp.waiting) return;
  Thread *lanes = &run.threads[member.rank / warp_threads * warp_threads];
  bool same_call = true;
  unsigned ballot = 0;
  for_each_lane(group, [&](unsigned i) {
    same_call &= lanes[i].mask == member.mask && lanes[i].kind == member.kind;
    ballot |= unsigned(lanes[i].value & 1) << i;
  });
  if (!same_call) return;
  if (member.kind == Exchange::mma_halves || member.kind == Exchange::mma_bits)
    run_tensor_cores(member.kind, lanes, group);
  warp.waiting &= ~group;
  run.order_flip = ~run.order_flip;
  for (unsigned i = 0; i < warp_threads; ++i) {
    const unsigned lane = (i ^ run.order_flip) % warp_threads;
    if (!(group >> lane & 1)) continue;
    lanes[lane].result = exchange_result(lanes[lane], lanes, group, ballot);
    run.ready.push_front(&lanes[lane]);
  }
}

void retire(Thread &thread) {
  fuel -= cost::thread;
  charge_current_thread();
  thread.fiber = nullptr;
  thread.work = 0;
  Warp &warp = run.warps[thread.rank / warp_threads];
  warp.live &= ~(1u << thread.rank % warp_threads);
  for_each_lane(warp.waiting, [&](unsigned i) {
    if (warp.waiting >> i & 1) {
      release_exchange_if_complete(run.threads[thread.rank / warp_threads * warp_threads + i]);
    }
  });
  if (--run.live_threads > 0) return release_barrier_if_complete();
  check_watchdog();
  if (!advance(builtin::blockIdx, builtin::gridDim)) leave_grid(CUDA_SUCCESS, nullptr);
  begin_block();
}

// The body of every fiber: the current thread, then further ones while they have yet to start.
void run_threads() {
  unsigned char *const stack_top = run.current->stack_top;
  do {
    run.current->stack_top = stack_top;
    run.grid->kernel->invoke(run.arguments);
    retire(*run.current);
  } while (!select_next_thread().fiber);
  storage().stacks.give_back(stack_top);
  platform::Fiber finished;
  platform::switch_fiber(&finished, run.current->fiber);
}

void begin_grid(const Grid &grid) {
  builtin::gridDim = grid.blocks;
  builtin::blockDim = grid.threads;
  builtin::blockIdx = {};
  // Against the guard page, so that an overrun faults.
  builtin::dynamic_shared =
      storage().shared_arena.end() -
      ((grid.dynamic_shared_bytes + shared_alignment - 1) & -shared_alignment);
  run.grid = &grid;
  run.outcome = {};
  run.finished_work = 0;
  run.block_work = run.longest_thread = 0;
  run.fuel_at_switch = fuel = fuel_quantum;
  run.order_flip = 0xaaaaaaaa;
  run.thread_count = grid.threads.x * grid.threads.y * grid.threads.z;
  Index3 index{};
  for (unsigned rank = 0; rank < run.thread_count; ++rank, advance(index, grid.threads)) {
    run.threads[rank] = {};
    run.threads[rank].index = index;
    run.threads[rank].rank = rank;
  }
  run.ready.clear();
  storage().stacks.reset(run.thread_count);
  begin_block();
}

}  // namespace

void refuel() {
  charge_current_thread();
  run.fuel_at_switch = fuel = fuel_quantum;
  check_watchdog();
  run.ready.push_back(run.current);  // It may be spinning on a flag that another thread sets.
  suspend();
}

BarrierVotes block_barrier(bool vote) {
  fuel -= cost::barrier;
  run.arrivals.yes += vote;
  ++run.arrivals.voters;
  release_barrier_if_complete();
  suspend();
  return run.last_barrier;
}

unsigned lane() { return run.current->rank % warp_threads; }

Bits warp_exchange(Exchange kind, unsigned mask, Bits value, unsigned source_lane) {
  fuel -= cost::warp_exchange;
  if (!(mask >> lane() & 1))
    leave_grid(CUDA_ERROR_ILLEGAL_INSTRUCTION, "lane is not in its own mask");
  Thread &self = *run.current;
  self.kind = kind;
  self.mask = mask;
  self.value = value;
  self.source_lane = source_lane;
  run.warps[self.rank / warp_threads].waiting |= 1u << lane();
  release_exchange_if_complete(self);
  suspend();
  return self.result;
}

void sleep_thread(unsigned nanoseconds) {
  fuel -= nanoseconds;  // A cycle is about a nanosecond.
  refuel();
}

void trap() { leave_grid(CUDA_ERROR_LAUNCH_FAILED, "__trap"); }

bool declare_shared(const volatile void *variable, Size bytes) {
  auto &poisoned = storage().poisoned_shared;
  if (std::find(poisoned.begin(), poisoned.end(), variable) != poisoned.end()) return false;
  poisoned.push_back(variable);
  std::memset(const_cast<void *>(variable), poison_byte, bytes);
  return true;
}

bool register_kernel(const Kernel &kernel) {
  return storage().kernels.emplace(kernel.name, kernel).second;
}

const Kernel *find_kernel(const std::string &name) {
  const auto found = storage().kernels.find(name);
  return found == storage().kernels.end() ? nullptr : &found->second;
}

GridOutcome run_grid(const Grid &grid, void *const *arguments, const CardModel &card,
                     double cycle_limit) {
  const std::lock_guard lock(storage().mutex);
  run.arguments = arguments;
  run.card = &card;
  run.cycle_limit = cycle_limit;
  cost::float64 = card.float64_ratio;
  begin_grid(grid);
  switch (platform::run_fibers(&run.home, fiber_of(select_next_thread()))) {
    case platform::Fault::address:
      return {CUDA_ERROR_ILLEGAL_ADDRESS, "stray access", run.outcome.cycles};
    case platform::Fault::alignment:
      return {CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned access", run.outcome.cycles};
    case platform::Fault::arithmetic:
      return {CUDA_ERROR_LAUNCH_FAILED, "integer division by zero", run.outcome.cycles};
    case platform::Fault::none: break;
  }
  return run.outcome;
}

}  // namespace cusim
