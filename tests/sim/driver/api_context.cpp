// Contexts. Those from cuCtxCreate share the primary context's streams, and hold a retain of it.
#include "call.h"
#include "queue.h"
#include "regions.h"

using namespace cusim;

namespace {

Context &context_of(CUcontext handle) {
  require_initialised();
  for (size_t i = 0; i < driver().profile->cards.size(); ++i) {
    if (handle == driver().cards[i].primary.handle()) return driver().cards[i].primary;
  }
  for (Context &context : driver().created_contexts) {
    if (handle == context.handle() && !context.destroyed) return context;
  }
  throw Failure{CUDA_ERROR_INVALID_CONTEXT, "unknown context", true};
}

// As in CUDA, a primary context keeps its handle across resets; only its id changes.
void destroy_primary(Card &card) {
  card.context_id = 0;
  card.default_stream.reset();
  card.streams.clear();
  card.thread_streams.clear();
  card.backlogs.clear();
  driver().streams.remove_all(card);
  driver().events.remove_all(card);
  driver().modules.remove_all(card);
  driver().functions.remove_all(card);
  remove_regions([&](const Region &region) { return region.card == &card; });
}

void retain(Lock &lock, Card &card) {
  refuse_unless(!card.model.busy, CUDA_ERROR_DEVICE_UNAVAILABLE, "another process has the card");
  if (!card.context_id) sleep_unlocked(lock, driver().profile->context_delay_seconds);
  if (!card.context_id) {  // Another thread may have made it meanwhile.
    card.check_healthy();
    card.context_id = driver().serial();
    card.default_stream = new_stream(card, false);
  }
  ++card.retains;
}

void release(Lock &lock, Card &card) {
  require(card.retains > 0, CUDA_ERROR_INVALID_CONTEXT, "more releases than retains");
  if (--card.retains == 0) wait_for_card(lock, card);
  if (card.retains == 0) destroy_primary(card);  // Another thread may have retained it meanwhile.
}

void push(Context &context) {
  context_stack().push_back(&context);
  ++context.card->context_depth;
}

Context &pop() {
  Context &context = *context_stack().back();
  context_stack().pop_back();
  --context.card->context_depth;
  return context;
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return call("cuDevicePrimaryCtxRetain", [&](Lock &lock) {
    Card &card = card_at(device);
    CUcontext &result = non_null(context);
    retain(lock, card);
    result = card.primary.handle();
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return releasing_call("cuDevicePrimaryCtxRelease",
                        [&](Lock &lock) { release(lock, card_at(device)); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return call("cuDevicePrimaryCtxReset", [&](Lock &lock) {
    Card &card = card_at(device);
    wait_for_card(lock, card);
    destroy_primary(card);
  });
}

CUresult cuCtxCreate(CUcontext *context, unsigned, CUdevice device) {
  return call("cuCtxCreate", [&](Lock &lock) {
    Card &card = card_at(device);
    CUcontext &result = non_null(context);
    retain(lock, card);
    push(driver().created_contexts.emplace_back(Context{&card}));
    result = context_stack().back()->handle();
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return releasing_call("cuCtxDestroy", [&](Lock &lock) {
    Context &context = context_of(handle);
    require(&context != &context.card->primary, CUDA_ERROR_INVALID_CONTEXT, "a primary context");
    context.destroyed = true;
    if (!context_stack().empty() && context_stack().back() == &context) pop();
    wait_for_card(lock, *context.card);
    remove_regions([&](const Region &region) { return region.context == &context; });
    release(lock, *context.card);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call("cuCtxPushCurrent", [&](Lock &) { push(context_of(context)); });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  return releasing_call("cuCtxPopCurrent", [&](Lock &) {
    require_initialised();
    require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT, "no context to pop");
    const CUcontext popped = pop().handle();
    if (context) *context = popped;
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return call("cuCtxSetCurrent", [&](Lock &) {
    require_initialised();
    Context *context = handle ? &context_of(handle) : nullptr;
    if (!context_stack().empty()) pop();
    if (context) push(*context);
  });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return call("cuCtxGetCurrent", [&](Lock &) {
    require_initialised();
    non_null(context) = context_stack().empty() ? nullptr : context_stack().back()->handle();
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  return call("cuCtxGetId", [&](Lock &) {
    const Card &card = context ? *context_of(context).card : current_card();
    refuse_unless(card.context_id, CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed");
    non_null(id) = card.context_id;
  });
}

CUresult cuCtxSynchronize() {
  return call("cuCtxSynchronize", [&](Lock &lock) {
    Card &card = current_card();
    wait_for_card(lock, card);
    card.check_healthy();
  });
}
