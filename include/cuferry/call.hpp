// One call of an operation: its clock, its callbacks, and the name that its errors begin with.
#ifndef CUFERRY_CALL_HPP
#define CUFERRY_CALL_HPP

#include <algorithm>
#include <exception>
#include <limits>
#include <sstream>

#include "run.hpp"

namespace cuferry::detail {

class Call {
public:
    // The time limit counts from now, less what the caller has already spent of it.
    explicit Call(const RunOptions &run, Seconds spent = {}) : run_(run), spent_(spent) {}

    // For work that is done here before the library's: throws once the call is cancelled or out of time.
    void stop_if_due() {
        if (is_limited() && elapsed() >= run_.time_limit) throw out_of_time();
        if (!run_.cancelled || elapsed() < next_poll_) return;
        next_poll_ = elapsed() + Seconds(0.05);
        const bool cancelled = guarded([&] { return run_.cancelled(); });
        if (thrown_) std::rethrow_exception(thrown_);
        if (cancelled) throw Error(Status::cancelled, "cancelled while its arrays were being copied.");
    }

    // Calls an operation of cuferry.h with the arguments and then the run options, and throws its error.
    template <class Operation, class... Arguments>
    void invoke(Operation operation, Arguments... arguments) {
        auto options = sized<cuferry_run_options>();
        options.device = c_string(run_.device, "the device");
        options.memory_limit = run_.memory_limit;
        options.streams = run_.streams;
        options.threads = run_.threads;
        options.launch_budget = run_.launch_budget.count();
        options.time_limit = remaining();
        options.progress = run_.progress || run_.cancelled ? watch : nullptr;
        options.progress_context = this;
        options.stream = run_.stream;
        const int status = operation(arguments..., &options);
        if (thrown_) std::rethrow_exception(thrown_);
        if (status == CUFERRY_TIME_LIMIT && is_limited()) throw out_of_time();  // the library knows only the rest
        check(status);
    }

    bool callback_threw() const noexcept { return thrown_ != nullptr; }

private:
    using Clock = std::chrono::steady_clock;

    Seconds elapsed() const { return spent_ + (Clock::now() - start_); }
    bool is_limited() const { return run_.time_limit.count() > 0; }

    // The library takes 0 for no limit, and refuses what is neither that nor positive.
    double remaining() const {
        if (!is_limited()) return run_.time_limit.count();
        return (std::max)((run_.time_limit - elapsed()).count(), (std::numeric_limits<double>::min)());
    }

    Error out_of_time() const {
        std::ostringstream message;
        message << "the time limit of " << run_.time_limit.count() << " s ran out. Raise it, or work in parts.";
        return {Status::time_limit, message.str()};
    }

    // Keeps a callback's exception for later, since one that unwound through the library would end the process.
    template <class Callback>
    bool guarded(Callback callback) noexcept {
        try {
            return thrown_ || callback();
        } catch (...) {
            thrown_ = std::current_exception();
            return true;
        }
    }

    static int watch(double fraction, void *context) noexcept {
        auto &self = *static_cast<Call *>(context);
        return self.guarded([&] {
            if (self.run_.progress) self.run_.progress(fraction);
            return self.run_.cancelled && self.run_.cancelled();
        });
    }

    const RunOptions &run_;
    Seconds spent_, next_poll_{};
    Clock::time_point start_ = Clock::now();
    std::exception_ptr thrown_;
};

// Runs the body of a public function, which takes the Call. Its errors begin with that function's name.
template <class Body>
auto named(const char *function, const RunOptions &run, Body body) {
    Call call(run);
    try {
        return body(call);
    } catch (const Error &error) {
        if (call.callback_threw()) throw;
        throw renamed(error, function);
    }
}

}  // namespace cuferry::detail

#endif
