// The distance from a query to one point, with the bits of the tiled kernels, and the bound for a box of points.
// core/metric/norm.go explains each field of a Norm, and proves the bound.
#pragma once
#include "distance_formula.cuh"
#include "spatial.cuh"

enum NormTerm { SQUARES, ABSOLUTE, LARGEST };

struct Norm {
    NormTerm term;
    Formula formula;
    bool root, narrow, repairs;
    double constant, shrink;
    double tiny, huge, repair_scale, repair_floor;
    double weights[MOST_DIMS];
};

template <class T>
struct Query {
    // A box is measured at its point that is nearest to the aim.
    T at[MOST_DIMS], aim[MOST_DIMS], weights[MOST_DIMS];

    __device__ void set(int dim, T value, const Norm& norm) {
        double weight = 1;
        // Indexing by a variable would make each thread copy the kernel's parameters to local memory.
#pragma unroll
        for (int i = 0; i < MOST_DIMS; i++) weight = i == dim ? norm.weights[i] : weight;
        at[dim] = value, aim[dim] = isinf(value) ? -value : value, weights[dim] = T(weight);
    }
};

// This serves up to DIMS dimensions and, unless it is GENERAL, only norms with neither a shrink nor repairs.
template <class T, int DIMS, bool GENERAL>
class Ruler {
  public:
    __device__ Ruler(const Norm& norm, const Query<T>& query, int dims) : norm(norm), query(query), dims(dims) {}

    // The coordinates are WIDTH apart.
    __device__ T to_point(const T* point) const {
        T corner[DIMS];
        each_dim([&](int dim) { corner[dim] = point[dim * WIDTH]; });
        const T distance = conclude(corner, sum(corner));
        return narrowed(needs_repair(distance) ? repaired(corner, distance) : distance);
    }

    // No point in the box has a distance that comes before this.
    __device__ T to_box(const T* low, const T* high) const {
        T corner[DIMS];
        bool single = true;
        each_dim([&](int dim) {
            const T from = low[dim * WIDTH], to = high[dim * WIDTH], within = fmin(query.aim[dim], to);
            corner[dim] = within >= from ? within : from;  // which keeps the NaN of a box
            single &= from == to;
        });
        const T first = sum(corner);
        T bound = conclude(corner, first);
        if (needs_repair(bound)) {
            bound = bound < T(norm.tiny) ? fmin(repaired(corner, bound), T(norm.tiny)) : repaired(corner, bound);
        } else if (GENERAL && norm.repairs) {
            bound = fmin(bound, T(norm.huge));
        } else if (GENERAL && norm.shrink < 1 && !single && isfinite(first)) {
            bound = fmax(fmin(bound, MOST) * T(norm.shrink) - LEAST_NORMAL, T(0));
        }
        return narrowed(bound);
    }

  private:
    using Point = const T (&)[DIMS];
    static constexpr T MOST = T(sizeof(T) == 4 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
    static constexpr T LEAST_NORMAL = T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022);

    template <class Visit>
    __device__ void each_dim(Visit visit) const {
#pragma unroll
        for (int dim = 0; dim < DIMS; dim++) {
            if (dim == 0 || dim < dims) visit(dim);
        }
    }

    __device__ T sum(Point point) const {
        T total = 0;
        const auto size = [&](int dim) { return fabs(query.at[dim] - point[dim]); };
        if (norm.term == SQUARES) {
            each_dim([&](int dim) { total = fma(query.weights[dim] * size(dim), size(dim), total); });
        } else if (norm.term == ABSOLUTE) {
            each_dim([&](int dim) { total = fma(query.weights[dim], size(dim), total); });
        } else {
            each_dim([&](int dim) {
                const T term = query.weights[dim] * size(dim);
                total = (term > total) | isnan(term) ? term : total;
            });
        }
        return total;
    }

    __device__ T conclude(Point point, T first) const {
        if (GENERAL && norm.formula == MINKOWSKI) {
            T sums[2] = {first, 0};
            each_dim([&](int dim) { sums[1] += power_of_ratio(query.weights[dim] * fabs(query.at[dim] - point[dim]), first, T(norm.constant)); });
            return T(apply(MINKOWSKI, norm.constant, sums, 1));
        }
        const T rooted = norm.root ? sqrt(first) : first;
        if (norm.formula == AS_SUMMED) return rooted;
        return T(of_squares(GENERAL || norm.formula == HALF ? norm.formula : RESCALED, norm.constant, rooted));
    }

    __device__ T narrowed(T distance) const { return sizeof(T) == 8 && norm.narrow ? T(float(distance)) : distance; }

    __device__ bool needs_repair(T distance) const { return GENERAL && norm.repairs && suspect(distance, norm.tiny); }

    __device__ T repaired(Point point, T suspect) const {
        const bool tiny = suspect < T(norm.tiny);
        const double scale = tiny ? norm.repair_scale : 1 / norm.repair_scale;
        const auto scaled = [&](double value) {
            const double product = value * scale;
            return (isinf(product) && isfinite(value)) || fabs(product) < norm.repair_floor ? 0 : product;
        };
        double total = 0;
        each_dim([&](int dim) {
            const double difference = scaled(query.at[dim]) - scaled(point[dim]);
            total = fma(norm.weights[dim] * difference, difference, total);
        });
        return T(sqrt(total) / scale);
    }

    const Norm& norm;
    const Query<T>& query;
    const int dims;
};
