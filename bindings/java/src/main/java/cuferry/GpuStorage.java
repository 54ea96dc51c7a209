package cuferry;

import com.sun.jna.Pointer;

/** Memory on a GPU that someone else owns. Only the library looks behind the address. */
final class GpuStorage implements Storage {
    private final long address;
    private final int gpu;

    GpuStorage(long address, int gpu) {
        if (gpu < 0) {
            throw CuferryException.badArgument("the index of a GPU must not be negative, as " + gpu + " is.");
        }
        this.address = address;
        this.gpu = gpu;
    }

    @Override
    public Pointer lend(Call call, String name, Call.Access access) {
        return new Pointer(address);
    }

    @Override
    public int gpu() {
        return gpu;
    }
}
