// Streams and events.
#include <utility>

#include "call.h"
#include "queue.h"

using namespace cusim;

namespace {

// The first query about a mark runs nothing, since programs use one to flush a queue. A repeated
// query is a wait, and makes progress.
void query(Lock &lock, const Card &card, Mark mark, uint64_t &last_queried) {
  if (std::exchange(last_queried, mark.count) == mark.count) poll(lock, mark);
  card.check_healthy();
  refuse_unless(reached(mark), CUDA_ERROR_NOT_READY, nullptr);
}

// Events of one stream leave out other streams' work, so that a measurement does not depend on how
// the host's threads happened to interleave.
double seconds_between(const Event &start, const Event &end) {
  return start.mark.stream == end.mark.stream
             ? end.time->stream_seconds - start.time->stream_seconds
             : end.time->card_seconds - start.time->card_seconds;
}

}  // namespace

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return call("cuStreamCreate", [&](Lock &) {
    Card &card = healthy_card();
    require(stream && flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE,
            "null pointer or unknown flags");
    // As in CUDA, the handle points to memory that can be read. It is never freed.
    const auto handle = reinterpret_cast<CUstream>(new uint64_t{});
    *stream = driver().streams.add(new_stream(card, flags == CU_STREAM_DEFAULT), handle);
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return releasing_call("cuStreamDestroy", [&](Lock &) {
    const Card &card = current_card();
    driver().streams.on(card, stream)->capture = CU_STREAM_CAPTURE_STATUS_NONE;
    driver().streams.remove(stream);
    card.check_healthy();
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return call("cuStreamSynchronize", [&](Lock &lock) {
    Card &card = current_card();
    const auto stream = find_stream(card, handle);
    require_no_capture(*stream);
    wait_for(lock, tail(stream));
    card.check_healthy();
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return call("cuStreamQuery", [&](Lock &lock) {
    Card &card = healthy_card();
    const auto stream = find_stream(card, handle);
    require_no_capture(*stream);
    query(lock, card, tail(stream), stream->queued_at_last_query);
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return call("cuStreamWaitEvent", [&](Lock &) {
    Card &card = healthy_card();
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "flags must be 0");
    enqueue(find_stream(card, stream), {nullptr, {driver().events.on_any_card(event)->mark}});
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode) {
  return call("cuStreamBeginCapture", [&](Lock &) {
    Card &card = healthy_card();
    const auto stream = find_stream(card, handle);
    require(stream != card.default_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "the legacy stream cannot be captured");
    require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE, "already being captured");
    stream->capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return call("cuStreamEndCapture", [&](Lock &) {
    const auto stream = find_stream(healthy_card(), handle);
    require(stream->capture, CUDA_ERROR_ILLEGAL_STATE, "not being captured");
    non_null(graph) = nullptr;
    refuse_unless(std::exchange(stream->capture, CU_STREAM_CAPTURE_STATUS_NONE) ==
                      CU_STREAM_CAPTURE_STATUS_ACTIVE,
                  CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the stream was used during its capture");
    *graph = reinterpret_cast<CUgraph>(driver().serial() << 8);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return releasing_call("cuGraphDestroy",
                        [&](Lock &) { require(graph, CUDA_ERROR_INVALID_VALUE, "null graph"); });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return call("cuStreamIsCapturing", [&](Lock &) {
    const auto stream = find_stream(healthy_card(), handle);
    refuse_unless(stream->capture || !capture_reached_by(*stream),
                  CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "a blocking stream is being captured");
    non_null(status) = stream->capture;
  });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return call("cuEventCreate", [&](Lock &) {
    Card &card = healthy_card();
    constexpr unsigned known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING;
    require(event && !(flags & ~known), CUDA_ERROR_INVALID_VALUE, "null pointer or unknown flags");
    const bool timed = !(flags & CU_EVENT_DISABLE_TIMING);
    *event = driver().events.add(std::make_shared<Event>(Event{&card, timed}), driver().serial());
  });
}

CUresult cuEventDestroy(CUevent event) {
  return releasing_call("cuEventDestroy", [&](Lock &) {
    const Card &card = current_card();
    driver().events.on(card, event);
    driver().events.remove(event);
    card.check_healthy();
  });
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
  return call("cuEventRecord", [&](Lock &) {
    Card &card = healthy_card();
    const auto event = driver().events.on(card, handle);
    const auto stream = find_stream(card, stream_handle);
    const auto time = std::make_shared<Timestamp>();
    event->mark = enqueue(stream, {[time, owner = stream.get()](Lock &) {
                            *time = {owner->card->clock_seconds, owner->seconds};
                            return 0.0;
                          }});
    event->time = time;
    event->queried = 0;
  });
}

CUresult cuEventQuery(CUevent handle) {
  return call("cuEventQuery", [&](Lock &lock) {
    const Card &card = healthy_card();
    const auto event = driver().events.on(card, handle);
    query(lock, card, event->mark, event->queried);
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call("cuEventSynchronize", [&](Lock &lock) {
    const Card &card = current_card();
    wait_for(lock, driver().events.on(card, event)->mark);
    card.check_healthy();
  });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start_handle, CUevent end_handle) {
  return call("cuEventElapsedTime", [&](Lock &) {
    const Card &card = healthy_card();
    const auto start = driver().events.on(card, start_handle),
               end = driver().events.on(card, end_handle);
    require(start->timed && end->timed && start->time && end->time, CUDA_ERROR_INVALID_HANDLE,
            "event without timing, or never recorded");
    refuse_unless(reached(start->mark) && reached(end->mark), CUDA_ERROR_NOT_READY, nullptr);
    non_null(milliseconds) = float(1e3 * seconds_between(*start, *end));
  });
}
