#include "queue.h"

namespace cusim {
namespace {

void run_front(Lock &lock, Stream &stream) {
  Card &card = *stream.card;
  const Operation operation = std::move(stream.queue.front());
  stream.queue.pop_front();
  stream.running = true;
  for (const Mark &mark : operation.after) wait_for(lock, mark);
  if (operation.is_kernel) card.kernel_finished.wait(lock, [&] { return !card.kernel_running; });

  if (operation.run && !card.sticky_error && stream.context_id == card.context_id) {
    if (operation.is_kernel) card.kernel_running = true;
    try {
      const platform::DeviceAccess access;
      const double seconds = operation.run(lock);
      stream.seconds += seconds;
      card.clock_seconds += seconds;
    } catch (const std::bad_alloc &) {
      card.poison(CUDA_ERROR_OUT_OF_MEMORY);
    }
    if (operation.is_kernel) card.kernel_running = false;
  }

  if (operation.is_kernel) card.kernel_finished.notify_one();
  stream.running = false;
  ++stream.finished;
  stream.progress.notify_all();
}

// The default stream and the streams created without CU_STREAM_NON_BLOCKING wait for each other.
void add_implicit_waits(const Stream &stream, std::vector<Mark> &after) {
  const Card &card = *stream.card;
  if (stream.joins_default_stream) after.push_back(tail(card.default_stream));
  if (&stream != card.default_stream.get()) return;
  for (const auto &other : card.streams) {
    if (other->joins_default_stream) after.push_back(tail(other));
  }
}

std::shared_ptr<Stream> thread_stream(Card &card) {
  thread_local const uint64_t thread = driver().serial();
  auto &stream = card.thread_streams[thread];
  if (!stream) stream = new_stream(card, true);
  return stream;
}

}  // namespace

std::shared_ptr<Stream> new_stream(Card &card, bool joins_default_stream) {
  const auto forgotten = [](const auto &stream) {
    return stream.use_count() == 1 && stream->queue.empty();
  };
  card.streams.erase(std::remove_if(card.streams.begin(), card.streams.end(), forgotten),
                     card.streams.end());
  return card.streams.emplace_back(new Stream{&card, card.context_id, joins_default_stream});
}

std::shared_ptr<Stream> find_stream(Card &card, CUstream handle) {
  if (!handle || handle == CU_STREAM_LEGACY) return card.default_stream;
  if (handle == CU_STREAM_PER_THREAD) return thread_stream(card);
  return driver().streams.on(card, handle);
}

Stream *capture_reached_by(Stream &stream) {
  if (stream.capture) return &stream;
  if (&stream != stream.card->default_stream.get()) return nullptr;
  for (const auto &other : stream.card->streams) {
    if (other->joins_default_stream && other->capture) return other.get();
  }
  return nullptr;
}

void require_no_capture(Stream &stream) {
  Stream *captured = capture_reached_by(stream);
  if (!captured) return;
  captured->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  throw Failure{captured == &stream ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                    : CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                "a stream is being captured", true};
}

Mark enqueue(const std::shared_ptr<Stream> &stream, Operation operation) {
  refuse_unless(stream->context_id == stream->card->context_id, CUDA_ERROR_CONTEXT_IS_DESTROYED,
                "the context was destroyed");
  require_no_capture(*stream);
  add_implicit_waits(*stream, operation.after);
  stream->queue.push_back(std::move(operation));
  return {stream, ++stream->queued};
}

void wait_for(Lock &lock, Mark mark) {
  while (!reached(mark)) {
    if (mark.stream->running) {
      mark.stream->progress.wait(lock);
    } else {
      run_front(lock, *mark.stream);
    }
  }
}

void wait_for_card(Lock &lock, Card &card) {
  std::vector<Mark> marks;
  for (const auto &stream : card.streams) marks.push_back(tail(stream));
  for (const Mark &mark : marks) wait_for(lock, mark);
}

void poll(Lock &lock, Mark mark) {
  bool ran_kernel = false;
  while (!reached(mark) && !mark.stream->running) {
    const Operation &next = mark.stream->queue.front();
    const auto unmet = std::find_if_not(next.after.begin(), next.after.end(), reached);
    if (unmet != next.after.end()) return ran_kernel ? void() : poll(lock, *unmet);
    if (next.is_kernel && (ran_kernel || mark.stream->card->kernel_running)) return;
    ran_kernel |= next.is_kernel;
    run_front(lock, *mark.stream);
  }
}

}  // namespace cusim
