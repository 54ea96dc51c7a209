package host

import "time"

var loadedAt = time.Now()

// Clock returns the time since some fixed instant, to a microsecond or better.
func Clock() time.Duration { return time.Since(loadedAt) }
