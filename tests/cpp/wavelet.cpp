#include <random>

#include "harness.hpp"

using cuferry::BispectrumOutput;
using cuferry::Shape;
using cuferry::Status;
using Complex = std::complex<double>;

// Two signals of 20 samples.
static std::vector<double> two_signals(unsigned seed) {
    std::mt19937 random(seed);
    std::vector<double> values(40);
    std::generate(values.begin(), values.end(), [&] { return double(random() % 9) - 4; });
    return values;
}

// W(f, t) of 20 samples, by plain DFTs.
template <class T>
static Complex by_dft(const T *x, double f, int t, const cuferry::WaveletOptions &options) {
    const int pad = options.pad ? int(options.pad) : 64;
    const double k = 2 * M_PI * options.f0;
    const auto bell = [](double square) { return std::exp(-square / 2); };
    Complex sum;
    for (int bin = 1; 2 * bin < pad; bin++) {
        const double ratio = bin * options.sample_rate / pad / f;
        const double gain = options.wavelet == "morlet"
                                ? bell(std::pow(k * (ratio - 1), 2)) - bell(k * k * (ratio * ratio + 1))
                                : bell(std::pow(k * std::log(ratio), 2));
        for (int s = 0; s < 20; s++) sum += x[s] * gain * std::polar(1., 2 * M_PI * bin * (t - s) / pad);
    }
    return sum / double(pad);
}

static Test wavelet_formula("the wavelet transform of a batch matches its formula", [] {
    const std::vector<double> real = two_signals(1), imaginary = two_signals(2), f = {3, 1.5, 5};
    std::vector<Complex> x;
    for (std::size_t i = 0; i < 40; i++) x.emplace_back(real[i], imaginary[i]);
    const cuferry::WaveletOptions morlet{10, "morlet", 0.5, 45};
    const cuferry::Array<Complex> wide = cuferry::wavelet_transform(cuferry::view(x, {2, 20}), f, morlet);
    cuferry::Array<std::complex<float>> narrow({2, 3, 20});
    cuferry::wavelet_transform_into<float>(cuferry::view(real, {2, 20}), f, narrow, {10});
    CHECK(wide.shape() == Shape{2, 3, 20});
    for (std::size_t at = 0; at < wide.size(); at++) {
        const std::size_t first = at / 60 * 20;
        CHECK(std::abs(wide[at] - by_dft(&x[first], f[at / 20 % 3], int(at % 20), morlet)) < 1e-12);
        CHECK(std::abs(Complex(narrow[at]) - by_dft(&real[first], f[at / 20 % 3], int(at % 20), {10})) < 1e-4);
    }
});

static Test wavelet_cross("the wavelet cross-bispectrum of a batch matches its formula", [] {
    const std::vector<double> signals[] = {two_signals(1), two_signals(2), two_signals(3)};
    const std::vector<double> f = {1, 2}, g = {1.5, 2.5, 1.25};
    const auto x = cuferry::view(signals[0], {2, 20}), y = cuferry::view(signals[1], {2, 20}),
               z = cuferry::view(signals[2], {2, 20});
    const cuferry::WaveletOptions options{10, "", 0.25, 24, 10, 3, true, g};
    const cuferry::Array<Complex> stack = cuferry::wavelet_bispectrum(x, y, z, f, options);
    cuferry::Array<double> coherence(cuferry::wavelet_bispectrum_shape(x.shape(), 2, options));
    cuferry::wavelet_bispectrum_into<BispectrumOutput::bicoherence>(x, y, z, f, coherence, options);
    CHECK(stack.shape() == Shape{2, 4, 2, 3});
    for (std::size_t at = 0; at < stack.size(); at++) {
        const std::size_t first = at / 24 * 20;
        const double row = f[at / 3 % 2], column = g[at % 3];
        const int start = int(at / 6 % 4) * 3, cone = int(std::ceil(7.5 / std::min(row, column)));
        const int begin = std::max(start, cone), end = std::min(start + 10, 20 - cone);
        Complex sum;
        double pairs = 0, thirds = 0;
        for (int t = begin; t < end; t++) {
            const Complex third = by_dft(&signals[2][first], row + column, t, options);
            const Complex pair =
                by_dft(&signals[0][first], row, t, options) * by_dft(&signals[1][first], column, t, options);
            sum += pair * std::conj(third);
            pairs += std::norm(pair);
            thirds += std::norm(third);
        }
        CHECK(std::abs(stack[at] - sum / double(end - begin)) < 1e-12);
        CHECK(std::abs(coherence[at] - std::norm(sum) / (pairs * thirds)) < 1e-10);
    }
});

static Test wavelet_triad("three cosines have a wavelet bispectrum of 1/8", [] {
    std::vector<float> x;
    for (int t = 0; t < 64; t++) {
        const double turn = M_PI * t / 32;
        x.push_back(float(std::cos(8 * turn + 0.5) + std::cos(12 * turn + 0.25) + std::cos(20 * turn)));
    }
    const cuferry::WaveletOptions options{64, "", 4, 64};
    const cuferry::Array<std::complex<float>> stack = cuferry::wavelet_bispectrum(x, {8, 12, 30}, options);
    CHECK(std::abs(stack(0, 0, 1) - std::polar(0.125f, 0.75f)) < 1e-6 && std::isnan(stack(0, 2, 2).real()));

    const std::vector<double> wide(x.begin(), x.end());
    const auto deep = cuferry::view(wide, {1, 1, 64});
    constexpr auto magnitude = BispectrumOutput::magnitude;
    const cuferry::Array<float> single = cuferry::wavelet_bispectrum<magnitude, float>(deep, {8, 12}, options);
    CHECK(single.shape() == Shape{1, 1, 1, 2, 2} && std::abs(single[1] - 0.125) < 1e-5);
    std::vector<double> out(4);
    cuferry::RunOptions run;
    cuferry::wavelet_bispectrum_into<magnitude>(wide, {8, 12}, cuferry::view(out, {1, 2, 2}), options, run);
    CHECK(std::abs(out[2] - 0.125) < 1e-6);
});

static Test wavelet_errors("wavelets refuse bad arguments", [] {
    const std::vector<double> x = two_signals(1), shorter(39), f = {0.1};
    const auto refused = [&](const std::string &text, const cuferry::WaveletOptions &options) {
        return fails(Status::bad_argument, text, [&] { cuferry::wavelet_bispectrum(x, f, options); });
    };
    CHECK(refused("wavelet_bispectrum: sample_rate", {0}) && refused("f0", {1, "", 0}) && refused("0.1", {0.15}));
    CHECK(refused("nope", {1, "nope"}) && refused("39", {1, "", 1, 39}) && refused("41", {1, "", 1, 0, 41}));
    CHECK(fails(Status::bad_argument, "39", [&] { cuferry::wavelet_bispectrum(x, x, shorter, f, {}); }));
    CHECK(fails(Status::bad_argument, "window", [&] { cuferry::wavelet_transform(x, f, {1, "", 1, 0, 8}); }));
    CHECK(fails(Status::bad_argument, "wavelet_transform: frequencies2",
                [&] { cuferry::wavelet_transform(x, f, {1, "", 1, 0, 0, 0, false, f}); }));
});

static Test octaves("log frequencies are evenly spaced in octaves", [] {
    CHECK(cuferry::log_frequencies(1, 9, 1) == std::vector<double>{1, 2, 4, 8});
    const std::vector<double> fine = cuferry::log_frequencies(3, 6);
    CHECK(fine.size() == 33 && std::abs(fine[16] - 3 * std::sqrt(2.)) < 1e-14);
    CHECK(fails(cuferry::Status::bad_argument, "voices", [] { cuferry::log_frequencies(1, 2, 0); }));
});
