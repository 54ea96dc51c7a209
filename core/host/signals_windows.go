package host

// GuardSignals does nothing: Windows never runs the host's handlers on a goroutine's stack.
func GuardSignals() {}
