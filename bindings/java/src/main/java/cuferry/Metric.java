package cuferry;

/** A kind of distance. */
public final class Metric {
    /** The straight-line distance. */
    public static final Metric EUCLIDEAN = new Metric("euclidean");
    /** The square of the Euclidean distance. */
    public static final Metric SQEUCLIDEAN = new Metric("sqeuclidean");

    private final String name;

    private Metric(String name) {
        this.name = name;
    }

    /** Returns a cuferry_distance_options. */
    Struct toStruct() {
        return new Struct().putText(name);
    }

    @Override
    public String toString() {
        return name;
    }
}
