"""Exit statuses."""

SUCCESS = 0
FAILED = 1  # a signature, a test case or timing
BAD_INPUT = 2  # or bad usage, or a missing tool
INTERRUPTED = 130  # these three are what a shell reports for the signal
CLOSED_PIPE = 141
TERMINATED = 143
