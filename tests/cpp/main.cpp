#include <iostream>
#include <map>

#include "harness.hpp"

static std::map<std::string, void (*)()> &tests() {
    static std::map<std::string, void (*)()> all;
    return all;
}

Test::Test(const char *name, void (*body)()) { tests()[name] = body; }

bool on_gpu() {
    const char *device = std::getenv("CUFERRY_DEVICE");
    return device && std::string(device) == "gpu";
}

bool fails(cuferry::Status status, const std::string &text, const std::function<void()> &action) {
    try {
        action();
    } catch (const cuferry::Error &error) {
        if (error.status() == status && std::string(error.what()).find(text) != std::string::npos) return true;
        std::cout << cuferry::status_name(error.status()) << ": " << error.what() << "\n";
    }
    return false;
}

int main() {
    int failures = 0;
    for (const auto &[name, body] : tests()) {
        try {
            body();
            std::cout << "passed: " << name << "\n";
        } catch (const std::exception &error) {
            std::cout << "FAILED: " << name << ": " << error.what() << "\n";
            failures++;
        }
    }
    return failures != 0;
}
