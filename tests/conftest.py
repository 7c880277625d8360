import signal

# A shell starts background jobs with SIGINT ignored, and the command under test would inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)
