// Runs each built-in operation on data whose answer is known, and fails unless every value is right.
#include <array>
#include <cmath>
#include <cuferry.hpp>
#include <iostream>
#include <numeric>
#include <vector>

// Points along a line, 5 apart.
static bool distances() {
    std::vector<std::array<double, 2>> points;
    for (int i = 0; i < 600; i++) points.push_back({3.0 * i, 4.0 * i});
    const auto result = cuferry::distance_matrix(points);
    bool right = true;
    for (int i = 0; i < 600; i++) {
        for (int j = 0; j < 600; j++) right &= result(i, j) == 5 * std::abs(i - j);
    }
    return right;
}

// The values start as positions, so they must end in the order of the standard library's stable sort.
static bool sorting() {
    std::vector<std::uint32_t> keys(100'000), values(keys.size());
    std::iota(values.begin(), values.end(), 0u);
    for (std::uint32_t i : values) keys[i] = i % 9973 * 2654435761u;
    const auto [sorted, moved] = cuferry::sort_pairs(keys, values);
    std::stable_sort(values.begin(), values.end(), [&](std::uint32_t i, std::uint32_t j) { return keys[i] < keys[j]; });
    bool right = true;
    for (std::size_t i = 0; i < keys.size(); i++) right &= moved[i] == values[i] && sorted[i] == keys[values[i]];
    return right;
}

// Ones with themselves give exactly 1, 2, ..., 10000, ..., 2, 1.
static bool convolution() {
    const std::vector<float> ones(10'000, 1);
    const auto result = cuferry::convolve(ones, ones);
    bool right = result.size() == 19'999;
    for (std::size_t k = 0; k < result.size(); k++) right &= result[k] == float(std::min(k + 1, 19'999 - k));
    return right;
}

// Unit cosines at bins 2, 3 and 5 of 16 have a DFT of 8 at those bins and their mirrors, and of 0 elsewhere.
static bool bispectrum() {
    std::vector<double> signal(16 * 50);
    for (std::size_t t = 0; t < signal.size(); t++) {
        for (int bin : {2, 3, 5}) signal[t] += std::cos(std::acos(-1.0) * bin * double(t) / 8);
    }
    const auto result = cuferry::bispectrum<cuferry::BispectrumOutput::magnitude>(signal, {16});
    const int dft[] = {0, 0, 8, 8, 0, 8, 0, 0, 0, 0, 0, 8, 0, 8, 8, 0};
    bool right = result.shape() == cuferry::Shape{50, 16, 16};
    for (std::size_t at = 0; at < result.size(); at++) {
        const std::size_t j = at / 16 % 16, k = at % 16;
        right &= std::abs(result[at] - dft[j] * dft[k] * dft[(j + k) % 16]) < 1e-8;
    }
    return right;
}

static void check(const std::string &name, bool right) {
    if (!right) throw std::runtime_error(name + ": WRONG on " + cuferry::last_report().device);
    std::cout << name << ": right on " << cuferry::last_report().device << "\n";
}

int main() {
    try {
        check("distances", distances());
        check("sort", sorting());
        check("convolution", convolution());
        check("bispectrum", bispectrum());
    } catch (const std::exception &error) {
        std::cerr << error.what() << "\n";
        return 1;
    }
}
