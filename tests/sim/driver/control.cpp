// The functions of cusim.h.
#include <cmath>
#include <string_view>
#include <utility>

#include "cusim.h"
#include "queue.h"

using namespace cusim;

namespace {

bool is_card(int index) { return index >= 0 && index < max_cards; }

double allocation_count(const Card &card) {
  return std::count_if(driver().regions.begin(), driver().regions.end(), [&](const auto &entry) {
    return entry.second->card == &card && entry.second->on_device();
  });
}

double card_stat(const Card &card, std::string_view name) {
  if (name == "device_bytes") return card.device_bytes.level;
  if (name == "peak_device_bytes") return card.device_bytes.peak;
  if (name == "allocations") return allocation_count(card);
  if (name == "pinned_bytes") return card.pinned_bytes.level;
  if (name == "peak_pinned_bytes") return card.pinned_bytes.peak;
  if (name == "streams") return driver().streams.count(card);
  if (name == "events") return driver().events.count(card);
  if (name == "modules") return driver().modules.count(card);
  if (name == "context_depth") return card.context_depth;
  if (name == "retains") return card.retains;
  if (name == "launches") return card.counters.launches;
  if (name == "longest_launch") return card.counters.longest_launch;
  if (name == "peak_queued") return card.counters.peak_queued;
  if (name == "busy_time") return card.counters.busy_time;
  if (name == "bytes_up") return card.counters.bytes_up;
  if (name == "bytes_down") return card.counters.bytes_down;
  if (name == "watchdog_kills") return card.counters.watchdog_kills;
  return NAN;
}

}  // namespace

int64_t cusim_calls() {
  const Lock lock(driver().mutex);
  return driver().calls;
}

void cusim_fail_at(int64_t nth_from_now, int cuda_error, int sticky) {
  const Lock lock(driver().mutex);
  driver().call_injection = {nth_from_now, CUresult(cuda_error), sticky != 0};
  if (nth_from_now > 0) driver().failed_call = "";
}

const char *cusim_failed_call() {
  const Lock lock(driver().mutex);
  return driver().failed_call;
}

void cusim_fail_launch(int64_t nth_from_now, int cuda_error) {
  const Lock lock(driver().mutex);
  driver().launch_injection = {nth_from_now, CUresult(cuda_error), true};
}

void cusim_hold_memory(int card, int64_t bytes, int hidden) {
  const Lock lock(driver().mutex);
  if (!is_card(card)) return;
  driver().cards[card].held_bytes = std::max<int64_t>(bytes, 0);
  driver().cards[card].held_hidden = hidden;
}

int cusim_hold_stream(void *stream) {
  const Lock lock(driver().mutex);
  auto &hold = driver().hold;
  if (!hold) {
    hold.reset(new Stream{nullptr, 0, false});
    hold->running = true;
  }
  try {
    enqueue(find_stream(healthy_card(), static_cast<CUstream>(stream)), {nullptr, {{hold, 1}}});
  } catch (const Failure &failure) {
    return failure.error;
  }
  return CUDA_SUCCESS;
}

void cusim_release_streams() {
  const Lock lock(driver().mutex);
  if (const auto hold = std::exchange(driver().hold, nullptr)) {
    hold->finished = 1;
    hold->progress.notify_all();
  }
}

void cusim_set_jitter(double fraction, uint64_t seed) {
  const Lock lock(driver().mutex);
  driver().jitter = std::clamp(fraction, 0.0, 0.999);  // Time must go forward.
  driver().jitter_random.seed(seed);
}

void cusim_set_slowdown(int card, double factor) {
  const Lock lock(driver().mutex);
  if (is_card(card) && factor > 0) driver().cards[card].slowdown = factor;
}

void cusim_set_real_delay(double seconds) {
  const Lock lock(driver().mutex);
  driver().real_delay_seconds = seconds;
}

double cusim_stat(int card, const char *name) {
  const Lock lock(driver().mutex);
  if (!name || !(card == -1 || is_card(card))) return NAN;
  if (name == std::string_view("initialised")) return driver().init_called;
  if (name == std::string_view("violations")) return driver().violations;
  if (is_card(card)) return card_stat(driver().cards[card], name);
  double sum = 0;
  for (const Card &each : driver().cards) sum += card_stat(each, name);
  return sum;
}

void cusim_reset_stats() {
  const Lock lock(driver().mutex);
  driver().violations = 0;
  for (Card &card : driver().cards) {
    card.counters = {};
    card.device_bytes.peak = card.device_bytes.level;
    card.pinned_bytes.peak = card.pinned_bytes.level;
  }
}
