package cuferry;

import com.sun.jna.Pointer;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/** A block that the collector frees if its array is forgotten. Views share this object, so they keep it alive. */
final class OwnedStorage implements Storage {
    private static final Cleaner CLEANER = Cleaner.create();

    final Block block;
    private final int gpu;

    OwnedStorage(Block block, int gpu) {
        this.block = block;
        this.gpu = gpu;
        CLEANER.register(this, block::close);
    }

    @Override
    public Pointer lend(Call call, String name, Call.Access access) {
        call.atEnd(() -> Reference.reachabilityFence(this));
        return block.lend(call, name, access);
    }

    @Override
    public int gpu() {
        return gpu;
    }
}
