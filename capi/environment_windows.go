package main

import "os"

// getenv asks the system each time. C's getenv would read a copy that belongs to our C runtime, not the host's.
func getenv(name string) string { return os.Getenv(name) }
