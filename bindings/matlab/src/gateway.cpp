// The entry point: finds the command, and turns exceptions into the host's errors.
#include "gateway.hpp"

#include <cctype>
#include <cstring>
#include <map>

namespace gateway {
namespace {

std::map<std::string, Command::Function> &commands() {
    static std::map<std::string, Command::Function> table;
    return table;
}

// Status::no_such_device becomes cuferry:noSuchDevice.
std::string identifier(cuferry::Status status) {
    std::string result = "cuferry:";
    for (const char *letter = cuferry::status_name(status); *letter; letter++) {
        result += *letter == '_' ? static_cast<char>(std::toupper(*++letter)) : *letter;
    }
    return result;
}

// gateway.m runs this before any other command, and adds the remedy to its error.
const Command load("load", [](const Arguments &) -> Results {
    if (cuferry::version() != CUFERRY_VERSION) {
        throw HostError{"cuferry:build", "it is cuferry " + cuferry::version() +
                                             ", but the gateway was built for " CUFERRY_VERSION "."};
    }
    return {};
});

void dispatch(int wanted, mxArray **results, int given, const mxArray **arguments) {
    const auto command = commands().find(given > 0 ? text(arguments[0]) : "");
    if (command == commands().end()) {
        throw HostError{"cuferry:build", "The gateway has no such command. Run cuferry.build, then restart."};
    }
    const Results made = command->second(Arguments(arguments + 1, arguments + given));
    std::copy_n(made.begin(), std::min<std::size_t>(made.size(), std::max(wanted, 1)), results);
}

// Raising an error need not run destructors, so its texts go in memory that the host frees.
struct Failure {
    const char *identifier = nullptr, *message = nullptr;

    void set(const std::string &id, const std::string &what) {
        const auto keep = [](const std::string &s) {
            return std::strcpy(static_cast<char *>(mxMalloc(s.size() + 1)), s.c_str());
        };
        identifier = keep(id);
        message = keep(what);
    }
};

}  // namespace

Command::Command(const char *name, Function function) { commands()[name] = function; }

}  // namespace gateway

void mexFunction(int wanted, mxArray *results[], int given, const mxArray *arguments[]) {
    // The library's threads never end, so `clear all` must leave it loaded.
    // Once only, and without asking: in Octave mexIsLocked searches the path, which takes milliseconds.
    [[maybe_unused]] static const bool locked = (mexLock(), true);
    gateway::Failure failure;
    try {
        gateway::dispatch(wanted, results, given, arguments);
    } catch (const cuferry::Error &error) {
        failure.set(gateway::identifier(error.status()), error.what());
    } catch (const gateway::HostError &error) {
        failure.set(error.identifier, error.message);
    } catch (const std::out_of_range &) {
        failure.set("cuferry:badArgument", "The gateway was given too few arguments.");
    }
    // Running a statement lets the host act on Ctrl-C. Our error alone would let a try/catch swallow it in Octave.
    if (failure.message && gateway::interrupted()) mexEvalString("if true, end");
    if (failure.message) mexErrMsgIdAndTxt(failure.identifier, "%s", failure.message);
}
