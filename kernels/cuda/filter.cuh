// The tensor cores' filter, for any kind of product. core/neighbors/tensor.go launches its kernels, and explains them.
//
// A warp multiplies 64 queries by 64 points at a time. Both lie in memory in the order of the instructions' fragments, so
// they go from the first-level cache straight into registers, and no warp ever waits for another.
#pragma once
#include "mma.cuh"
#include "selection.cuh"

// A pack is PACK rows, in steps of mma::WORDS words from each. There is an even number of steps.
constexpr int PACK = 64, STEP_WORDS = 8, FRAGMENTS = 4;
static_assert(STEP_WORDS == mma::WORDS && FRAGMENTS * mma::ROWS == PACK);
// A block has DOWN packs of queries, and ACROSS runs of packs of points: a warp for each pair of those.
constexpr int DOWN = 4, ACROSS = 2, BLOCK = 32 * DOWN * ACROSS;
// The lanes of a warp that share a query.
constexpr int QUAD = 4;
constexpr unsigned ALL_LANES = ~0u;

// A set as the filter reads it. The fragments go on for one step past the last pack.
struct Packs {
    unsigned* fragments;
    float* terms;  // one for each row
    long long count;
    int steps;

    __device__ mma::A* at(long long pack) const { return reinterpret_cast<mma::A*>(fragments) + pack * steps * FRAGMENTS * 32 + threadIdx.x % 32; }
};

// ---- Packing ----

constexpr int PACKING_THREADS = 32 * FRAGMENTS;

enum Role { POINTS, SAMPLE, QUERIES };

// The rows to pack: number i is row i * stride of a set, counted round and round. Beyond `count` there is padding.
struct Picked {
    long long count, stride, rows;
};

// A block makes a pack. A lane has two rows, and two adjacent words from each step of both. Which columns those are
// makes no difference to a product, as long as both sets agree.
struct Packer {
    Packs to;
    bool points;  // and not queries
    long long pack, rows[2];
    bool exists[2];

    __device__ static int place(int half) { return threadIdx.x / 32 * mma::ROWS + mma::a_row(threadIdx.x % 32, half); }
    __device__ static int first_word(int step) { return step * STEP_WORDS + threadIdx.x % QUAD * 2; }

    // Padding reads the last row.
    __device__ Packer(long long block, Picked picked, Packs packs, bool are_points) : to(packs), points(are_points), pack(block) {
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const long long number = pack * PACK + place(half);
            exists[half] = number < picked.count;
            rows[half] = min(number, picked.count - 1) * picked.stride % picked.rows;
        }
    }

    // Points become two fragments of B.
    __device__ void store(int step, const unsigned (&words)[2][2]) const {
        to.at(pack)[(step * FRAGMENTS + threadIdx.x / 32) * 32] =
            {{words[0][0], points ? words[0][1] : words[1][0], points ? words[1][0] : words[0][1], words[1][1]}};
    }

    // The terms of a lane's 16 points are adjacent.
    __device__ void store_term(int half, float term) const {
        const int row = place(half), at = points ? row % 8 / 2 * 16 + row / 8 * 2 + row % 2 : row;
        if (threadIdx.x % QUAD == 0) to.terms[pack * PACK + at] = term;
    }

    template <class T>
    __device__ static T row_sum(T own) {
        own += __shfl_xor_sync(ALL_LANES, own, 1);
        return own + __shfl_xor_sync(ALL_LANES, own, 2);
    }
};

// ---- Products ----

// Terms that decide a comparison whatever the product is. NEVER prevails.
constexpr float NEVER = -0x1p100f, ALWAYS = 0x1p80f;

// A lane has the pairs of 8 queries and 16 points.
constexpr int OWN_QUERIES = 2 * FRAGMENTS, OWN_POINTS = 4 * FRAGMENTS;

struct Operands {
    mma::A queries[FRAGMENTS], points[FRAGMENTS];

    __device__ void load(const mma::A* __restrict__ x, const mma::A* __restrict__ y) {
#pragma unroll
        for (int i = 0; i < FRAGMENTS; i++) points[i] = read(y + 32 * i), queries[i] = read(x + 32 * i);
    }

    __device__ static mma::A read(const mma::A* from) {
        const uint4 words = __ldg(reinterpret_cast<const uint4*>(from));
        return {{words.x, words.y, words.z, words.w}};
    }
};

struct PointTerms {
    float of[OWN_POINTS];

    __device__ void load(const float* terms, long long pack) {
#pragma unroll
        for (int i = 0; i < OWN_POINTS; i += 4) {
            const float4 four = __ldg(reinterpret_cast<const float4*>(terms + pack * PACK + threadIdx.x % QUAD * OWN_POINTS + i));
            of[i] = four.x, of[i + 1] = four.y, of[i + 2] = four.z, of[i + 3] = four.w;
        }
    }
};

// One warp's share of a grid: a pack of queries, and a run of packs of points.
struct Share {
    int top;
    long long run, first, end;

    __device__ Share(long long block, Packs x, Packs y, int length) {
        const int down = int(x.count + DOWN - 1) / DOWN, warp = threadIdx.x / 32;
        top = (int(block % down) * DOWN + warp % DOWN) * PACK;
        run = block / down * ACROSS + warp / DOWN;
        first = run * length, end = top < x.count * PACK ? min(first + length, y.count) : 0;
    }

    __device__ int query(int i) const { return top + i / 2 * mma::ROWS + mma::sum_row(threadIdx.x % 32, i % 2 * 2); }
};

template <class Kind>
struct Products {
    mma::Sums<typename Kind::Sum> sums[FRAGMENTS][2 * FRAGMENTS];

    // For the lane's query i and point j.
    __device__ typename Kind::Sum& of(int i, int j) { return sums[i / 2][j / 2].values[i % 2 * 2 + j % 2]; }

    __device__ void add(const Operands& operands) {
#pragma unroll
        for (int j = 0; j < 2 * FRAGMENTS; j++) {
            const unsigned* words = operands.points[j / 2].words + j % 2 * 2;
#pragma unroll
            for (int i = 0; i < FRAGMENTS; i++) Kind::multiply(sums[i][j], operands.queries[i], {{words[0], words[1]}});
        }
    }
};

// Multiplies a warp's share, a pack at a time. Each sum begins as start(i, the point's term), and finish gets them all with
// the points' terms and the pack's place in the run. Operands are fetched a step ahead of their use.
template <class Kind, class Start, class Finish>
__device__ void each_pack(const Share& share, Packs x, Packs y, Start start, Finish finish) {
    constexpr int STEP = FRAGMENTS * 32;
    const mma::A *queries = x.at(share.top / PACK), *points = y.at(share.first);
    const int length = int(share.end - share.first);
    Operands even, odd;
    PointTerms terms;
    even.load(queries, points);
    if (Kind::STARTS_WITH_TERMS) terms.load(y.terms, share.first);
#pragma unroll 1
    for (int done = 0; done < length; done++) {
        Products<Kind> products;
#pragma unroll
        for (int pair = 0; pair < OWN_QUERIES * OWN_POINTS; pair++) {
            const int i = pair / OWN_POINTS, j = pair % OWN_POINTS;
            products.of(i, j) = Kind::STARTS_WITH_TERMS ? start(i, terms.of[j]) : 0;
        }
#pragma unroll 1
        for (int step = 0; step < x.steps; step += 2, points += 2 * STEP) {
            odd.load(queries + (step + 1) * STEP, points + STEP);
            products.add(even);
            even.load(queries + (step + 2 < x.steps ? step + 2 : 0) * STEP, points + 2 * STEP);
            products.add(odd);
        }
        terms.load(y.terms, share.first + (Kind::STARTS_WITH_TERMS ? min(done + 1, length - 1) : done));
        finish(products, terms, done);
    }
}

// ---- The sample ----

// A query's best score in each of some groups of the sample. A group is the points of one lane in one run.
struct Maxima {
    float* scores;
    int groups;

    // A whole warp finds the one of that rank, where the best has rank 1.
    __device__ float ranked(int query, int rank) const {
        unsigned found = 0;
        for (unsigned bit = 1u << 31; bit; bit >>= 1) {
            if (reaching(query, score_of(found | bit)) >= rank) found |= bit;
        }
        return score_of(found);
    }

    // And how many are at least so good.
    __device__ int reaching(int query, float score) const {
        const float4* quads = reinterpret_cast<const float4*>(scores + query * groups);
        int count = 0;
#pragma unroll 2
        for (int quad = threadIdx.x % 32; quad < groups / QUAD; quad += 32) {
            const float4 four = quads[quad];
            count += (four.x >= score) + (four.y >= score) + (four.z >= score) + (four.w >= score);
        }
#if __CUDA_ARCH__ >= 800
        return __reduce_add_sync(ALL_LANES, count);
#else
        for (int other = 1; other < 32; other *= 2) count += __shfl_xor_sync(ALL_LANES, count, other);
        return count;
#endif
    }

    // Scores order as these numbers do.
    __device__ static float score_of(unsigned number) { return __uint_as_float(number >> 31 ? number ^ 1u << 31 : ~number); }
};

template <class Kind>
__device__ void score_sample(long long block, Kind kind, Packs x, Packs sample, int length, int queries, Maxima maxima) {
    const Share share(block, x, sample, length);
    if (share.first >= share.end) return;
    float best[OWN_QUERIES];
#pragma unroll
    for (int i = 0; i < OWN_QUERIES; i++) best[i] = NEVER;
    each_pack<Kind>(share, x, sample, [](int, float term) { return term; }, [&](Products<Kind>& products, const PointTerms& terms, int) {
#pragma unroll
        for (int i = 0; i < OWN_QUERIES; i++) {
            const float own = Kind::STARTS_WITH_TERMS ? 0 : x.terms[share.query(i)];
#pragma unroll
            for (int j = 0; j < OWN_POINTS; j++) best[i] = fmaxf(best[i], kind.score(products.of(i, j), own, terms.of[j]));
        }
    });
#pragma unroll
    for (int i = 0; i < OWN_QUERIES; i++) {
        if (share.query(i) < queries) maxima.scores[share.query(i) * maxima.groups + share.run * QUAD + threadIdx.x % QUAD] = best[i];
    }
}

// ---- Listing ----

// What the sample says of a query.
struct Threshold {
    double limit;  // every pair within it passes; the kind says in what measure
    float term, factor;
};

// Where the warps of the threshold kernels put what they find.
struct Thresholds {
    Threshold* of;
    unsigned* hopeless;  // counts the queries for which nothing is listed
    int rank;            // of the score in the sample that sets a threshold
    int crowded;         // so many groups with a point that passes foretell that the bin overflows

    // `least` is the lowest score that would pass.
    __device__ void set(int query, Threshold threshold, bool usable, float least, Maxima maxima, Bins bins) const {
        usable = maxima.reaching(query, least) < crowded && usable;
        if (threadIdx.x % 32 != 0) return;
        if (!usable) atomicAdd(hopeless, 1u);
        of[query] = {threshold.limit, usable ? threshold.term : NEVER, threshold.factor};
        bins.filled[query] = 0;
    }
};

// The pairs of a warp that have passed, on their way to the bins. Taking a place there takes so long that it is done for
// many at once.
struct Queue {
    static constexpr int EACH = 8, CAPACITY = 32 * EACH;
    unsigned* pairs;  // the point's place in the run, times PACK, plus the query's in its pack
    int size;

    __device__ void flush(const Share& share, Bins bins) {
        __syncwarp();
        unsigned own[EACH], places[EACH];
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            const int at = 32 * i + threadIdx.x % 32;
            own[i] = at < size ? pairs[at] : 0;
            places[i] = at < size ? atomicAdd(bins.filled + share.top + own[i] % PACK, 1u) : ~0u;
        }
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            if (places[i] < unsigned(bins.room)) bins.of(share.top + own[i] % PACK)[places[i]].point = share.first * PACK + own[i] / PACK;
        }
        __syncwarp();
        size = 0;
    }

    // Word f has a bit for each pair of the lane's queries 2f and 2f + 1, the first pair highest.
    __device__ void take(unsigned (&passed)[FRAGMENTS], int pack, const Share& share, Bins bins) {
        const int lane = threadIdx.x % 32;
        for (;;) {
            int fragment = FRAGMENTS - 1;
            unsigned word = passed[fragment];
#pragma unroll
            for (int f = FRAGMENTS - 2; f >= 0; f--) {
                if (passed[f]) fragment = f, word = passed[f];
            }
            const unsigned busy = __ballot_sync(ALL_LANES, word != 0);
            if (!busy) return;
            const int pair = 32 - __ffs(word), i = pair / OWN_POINTS, j = pair % OWN_POINTS;
            const int query = fragment * mma::ROWS + mma::sum_row(lane, 2 * i);
            const int point = pack * PACK + j / 2 * mma::COLUMNS + mma::sum_column(lane, j);
            if (word) pairs[size + __popc(busy & ((1u << lane) - 1))] = point * PACK + query;
#pragma unroll
            for (int f = 0; f < FRAGMENTS; f++) {
                if (f == fragment) passed[f] = word & (word - 1);
            }
            size += __popc(busy);
            if (size > CAPACITY - 32) flush(share, bins);
        }
    }
};

// Puts the points whose margin has no sign in their queries' bins. A query whose bin has overflowed gets no more, so
// data that lets everything pass can slow only the few blocks that run meanwhile.
template <class Kind>
__device__ void list_points(long long block, Kind kind, Packs x, Packs y, int length, int queries, const Threshold* thresholds,
                            Bins bins) {
    __shared__ unsigned queued[BLOCK / 32][Queue::CAPACITY];
    const Share share(block, x, y, length);
    if (share.first >= share.end) return;
    float own[OWN_QUERIES], factors[OWN_QUERIES];
#pragma unroll
    for (int i = 0; i < OWN_QUERIES; i++) {
        const int query = min(share.query(i), queries - 1);
        const unsigned filled = *static_cast<volatile unsigned*>(bins.filled + query);
        const float2 threshold = __ldg(reinterpret_cast<const float2*>(&thresholds[query].term));
        own[i] = (share.query(i) < queries) & (filled <= unsigned(bins.room)) ? threshold.x : NEVER, factors[i] = threshold.y;
    }
    Queue queue = {queued[threadIdx.x / 32], 0};
    each_pack<Kind>(share, x, y, [&](int i, float term) { return own[i] + term; }, [&](Products<Kind>& products, const PointTerms& terms, int pack) {
        unsigned passed[FRAGMENTS] = {};
#pragma unroll
        for (int pair = 0; pair < 2 * OWN_POINTS; pair++) {
#pragma unroll
            for (int f = 0; f < FRAGMENTS; f++) {
                const int i = 2 * f + pair / OWN_POINTS, j = pair % OWN_POINTS;
                passed[f] = __funnelshift_l(__float_as_uint(kind.margin(products.of(i, j), own[i], factors[i], terms.of[j])), passed[f], 1);
            }
        }
#pragma unroll
        for (int f = 0; f < FRAGMENTS; f++) passed[f] = ~passed[f];
        queue.take(passed, pack, share, bins);
    });
    if (queue.size > 0) queue.flush(share, bins);
}

// ---- Measuring and certifying ----

constexpr int MEASURING_THREADS = 128;

// The places in the bins of some queries, for which there are `warps` warps each.
struct Candidates {
    Bins bins;
    int top, queries, warps;

    // Gives each its key.
    template <class Measure>
    __device__ void measure(long long block, Shortlists lists, Measure key_of_pair) const {
        const int warp = int(block) * (MEASURING_THREADS / 32) + threadIdx.x / 32, query = top + warp / warps;
        if (query >= top + queries) return;
        Neighbour* bin = bins.of(query);
        for (int at = warp % warps * 32 + threadIdx.x % 32, size = bins.size(query); at < size; at += 32 * warps) {
            const long long point = bin[at].point;
            bin[at].key = lists.is_self(query, point) ? VACANT : key_of_pair(query, point);
        }
    }
};

// The numbers of the queries whose shortlists may lack a neighbour, in any order.
struct Unsettled {
    unsigned* count;
    int* numbers;

    // A thread checks one query. It is settled if its bin took all that passed, and its last neighbour is within the limit.
    template <class Within>
    __device__ void check(long long block, Shortlists lists, Bins bins, const Threshold* thresholds, Within within) const {
        const int query = int(block) * BLOCK + threadIdx.x;
        if (query >= lists.queries) return;
        const Key last = lists.threshold(query).key;
        const bool settled = bins.filled[query] <= unsigned(bins.room) && last != VACANT && within(query, last, thresholds[query].limit);
        if (!settled) numbers[atomicAdd(count, 1u)] = query;
    }
};
