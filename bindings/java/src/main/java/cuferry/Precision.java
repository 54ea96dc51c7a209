package cuferry;

/** The arithmetic that an operation computes in. */
public enum Precision {
    /** {@code double}, whatever the inputs are. Each result is rounded to its type once. */
    DOUBLE,
    /** {@code float}, which is far faster on a GeForce card. The result is of single precision too. */
    SINGLE
}
