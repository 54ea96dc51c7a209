// The sines and arcs of the haversine distance. core/metric/sphere.go is the CPU's twin, and explains each step.
#pragma once

constexpr double HALF_PI_HIGH = 0x1.921fb54442d18p0, HALF_PI_LOW = 0x1.1a62633145c07p-54;

__device__ inline void sine_and_cosine(double angle, double& sine, double& cosine) {
    if (!(fabs(angle) <= 0x1p40)) {
        sine = cosine = __longlong_as_double(0x7ff8LL << 48);
        return;
    }
    const double quarters = rint(angle * (1 / HALF_PI_HIGH));
    const double rest = fma(-quarters, HALF_PI_LOW, fma(-quarters, HALF_PI_HIGH, angle)), square = rest * rest;
    double s = 1, c = 1;
#pragma unroll
    for (int n = 16; n > 0; n -= 2) {
        s = fma(square * (-1.0 / ((n + 1) * n)), s, 1.0);
        c = fma(square * (-1.0 / (n * (n - 1))), c, 1.0);
    }
    s *= rest;
    const long long turned = static_cast<long long>(quarters);
    sine = turned & 1 ? c : s, cosine = turned & 1 ? -s : c;
    if (turned & 2) sine = -sine, cosine = -cosine;
}

__device__ inline double arcsine_ratio(double square) {
    double p = fma(0.02875785136741935, square, -0.014851887071246024);
    p = fma(fma(p, square, 0.017400879442694764), square, 0.005457506718639446);
    p = fma(fma(p, square, 0.010322814350186171), square, 0.01147917741518481);
    p = fma(fma(p, square, 0.013971212973552949), square, 0.017352392720869973);
    p = fma(fma(p, square, 0.02237217294214989), square, 0.030381944138531247);
    p = fma(fma(p, square, 0.04464285714635543), square, 0.07499999999998433);
    return fma(fma(p, square, 0.16666666666666669), square, 1.0);
}

__device__ inline double arc_over(double squares) {
    const double chord = sqrt(squares);
    const double square = squares <= 1 ? squares / 4 : chord > 2 ? 0 : (2 - chord) / 4, ratio = arcsine_ratio(square);
    return squares <= 1 ? chord * ratio : fma(-4 * sqrt(square), ratio, 2 * HALF_PI_HIGH);
}

// The inverse of arc_over, but for a few roundings. It keeps a NaN.
__device__ inline double squares_under(double arc) {
    double sine, cosine;
    sine_and_cosine(arc / 2, sine, cosine);
    return arc > 2 * HALF_PI_HIGH ? 4 : 4 * sine * sine;
}
