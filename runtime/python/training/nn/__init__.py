"""The classes of `atenbind.nn`, over the runtime's layers."""
