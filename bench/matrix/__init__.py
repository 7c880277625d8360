"""Times each query through each interface, beside the fastest peer. See docs/performance.md."""
