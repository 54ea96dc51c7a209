#include "state.h"

#include <chrono>
#include <thread>

namespace cusim {

// Never destroyed: the host's threads may outlive static destructors.
Driver &driver() {
  static Driver &instance = *new Driver;
  return instance;
}

// Never destroyed either: MinGW runs a thread's destructors after it has freed the thread's variables.
std::vector<Context *> &context_stack() {
  thread_local std::vector<Context *> &stack = *new std::vector<Context *>;
  return stack;
}

void require_initialised() {
  require(driver().profile.has_value(), CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
}

Card &card_at(CUdevice device) {
  require_initialised();
  refuse_unless(device >= 0 && size_t(device) < driver().profile->cards.size(),
                CUDA_ERROR_INVALID_DEVICE, "no such device");
  return driver().cards[device];
}

Card &current_card() {
  require_initialised();
  require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT, "no current context");
  Card &card = *context_stack().back()->card;
  refuse_unless(card.context_id && !context_stack().back()->destroyed,
                CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed");
  return card;
}

Card &healthy_card() {
  Card &card = current_card();
  card.check_healthy();
  return card;
}

void sleep_unlocked(Lock &lock, double seconds) {
  if (seconds <= 0) return;
  const Unlocked unlocked(lock);
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace cusim
