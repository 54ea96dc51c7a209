/**
 * Computing on an NVIDIA GPU, or on the CPU where that is faster or there is no GPU, from Java array to Java array.
 * Start at {@link cuferry.Cuferry}.
 */
package cuferry;
