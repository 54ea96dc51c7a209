// Stream order. Work runs as late as CUDA allows: when something waits for it, on the waiting
// thread.
#pragma once

#include "state.h"

namespace cusim {

std::shared_ptr<Stream> new_stream(Card &card, bool joins_default_stream);

// Understands the default streams' handles too.
std::shared_ptr<Stream> find_stream(Card &card, CUstream handle);

// The stream itself if it is being captured, or one being captured that it would wait for, or null.
Stream *capture_reached_by(Stream &stream);

// Graphs are not simulated, so any use of such a stream fails, and invalidates the capture.
void require_no_capture(Stream &stream);

inline Mark tail(const std::shared_ptr<Stream> &stream) { return {stream, stream->queued}; }
inline bool reached(const Mark &mark) {
  return !mark.stream || mark.stream->finished >= mark.count;
}

Mark enqueue(const std::shared_ptr<Stream> &stream, Operation operation);

// These three let go of the lock while work runs. Work on a poisoned card is dropped.
void wait_for(Lock &lock, Mark mark);
void wait_for_card(Lock &lock, Card &card);

// Advances by one kernel at most, and not while another thread is in the way.
void poll(Lock &lock, Mark mark);

}  // namespace cusim
