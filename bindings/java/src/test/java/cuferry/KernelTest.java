package cuferry;

import static cuferry.Argument.in;
import static cuferry.Argument.inOut;
import static cuferry.Argument.out;
import static cuferry.Argument.scalar;
import static cuferry.Argument.whole;
import static cuferry.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class KernelTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;
    private static final LaunchOptions LAUNCH = LaunchOptions.DEFAULT;

    /** The simulated driver has these kernels compiled in. */
    static Kernel kernel(String name) throws IOException {
        return Kernel.of(Files.readString(Path.of("../../tests/support/kernels.cu")), name);
    }

    @Test
    void aKernelNeedsCodeACompilerAndAGpu() {
        assertFails(Status.BAD_ARGUMENT, "empty", () -> Kernel.of("", "f"));
        assertFails(Status.COMPILE_ERROR, "/nowhere",
            () -> Kernel.of("__global__ void f() {}", "f", KernelOptions.DEFAULT.withNvrtc(Path.of("/nowhere"))));
        assertFails(Status.BAD_ARGUMENT, "block", () -> LAUNCH.withBlock(0));
        Kernel empty = Kernel.of(".version 6.0\n.target sm_50\n.address_size 64\n"
            + ".visible .entry f(.param .u64 a, .param .u64 b, .param .u64 c) { ret; }", "f");
        assertFails(Status.BAD_ARGUMENT, "GPU",
            () -> empty.run(LAUNCH, RUN.withDevice("cpu"), out(NdArray.of(new int[3]))));
        empty.close();
        empty.close();
        assertFails(Status.BAD_ARGUMENT, "destroyed", () -> empty.run(out(NdArray.of(new int[3]))));
    }

    @Test
    @Tag("simulator")
    void argumentsOfEveryRoleArrive() throws IOException {
        double[][] rows = {{1, 2}, {3, 4}};
        double[] found = new double[3];
        double[][][] products = new double[2][2][2];
        double[][] seen = new double[1][8];
        try (Kernel lookUp = kernel("look_up"); Kernel outer = kernel("outer"); Kernel scalars = kernel("scalars")) {
            lookUp.run(whole(NdArray.of(rows)), in(NdArray.of(new int[] {3, 0, 2})), out(NdArray.of(found)));
            outer.run(LAUNCH.withBlockPerItem(true).withSharedBytes(16).withBlock(3), RUN, scalar(2),
                in(NdArray.of(rows)), out(NdArray.of(products)));
            scalars.run(scalar((byte) -3), scalar((short) -1), scalar(-7), scalar(8L), scalar(0.5f), scalar(0.1),
                scalar(NdArray.of(new double[] {2, -3}).as(ElementType.COMPLEX128)), out(NdArray.of(seen)));
            assertFails(Status.BAD_ARGUMENT, "argument", () -> lookUp.run(out(NdArray.of(found))));
            assertFails(Status.BAD_ARGUMENT, "argument", lookUp::run);
        }
        assertArrayEquals(new double[] {4, 1, 3}, found);
        assertArrayEquals(new double[][][] {{{2, 3}, {4, 6}}, {{12, 15}, {16, 20}}}, products);
        assertArrayEquals(new double[] {-3, 65535, -7, 8, 0.5, 0.1, 2, -3}, seen[0]);
    }

    @Test
    @Tag("simulator")
    void anOverrunLeavesExactlyTheItemsDoneChanged() throws IOException {
        float[] y = new float[20_000];
        try (Kernel stray = kernel("stray")) {
            assertFails(Status.OVERRUN, "argument 3",
                () -> stray.run(LAUNCH.withMaxItems(100), RUN, scalar(9050L), scalar(200L), inOut(NdArray.of(y))));
        }
        int done = (int) Cuferry.lastReport().itemsDone();
        assertTrue(done > 0 && done <= 9050, "" + done);
        float[] expected = new float[y.length];
        Arrays.fill(expected, 0, done, 1);
        assertArrayEquals(expected, y);

        // The next failure must not take that count for its own.
        int[] out = {7};
        assertFails(Status.BAD_ARGUMENT, "permutation",
            () -> Cuferry.argsort(NdArray.of(y), NdArray.of(out), SortOptions.DEFAULT, RUN));
        assertEquals(7, out[0]);
    }

    @Test
    @Tag("simulator")
    void aCompileErrorCarriesTheLog() {
        assertFails(Status.COMPILE_ERROR, "told_so",
            () -> Kernel.of("void f() { X; }", "f", KernelOptions.DEFAULT.withCompilerOptions("-DY", "-DX=told_so")));
    }
}
