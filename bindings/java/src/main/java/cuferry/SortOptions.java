package cuferry;

/** The order of a sort. A value never changes: {@code SortOptions.DEFAULT.withDescending(true)}. */
public final class SortOptions {
    /** Ascending along the last axis, by all bits, with NaNs last. */
    public static final SortOptions DEFAULT = new SortOptions(false, false, 0, 0, -1);

    private final boolean descending;
    private final boolean nanFirst;
    private final int beginBit;
    private final int endBit;
    private final int axis;

    private SortOptions(boolean descending, boolean nanFirst, int beginBit, int endBit, int axis) {
        this.descending = descending;
        this.nanFirst = nanFirst;
        this.beginBit = beginBit;
        this.endBit = endBit;
        this.axis = axis;
    }

    /** Puts the largest key first. Equal keys still keep their order. */
    public SortOptions withDescending(boolean wanted) {
        return new SortOptions(wanted, nanFirst, beginBit, endBit, axis);
    }

    /** Puts NaNs first. Otherwise they go last, in both directions. */
    public SortOptions withNanFirst(boolean wanted) {
        return new SortOptions(descending, wanted, beginBit, endBit, axis);
    }

    /** Compares unsigned keys by the bits from {@code begin} to {@code end - 1} alone. Bit 0 is the lowest. */
    public SortOptions withBits(int begin, int end) {
        if (begin < 0 || begin >= end) {
            throw CuferryException.badArgument(
                "the bit range is " + begin + " to " + end + "; it must have 0 <= begin < end.");
        }
        return new SortOptions(descending, nanFirst, begin, end, axis);
    }

    /** Sorts each line along that axis by itself. 0 is the first axis, and -1 the last. */
    public SortOptions withAxis(int wanted) {
        return new SortOptions(descending, nanFirst, beginBit, endBit, wanted);
    }

    /** Returns a cuferry_sort_options. */
    Struct toStruct() {
        return new Struct(StructType.SORT_OPTIONS).putFlag("descending", descending).putFlag("nan_first", nanFirst)
            .putInt("begin_bit", beginBit).putInt("end_bit", endBit).putFlag("has_axis", true).putInt("axis", axis);
    }
}
