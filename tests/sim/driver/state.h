// The driver's state. One mutex guards all of it, and is let go while work runs or memory is
// filled.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "allocation.h"
#include "failure.h"
#include "grid.h"
#include "image.h"
#include "profile.h"

namespace cusim {

using Lock = std::unique_lock<std::mutex>;

class Unlocked {
 public:
  explicit Unlocked(Lock &lock) : lock_(lock) { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }

 private:
  Lock &lock_;
};

struct Card;
struct Stream;

// A context that is not the primary one differs from it only in owning its allocations.
struct Context {
  Card *card;
  bool destroyed = false;  // Never set for a primary context, whose handle outlives a reset.

  CUcontext handle() { return reinterpret_cast<CUcontext>(this); }
};

// The point in a stream at which its first `count` operations are done.
struct Mark {
  std::shared_ptr<Stream> stream;
  uint64_t count;
};

struct Operation {
  std::function<double(Lock &)> run;  // Returns the virtual seconds it took. May be empty.
  std::vector<Mark> after = {};
  bool is_kernel = false;
};

struct Stream {
  Card *card;
  uint64_t context_id;
  bool joins_default_stream;
  std::deque<Operation> queue = {};
  uint64_t queued = 0, finished = 0;
  uint64_t queued_at_last_query = 0;
  bool running = false;
  std::condition_variable progress = {};
  double seconds = 0;  // Virtual time that its own operations took.
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
};

struct Timestamp {
  double card_seconds, stream_seconds;
};

struct Event {
  Card *card;
  bool timed;
  Mark mark = {};  // Without a stream until recorded.
  std::shared_ptr<Timestamp> time = {};
  uint64_t queried = 0;  // The mark's count when last queried.
};

struct Module {
  Card *card;
  Image image;
  std::map<std::string, CUfunction> functions = {};
};

struct Function {
  Card *card;
  const Kernel *kernel;
  int architecture;  // Of its image.
  size_t static_shared_bytes, max_dynamic_shared_bytes;
};

// Device, managed or pinned memory. Queued copies share it, so it outlives them whatever the caller does.
struct Region {
  enum class Kind { device, managed, host_allocated, host_registered };

  Card *card;
  Context *context;  // Null for stream-ordered memory, which belongs to none.
  Kind kind;
  uintptr_t start;
  size_t bytes;
  std::unique_ptr<Allocation> allocation;  // Null for registered memory.
  std::vector<Mark> uses = {};             // Of pinned memory, by copies that may be unfinished.

  bool on_device() const { return kind == Kind::device || kind == Kind::managed; }
};

struct Gauge {
  size_t level = 0, peak = 0;
  void add(size_t amount) { peak = std::max(peak, level += amount); }
};

struct Counters {
  double launches, longest_launch, peak_queued, busy_time, bytes_up, bytes_down, watchdog_kills;
};

// The kernel time that was in flight just after one launch was queued. A kernel's time is known
// only once it has run, so it is added afterwards to every backlog that it was part of.
struct Backlog {
  double seconds;
  bool launch_finished;
};

// A card and its primary context.
struct Card {
  CardModel model{};
  std::optional<double> slowdown;
  size_t held_bytes = 0;
  bool held_hidden = false;

  Context primary{this};
  uint64_t context_id = 0;  // 0 while there is no context.
  int retains = 0, context_depth = 0;
  CUresult sticky_error = CUDA_SUCCESS;
  std::shared_ptr<Stream> default_stream;
  std::vector<std::shared_ptr<Stream>> streams;  // With destroyed ones that still have work.
  std::map<uint64_t, std::shared_ptr<Stream>> thread_streams;  // By the thread's serial number.

  bool kernel_running = false;
  std::condition_variable kernel_finished;
  std::map<uint64_t, Backlog> backlogs;  // By launch number.
  double clock_seconds = 0;

  Gauge device_bytes, pinned_bytes;
  Counters counters{};

  void poison(CUresult error) {
    if (!sticky_error) sticky_error = error;
  }
  void check_healthy() const {
    refuse_unless(!sticky_error, sticky_error, "an earlier error is sticky");
  }
};

// No handle is used twice, so a stale one never names a newer object.
template <class Handle, class Object>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object, uint64_t serial) {
    return add(std::move(object), reinterpret_cast<Handle>(serial << 8));
  }
  Handle add(std::shared_ptr<Object> object, Handle handle) {
    objects_.emplace(handle, std::move(object));
    return handle;
  }
  std::shared_ptr<Object> on_any_card(Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), CUDA_ERROR_INVALID_HANDLE, "unknown or destroyed handle");
    return found->second;
  }
  std::shared_ptr<Object> on(const Card &card, Handle handle) const {
    auto object = on_any_card(handle);
    require(object->card == &card, CUDA_ERROR_INVALID_HANDLE, "handle of another context");
    return object;
  }
  void remove(Handle handle) { objects_.erase(handle); }
  void remove_all(const Card &card) {
    for (auto at = objects_.begin(); at != objects_.end();) {
      at = at->second->card == &card ? objects_.erase(at) : std::next(at);
    }
  }
  size_t count(const Card &card) const {
    return std::count_if(objects_.begin(), objects_.end(),
                         [&](const auto &entry) { return entry.second->card == &card; });
  }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
};

struct Injection {
  int64_t countdown = 0;
  CUresult error = CUDA_SUCCESS;
  bool sticky = false;

  bool fires() { return countdown > 0 && --countdown == 0; }
};

struct Driver {
  std::mutex mutex;
  bool init_called = false;
  std::optional<Profile> profile;  // Set once cuInit has succeeded.
  Card cards[max_cards];
  std::deque<Context> created_contexts;
  uint64_t last_serial = 0;

  Handles<CUstream, Stream> streams;
  Handles<CUevent, Event> events;
  Handles<CUmodule, Module> modules;
  Handles<CUfunction, Function> functions;
  std::map<uintptr_t, std::shared_ptr<Region>> regions;  // By start.
  // What held streams wait for: a stream of no card, whose one operation runs until the release.
  std::shared_ptr<Stream> hold;

  int64_t calls = 0, violations = 0;
  Injection call_injection, launch_injection;
  const char *failed_call = "";
  double jitter = 0, real_delay_seconds = 0;
  std::mt19937_64 jitter_random;

  uint64_t serial() { return ++last_serial; }
};

Driver &driver();

// The calling thread's contexts, the current one last.
std::vector<Context *> &context_stack();

void require_initialised();

Card &card_at(CUdevice device);

// The card of the calling thread's context, even after a sticky error.
Card &current_card();

// The same for calls that a sticky error refuses.
Card &healthy_card();

void sleep_unlocked(Lock &lock, double seconds);

}  // namespace cusim
