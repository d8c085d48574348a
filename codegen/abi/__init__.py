"""What the library exports: operators lowered to C, the runtime API, and the manifest of both."""
