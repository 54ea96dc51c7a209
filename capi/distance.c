#include "_cgo_export.h"

int distanceMatrix(const double *in, int Vn, int Vx, double *out) {
    ENTER_GO(goPlainDistanceMatrix, ADDRESS(in), Vn, Vx, ADDRESS(out));
}

int cuferry_cdist(const void *x, const cuferry_layout *x_layout, const void *y, const cuferry_layout *y_layout,
                  void *out, const cuferry_layout *out_layout, const cuferry_distance_options *options,
                  const cuferry_run_options *run) {
    ENTER_GO(goCdist, ADDRESS(x), ADDRESS(x_layout), ADDRESS(y), ADDRESS(y_layout), ADDRESS(out),
             ADDRESS(out_layout), ADDRESS(options), ADDRESS(run));
}

int cuferry_distance_matrix(const void *x, const cuferry_layout *x_layout, void *out,
                            const cuferry_layout *out_layout, const cuferry_distance_options *options,
                            const cuferry_run_options *run) {
    ENTER_GO(goDistanceMatrix, ADDRESS(x), ADDRESS(x_layout), ADDRESS(out), ADDRESS(out_layout), ADDRESS(options),
             ADDRESS(run));
}

int cuferry_pdist(const void *x, const cuferry_layout *x_layout, void *out, const cuferry_layout *out_layout,
                  const cuferry_distance_options *options, const cuferry_run_options *run) {
    ENTER_GO(goPdist, ADDRESS(x), ADDRESS(x_layout), ADDRESS(out), ADDRESS(out_layout), ADDRESS(options), ADDRESS(run));
}

int cuferry_nearest(const void *queries, const cuferry_layout *queries_layout, const void *points,
                    const cuferry_layout *points_layout, void *distances, const cuferry_layout *distances_layout,
                    void *indices, const cuferry_layout *indices_layout, const cuferry_distance_options *options,
                    const cuferry_run_options *run) {
    ENTER_GO(goNearest, ADDRESS(queries), ADDRESS(queries_layout), ADDRESS(points), ADDRESS(points_layout),
             ADDRESS(distances), ADDRESS(distances_layout), ADDRESS(indices), ADDRESS(indices_layout),
             ADDRESS(options), ADDRESS(run));
}

int cuferry_cdist_result(const cuferry_layout *x_layout, const cuferry_layout *y_layout,
                         const cuferry_distance_options *options, cuferry_layout *result) {
    ENTER_GO(goCdistResult, ADDRESS(x_layout), ADDRESS(y_layout), ADDRESS(options), ADDRESS(result));
}

int cuferry_pdist_result(const cuferry_layout *x_layout, const cuferry_distance_options *options,
                         cuferry_layout *result) {
    ENTER_GO(goPdistResult, ADDRESS(x_layout), ADDRESS(options), ADDRESS(result));
}

int cuferry_nearest_result(const cuferry_layout *queries_layout, const cuferry_layout *points_layout, int64_t k,
                           const cuferry_distance_options *options, cuferry_layout *result) {
    ENTER_GO(goNearestResult, ADDRESS(queries_layout), ADDRESS(points_layout), k, ADDRESS(options), ADDRESS(result));
}
