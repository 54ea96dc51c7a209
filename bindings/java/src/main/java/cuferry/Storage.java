package cuferry;

import com.sun.jna.Pointer;

/** Where an {@link NdArray}'s elements are. */
interface Storage {
    /** Returns their native address, which stays valid until the call ends. */
    Pointer lend(Call call, String name, Call.Access access);
}
