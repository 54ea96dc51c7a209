package cuferry;

import java.util.function.Function;

/** What the short forms of nearest share. */
final class Nearest {
    private Nearest() {
    }

    static <A> Neighbors<A> result(Class<A> kind, Function<A, NdArray> wrap, NdArray queries, NdArray points, int k,
            Metric metric, RunOptions run) {
        long m = queries.shape()[0];
        long n = points.shape()[0];
        if (k < 0 || k > n) {
            throw CuferryException.badArgument(
                "nearest: k is " + k + ", but it must be from 0 to the number of points, " + n + ".");
        }
        A distances = JavaArrays.result("nearest", kind, queries.type(), m, k);
        int[][] indices = JavaArrays.result("nearest", int[][].class, ElementType.INT32, m, k);
        try (NativeArray wide = NativeArray.allocate(ElementType.INT64, m, k)) {
            Cuferry.nearest(queries.widthIfNoRows(points), points.widthIfNoRows(queries),
                wrap.apply(distances).reshape(m, k), wide, metric, run);
            long[] row = new long[k];
            for (int i = 0; i < m; i++) {
                wide.read((long) i * k, row);
                for (int j = 0; j < k; j++) {
                    indices[i][j] = (int) row[j];
                }
            }
        }
        return new Neighbors<>(distances, indices);
    }
}
