package cuferry;

import java.util.function.Function;

/** What the forms of the distance operations share. A is the class of a Java array, and wrap its NdArray.of. */
final class Distance {
    private Distance() {
    }

    static <A> A matrix(Class<A> kind, Function<A, NdArray> wrap, A x, Metric metric, RunOptions run) {
        return Call.returning("distanceMatrix", run, call -> {
            NdArray points = rows("x", wrap, x);
            A out = call.result(kind, points.type(), cdistShape(points, points));
            matrix(call, points, wrap.apply(out), metric);
            return out;
        });
    }

    static <A> A flatMatrix(Class<A> kind, Function<A, NdArray> wrap, A x, int rows, int columns) {
        return Call.returning("distanceMatrix", RunOptions.DEFAULT, call -> {
            NdArray points = wrap.apply(x).reshape(rows, columns);
            A out = call.result(kind, points.type(), (long) rows * rows);
            matrix(call, points, wrap.apply(out).reshape(rows, rows), Metric.EUCLIDEAN);
            return out;
        });
    }

    static void matrix(Call call, NdArray x, NdArray out, Metric metric) {
        metric.addTo(call.in("x", x).out("out", out)).run("distance_matrix");
    }

    static <A> A cdist(Class<A> kind, Function<A, NdArray> wrap, A x, A y, Metric metric, RunOptions run) {
        return Call.returning("cdist", run, call -> {
            NdArray from = rows("x", wrap, x);
            NdArray to = rows("y", wrap, y);
            NdArray first = from.widthIfNoRows(to);
            NdArray second = to.widthIfNoRows(from);
            long[] shape = cdistShape(first, second);
            A out = call.result(kind, from.type(), shape);
            cdist(call, first, second, wrap.apply(out).reshape(shape), metric);
            return out;
        });
    }

    static void cdist(Call call, NdArray x, NdArray y, NdArray out, Metric metric) {
        metric.addTo(call.in("x", x).in("y", y).out("out", out)).run("cdist");
    }

    static <A> A pdist(Class<A> kind, Function<A, NdArray> wrap, Function<A[], NdArray> wrapRows, A[] x, Metric metric,
            RunOptions run) {
        return Call.returning("pdist", run, call -> {
            NdArray points = rows("x", wrapRows, x);
            A out = call.result(kind, points.type(), ResultShape.PDIST.of(points.layout(), null));
            pdist(call, points, wrap.apply(out), metric);
            return out;
        });
    }

    static void pdist(Call call, NdArray x, NdArray out, Metric metric) {
        metric.addTo(call.in("x", x).out("out", out)).run("pdist");
    }

    static <A> Neighbors<A> nearest(Class<A> kind, Function<A, NdArray> wrap, A queries, A points, int k, Metric metric,
            RunOptions run) {
        return Call.returning("nearest", run, call -> {
            NdArray from = rows("queries", wrap, queries);
            NdArray to = rows("points", wrap, points);
            NdArray first = from.widthIfNoRows(to);
            NdArray second = to.widthIfNoRows(from);
            long[] shape = ResultShape.NEAREST.of(first.layout(), second.layout(), (long) k, null);
            A distances = call.result(kind, from.type(), shape);
            int[][] indices = call.result(int[][].class, ElementType.INT32, shape);
            try (NativeArray wide = NativeArray.allocate(ElementType.INT64, shape)) {
                nearest(call, first, second, wrap.apply(distances).reshape(shape), wide, metric);
                long[] row = new long[k];
                for (int i = 0; i < indices.length; i++) {
                    call.stopIfDue();
                    wide.read((long) i * k, row);
                    for (int j = 0; j < k; j++) {
                        indices[i][j] = (int) row[j];
                    }
                }
            }
            return new Neighbors<>(distances, indices);
        });
    }

    static void nearest(Call call, NdArray queries, NdArray points, NdArray distances, NdArray indices, Metric metric) {
        metric.addTo(call.in("queries", queries).in("points", points).out("distances", distances)
            .out("indices", indices)).run("nearest");
    }

    /** No metric changes the shape of a result, so the options are left for the operation to check. */
    private static long[] cdistShape(NdArray x, NdArray y) {
        return ResultShape.CDIST.of(x.layout(), y.layout(), null);
    }

    /** Wraps a matrix, and adds the argument's name to a refusal of its rows. */
    private static <A> NdArray rows(String label, Function<A, NdArray> wrap, A matrix) {
        try {
            return wrap.apply(matrix);
        } catch (CuferryException refusal) {
            throw CuferryException.badArgument("in " + label + ", " + refusal.getMessage());
        }
    }
}
